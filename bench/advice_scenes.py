"""The programs of bench/advice: ordinary uses of real libraries, each with one mistake."""
from typing import NamedTuple


class Scene(NamedTuple):
    name: str
    rule: str
    setup: str
    read: str  # What is measured. It leaves its result in `data`.
    before: str  # What stands for CHOICE in those two at first.
    advice: str  # A pattern for the words in the finding that are to be followed.
    after: str = "ADVICE"  # What then stands for CHOICE. ADVICE is those words, as printed.
    origin: dict[str, object] = {}


FSSPEC = "import fsspec, h5py, numpy; fs = fsspec.filesystem('http'); url = origin + "
FS_OPEN = r"fs\.open\(.*?\)"
GDAL = "CHOICE\nimport numpy, rasterio"
GDAL_OPTION = r"[A-Z_]+=\w+"
SET_OPTION = "os.environ.update(['ADVICE'.split('=')])"
ZARR = "import numpy, zarr; array = zarr.open_array(origin + '/{}', mode='r')"
S3 = "endpoint_url=os.environ['BUCKET']"

SCENES = [
    Scene("h5py-metadata", "tiny-reads", FSSPEC + "'/groups.h5'",
          "data = numpy.array([unit['times'][:] for unit in h5py.File(CHOICE).values()])",
          "fs.open(url, cache_type='none')", FS_OPEN),
    Scene("fsspec-seeks", "duplicate", FSSPEC + "'/series.h5'",
          "file = h5py.File(CHOICE)\n"
          "data = numpy.array([file[f'series{i}/data'][0] for i in reversed(range(8))])",
          "fs.open(url)", FS_OPEN),
    Scene("fsspec-read-ahead", "amplification", FSSPEC + "'/series.h5'",
          "file = h5py.File(CHOICE)\n"
          "data = numpy.array([file[f'series{i}/data'][0] for i in (0, 3, 6)])",
          "fs.open(url)", FS_OPEN),
    Scene("whole-download", "amplification", FSSPEC + "'/series.h5'",
          "data = h5py.File(CHOICE)['series0/data'][0]",
          "fsspec.open('simplecache::' + url).open()", FS_OPEN),
    Scene("h5py-chunk-cache", "duplicate", "import h5py, numpy",
          "frames = h5py.File('data/chunk.h5', CHOICE)['data']\n"
          "data = numpy.array([frames[i] for i in range(24)])",
          "", r"rdcc_nbytes=\d+"),
    Scene("h5py-rewrite", "rewrite",
          "import h5py, numpy; shape = (12, 1024, 512)\n"
          "data = numpy.random.default_rng(1).integers(0, 50, shape, dtype='u2')",
          "with h5py.File('out.h5', 'w', CHOICE) as file:\n"
          "    frames = file.create_dataset('x', shape, 'u2', chunks=shape, compression=1)\n"
          "    for i in range(12): frames[i] = data[i]",
          "", r"rdcc_nbytes=\d+"),
    Scene("netcdf-bytes", "tiny-reads",
          "import fsspec, h5netcdf, netCDF4, numpy; fs = fsspec.filesystem('http')\n"
          "url = origin + '/months.nc'",
          "file = CHOICE; data = numpy.asarray(file.variables['data'][:])",
          "netCDF4.Dataset(url + '#mode=bytes')", FS_OPEN, "h5netcdf.File(ADVICE, 'r')"),
    Scene("netcdf-chunk-cache", "duplicate",
          "import netCDF4, numpy; netCDF4.set_chunk_cache(1 << 20)\nCHOICE",
          "file = netCDF4.Dataset('data/chunk.h5')\n"
          "data = numpy.array([file['data'][i] for i in range(24)])",
          "", r"netCDF4\.set_chunk_cache\(\d+\)"),
    Scene("netcdf-plain-chunks", "amplification",
          "import netCDF4, numpy\nCHOICE\nfile = netCDF4.Dataset('data/fields.nc')",
          "data = numpy.array([file['data'][i, :2, :2] for i in range(60)])",
          "", r"netCDF4\.set_chunk_cache\(0\)"),
    Scene("zarr-loop", "serial", ZARR.format("rows.zarr"), "data = CHOICE",
          "numpy.array([array[i] for i in range(48)])", "in one call", "array[0:48]"),
    Scene("zarr-chunk-again", "duplicate", ZARR.format("tiles.zarr"),
          "rows = CHOICE; data = numpy.array([rows[i] for i in range(12)])",
          "array", "Select whole chunks", "array[:]"),
    Scene("zarr-shard", "tiny-reads", ZARR.format("shards.zarr"), "data = CHOICE",
          "array[:48]", "Select whole shards", "array[:][:48]"),
    Scene("zarr-rewrite", "rewrite",
          "import numpy, zarr; data = numpy.arange(1.0, 17)\n"
          "array = zarr.create_array(f's3://b/{os.getpid()}.zarr', shape=16, chunks=(16,), "
          f"dtype='f8', storage_options=dict(anon=True, {S3}))",
          "CHOICE", "for i in range(16): array[i] = data[i]", "write whole chunks",
          "array[:] = data"),
    Scene("xarray-metadata", "missing-probes",
          "import fsspec, xarray, zarr; fsspec.filesystem('http'); xarray.backends.list_engines()\n"
          "import dask.array; url = origin + '/plain.zarr'",
          "data = CHOICE.v0.values", "xarray.open_zarr(url, consolidated=False)",
          r"xarray\.open_zarr\(.*?\)", "(lambda url: ADVICE)(origin + '/consolidated.zarr')"),
    Scene("gdal-sidecars", "missing-probes",
          "os.environ['GDAL_DISABLE_READDIR_ON_OPEN'] = 'YES'\n" + GDAL,
          "file = rasterio.open(origin + '/strips.tif'); file.overviews(1)\n"
          "data = file.read(1, window=((0, 1), (0, 9)))", "", GDAL_OPTION, SET_OPTION),
    Scene("gdal-strips", "tiny-reads",
          "os.environ['GDAL_DISABLE_READDIR_ON_OPEN'] = 'EMPTY_DIR'\n" + GDAL,
          "file = rasterio.open(origin + '/strips.tif')\n"
          "data = numpy.array([file.read(1, window=((y, y + 1), (0, 9)))\n"
          "                    for y in range(400, 0, -8)])", "", GDAL_OPTION, SET_OPTION),
    Scene("gdal-listing", "listing",
          "os.environ.update(AWS_S3_ENDPOINT=origin.split('//')[1], AWS_HTTPS='NO',\n"
          "                  AWS_VIRTUAL_HOSTING='FALSE', AWS_NO_SIGN_REQUEST='YES')\n" + GDAL,
          "data = numpy.array([rasterio.open(f'/vsis3/days/{i}/a.tif').width for i in range(16)])",
          "", GDAL_OPTION, SET_OPTION),
    Scene("s3fs-expect", "expect-wait",
          "import botocore.handlers, s3fs; data = bytes(1000)\nCHOICE\n"
          f"fs = s3fs.S3FileSystem(anon=True, {S3}); fs.connect()",
          "for i in range(24): fs.pipe(f'b/{i}', data)", "", r"botocore\.handlers\.BUILTIN.*\)"),
    Scene("requests-session", "no-keepalive", "import requests; client = CHOICE",
          "data = b''.join(client.get(f'{origin}/rows.zarr/c/{i}/0').content for i in range(16))",
          "requests", r"requests\.Session\(\)", origin={"connect_ms": 40}),
]
