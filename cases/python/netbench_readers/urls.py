"""Locations, and what fsspec needs to reach them."""

from __future__ import annotations

import os
import re
from typing import Any
from urllib.parse import unquote, urlsplit

from . import libraries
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
AWS_HOST = re.compile(r"(?P<bucket>.+)\.s3([.-][a-z0-9-]+)?\.amazonaws\.com")
AWS_CREDENTIAL_VARIABLES = (
    "AWS_ACCESS_KEY_ID",
    "AWS_PROFILE",
    "AWS_SHARED_CREDENTIALS_FILE",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
)


def protocol(url: str) -> str:
    return url.partition("://")[0] if "://" in url else "file"


def is_index(url: str) -> bool:
    return urlsplit(url).path.rstrip("/").endswith((".json", ".lindi.tar", ".lindi.d"))


def join(url: str, name: str | None) -> str:
    """Keeps a query, such as a SAS token, at the end."""
    if not name:
        return url
    base, mark, query = url.partition("?") if "://" in url else (url, "", "")
    return f"{base.rstrip('/')}/{name.strip('/')}{mark}{query}"


def as_http(url: str) -> str:
    """For readers that speak only HTTP: the address of a public s3:// or gs:// object."""
    path = url.partition("://")[2]
    bucket, _, key = path.partition("/")
    if protocol(url) in ("http", "https"):
        return url
    if protocol(url) == "gs":
        return f"https://storage.googleapis.com/{path}"
    if protocol(url) != "s3":
        raise Skip(f"this reader takes only HTTP(S), s3:// and gs:// URLs, not {protocol(url)}")
    endpoint = aws_endpoint()
    return join(endpoint, path) if endpoint else f"https://{bucket}.s3.amazonaws.com/{key}"


def as_s3(url: str) -> tuple[str, str | None]:
    """The s3:// URL of an object that may be given by its HTTP address, and its endpoint."""
    if protocol(url) == "s3":
        return url, None
    parts = urlsplit(url)
    if protocol(url) not in ("http", "https") or parts.query:
        raise Skip("s3fs takes an s3:// URL, or an object's HTTP(S) address without a query")
    aws = AWS_HOST.fullmatch(parts.netloc)
    if aws:
        return f"s3://{aws['bucket']}{unquote(parts.path)}", None
    if "/" not in parts.path.strip("/"):
        raise Skip("s3fs needs a bucket, and this address has none in its host or path")
    return f"s3:/{unquote(parts.path)}", f"{parts.scheme}://{parts.netloc}"


def aws_endpoint() -> str | None:
    return os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")


def has_aws_credentials() -> bool:
    return any(map(os.environ.get, AWS_CREDENTIAL_VARIABLES)) or os.path.exists(
        os.path.expanduser("~/.aws/credentials")
    )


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
        options["anon"] = not has_aws_credentials()
    s3_endpoint = s3_endpoint or aws_endpoint()  # Older botocore would not look.
    if s3_endpoint and not chosen & {"endpoint_url", "client_kwargs"}:
        options["client_kwargs"] = {"endpoint_url": s3_endpoint}
    return options
