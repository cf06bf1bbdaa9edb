# Every reader that runs beside zarr 3.
name: netbench-readers
channels: [conda-forge]
dependencies:
  - python=3.11
  - zarr>=3
  - h5py
  - hdf5=1.14
  - hdf5plugin
  - bitshuffle
  - fsspec
  - s3fs
  - aiohttp
  - requests
  - tensorstore
  - dask-core
  - distributed
  - kerchunk
  - pynwb
  - xarray
  - asv
  - pip
  - pip: [remfile, zarrs, zfpy]
