# LINDI, which needs zarr 2.
name: netbench-lindi
channels: [conda-forge]
dependencies:
  - python=3.11
  - zarr=2.18
  - numcodecs<0.16
  - h5py
  - hdf5=1.14
  - pynwb
  - fsspec
  - s3fs
  - aiohttp
  - requests
  - tqdm
  - pip
  - pip: [lindi, remfile]
