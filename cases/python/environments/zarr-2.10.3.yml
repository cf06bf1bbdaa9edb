# The last zarr before FSMap lost its concurrency.
name: netbench-zarr-2.10.3
channels: [conda-forge]
dependencies:
  - python=3.11
  - zarr=2.10.3
  - numpy<1.24
  - numcodecs<0.13
  - fsspec
  - aiohttp
  - requests
