# A zarr that fetches one chunk at a time through FSMap.
name: netbench-zarr-2.11.3
channels: [conda-forge]
dependencies:
  - python=3.11
  - zarr=2.11.3
  - numpy<1.24
  - numcodecs<0.13
  - fsspec
  - aiohttp
  - requests
