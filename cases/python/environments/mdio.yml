# MDIO, which needs a newer Python. Its version 1.2.0 cannot be imported beside zarr 3.4.
name: netbench-mdio
channels: [conda-forge]
dependencies:
  - python=3.13
  - zarr=3.2
  - xarray
  - dask-core
  - distributed
  - aiohttp
  - requests
  - pip
  - pip: [multidimio, zfpy]
