"""TensorStore, which has its own stores and so needs no fsspec."""

from __future__ import annotations

import os
import re
from typing import Any

from . import aws, urls
from .measure import measure
from .run import Run, Skip

LIMITS = ("file_io", "http_request", "s3_request", "gcs_request")
UNKNOWN_CODEC = re.compile(r'"([\w.-]+)" is not registered')


def kvstore_spec(run: Run) -> dict[str, Any]:
    import tensorstore

    url = urls.join(run.options.url, run.options.dataset)
    protocol = urls.protocol(url)
    if protocol not in ("file", "http", "https", "s3", "gs"):
        raise Skip(f"tensorstore has no store for {protocol}://; give an HTTPS URL")
    if "://" in url:
        spec: dict[str, Any] = tensorstore.KvStore.Spec(url).to_json()
    else:
        spec = {"driver": "file", "path": os.path.abspath(url)}
    spec["path"] = spec.get("path", "").rstrip("/") + "/"
    if protocol == "s3" and aws.endpoint():
        spec["endpoint"] = aws.endpoint()
    if protocol == "s3" and not aws.has_credentials():
        spec["aws_credentials"] = {"type": "anonymous"}
    if protocol == "s3" and aws.requester_pays():
        spec["requester_pays"] = True
    return {**spec, **dict(run.options.storage_option or ())}


def read_tensorstore(run: Run) -> None:
    import tensorstore

    limit = run.options.concurrency if run.options.mode != "chunks" else None
    context = tensorstore.Context(
        {f"{name}_concurrency": {"limit": limit} for name in LIMITS} if limit else {}
    )
    spec = kvstore_spec(run)
    run.phase("probe")
    store = tensorstore.KvStore.open(spec, context=context).result()
    driver = "zarr3" if store.read("zarr.json").result().state == "value" else "zarr"
    run.phase("open")
    try:
        array = tensorstore.open(
            {"driver": driver, "kvstore": spec}, read=True, context=context
        ).result()
    except ValueError as error:
        codec = UNKNOWN_CODEC.search(str(error))
        if codec:
            raise Skip(f"tensorstore has no {codec[1]} codec") from error
        raise
    chunks = array.chunk_layout.write_chunk.shape
    measure(run, array, chunks, lambda part: array[part].read().result())
