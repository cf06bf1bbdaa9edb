"""Locations, and what fsspec needs to reach them."""

from __future__ import annotations

import re
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from . import aws, libraries
from .run import Run, Skip

# What fsspec imports for a protocol, on first use.
BACKENDS = {
    "http": ("aiohttp", "requests"),
    "https": ("aiohttp", "requests"),
    "s3": ("s3fs",),
    "gs": ("gcsfs",),
    "gcs": ("gcsfs",),
    "abfs": ("adlfs",),
    "abfss": ("adlfs",),
    "az": ("adlfs",),
}
AWS_HOST = re.compile(r"(?P<bucket>.+)\.s3([.-][a-z0-9-]+)*\.amazonaws\.com")
AWS_HOST_REGION = re.compile(r"[.-]([a-z]{2}(-gov)?-[a-z]+-\d+)\.amazonaws\.com")
INDEX_FORMS = {".json": "json", ".lindi.tar": "tar", ".lindi.d": "folder"}
HDF5_SUFFIXES = (".h5", ".hdf5", ".nwb", ".nc", ".nxs")
TAR_MAGIC = slice(257, 262)


def protocol(url: str) -> str:
    return url.partition("://")[0] if "://" in url else "file"


def first_bytes(url: str, count: int) -> bytes:
    """Nothing if they cannot be had: the reader may have its own way in, or a better message."""
    from urllib.request import Request, urlopen

    try:
        if "://" not in url:
            with open(url, "rb") as file:
                return file.read(count)
        with urlopen(Request(as_http(url), headers={"Range": f"bytes=0-{count - 1}"})) as answer:
            return bytes(answer.read(count))
    except (OSError, Skip):
        return b""


def index_form(run: Run, url: str) -> str | None:
    """One of INDEX_FORMS, or None for no index. An archive's addresses have no suffix to go by."""
    path = urlsplit(url).path.rstrip("/")
    if path.endswith((*INDEX_FORMS, *HDF5_SUFFIXES)):
        return next((form for end, form in INDEX_FORMS.items() if path.endswith(end)), None)
    run.phase("probe")
    head = first_bytes(url, TAR_MAGIC.stop)
    return "json" if head.startswith(b"{") else "tar" if head[TAR_MAGIC] == b"ustar" else None


def join(url: str, name: str | None) -> str:
    """Keeps a query, such as a SAS token, at the end."""
    if not name:
        return url
    base, mark, query = url.partition("?") if "://" in url else (url, "", "")
    return f"{base.rstrip('/')}/{name.strip('/')}{mark}{query}"


def as_http(url: str) -> str:
    """For readers that speak only HTTP: the address of a public s3:// or gs:// object."""
    path = quote(url.partition("://")[2])
    bucket, _, key = path.partition("/")
    if protocol(url) in ("http", "https"):
        return url
    if protocol(url) == "gs":
        return f"https://storage.googleapis.com/{path}"
    if protocol(url) != "s3":
        raise Skip(f"this reader takes only HTTP(S), s3:// and gs:// URLs, not {protocol(url)}")
    endpoint = aws.endpoint()
    if endpoint:
        return join(endpoint, path)
    if "." in bucket:  # In the host's name it would match no certificate.
        return f"https://s3.{aws_region(url)}.amazonaws.com/{path}"
    return f"https://{bucket}.s3.amazonaws.com/{key}"


def as_s3(url: str) -> tuple[str, str | None]:
    """The s3:// URL of an object that may be given by its HTTP address, and its endpoint."""
    if protocol(url) == "s3":
        return url, None
    parts = urlsplit(url)
    if protocol(url) not in ("http", "https") or parts.query:
        raise Skip("s3fs takes an s3:// URL, or an object's HTTP(S) address without a query")
    host = AWS_HOST.fullmatch(parts.netloc)
    if host:
        return f"s3://{host['bucket']}{unquote(parts.path)}", None
    if "/" not in parts.path.strip("/"):
        raise Skip("s3fs needs a bucket, and this address has none in its host or path")
    return f"s3:/{unquote(parts.path)}", f"{parts.scheme}://{parts.netloc}"


def aws_region(url: str) -> str:
    named = AWS_HOST_REGION.search(urlsplit(url).netloc)
    return named[1] if named else aws.region() or "us-east-1"


def prepare_fsspec(run: Run, url: str, s3_endpoint: str | None = None) -> dict[str, Any]:
    """Imports what fsspec would import while opening `url`, and returns the storage options."""
    libraries.load(run, ["fsspec", *BACKENDS.get(protocol(url), ())])
    import fsspec

    fsspec.get_filesystem_class(protocol(url))
    options = dict(run.options.storage_option or ())
    if protocol(url) != "s3":
        return options
    chosen = {*options, *fsspec.config.conf.get("s3", ())}
    # As `netbench read` does, so that a public bucket needs no setting.
    if not chosen & {"anon", "key", "profile"}:
        options["anon"] = not aws.has_credentials()
    if aws.requester_pays():
        options.setdefault("requester_pays", True)
    s3_endpoint = s3_endpoint or aws.endpoint()  # Older botocore would not look.
    if s3_endpoint and not chosen & {"endpoint_url", "client_kwargs"}:
        options["client_kwargs"] = {"endpoint_url": s3_endpoint}
    return options
