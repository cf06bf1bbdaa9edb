"""Checks of the origin at $ORIGIN, which serves ./d. Usage: clients.py FUNCTION [ARGUMENT]..."""
import email
import http.client
import os
import random
import resource
import socket
import ssl
import sys
import time
import urllib.parse
from pathlib import Path

ORIGIN = os.environ["ORIGIN"]
URL = urllib.parse.urlsplit(ORIGIN)
TLS = ssl.create_default_context() if URL.scheme == "https" else None
if TLS:
    TLS.verify_flags |= ssl.VERIFY_X509_STRICT


def connect():
    plain = socket.create_connection((URL.hostname, URL.port), timeout=30)
    return TLS.wrap_socket(plain, server_hostname=URL.hostname) if TLS else plain


def ask(path, headers=""):
    return f"GET {path} HTTP/1.1\r\nHost: origin\r\n{headers}\r\n".encode()


def answer(stream):
    status = int(stream.readline().split()[1])
    headers = http.client.parse_headers(stream)
    return status, headers, stream.read(int(headers["Content-Length"]))


def multiple_ranges():
    data = Path("d/big").read_bytes()
    peer = connect()
    peer.sendall(ask("/big", "Range: bytes=5-300000,9000000-,0-0,-7\r\n"))
    status, headers, body = answer(peer.makefile("rb"))
    kind = f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode()
    parts = email.message_from_bytes(kind + body).get_payload()
    assert status == 206
    assert [part["Content-Range"] for part in parts] == [
        "bytes 5-300000/3000000", "bytes 0-0/3000000", "bytes 2999993-2999999/3000000"]
    assert all(b"\r\n\r\n" + part + b"\r\n--" in body
               for part in (data[5:300001], data[:1], data[-7:]))


def pipelining():
    """More requests than the origin buffers, to a client that is slow to start reading."""
    data = Path("d/big").read_bytes()
    peer = connect()
    peer.sendall(b"".join(ask("/big", f"Range: bytes={i}-{i + 39999}\r\n") for i in range(600)))
    time.sleep(0.1)
    stream = peer.makefile("rb")
    for i in range(600):
        assert answer(stream)[2] == data[i:i + 40000]


def dribble_and_half_close():
    peer = connect()
    peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    for byte in ask("/small"):
        peer.sendall(bytes([byte]))
        time.sleep(0.001)
    peer.shutdown(socket.SHUT_WR)
    stream = peer.makefile("rb")
    assert answer(stream)[2] == Path("d/small").read_bytes()
    assert stream.read() == b""


def many_connections(count, keep):
    """With `keep`, all stay open for two requests each; otherwise each closes when answered."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    peers = [connect() for _ in range(int(count))]
    for _ in range(2 if keep == "keep" else 1):
        for peer in peers:
            peer.sendall(ask("/small"))
        for peer in peers:
            with peer.makefile("rb") as stream:
                assert answer(stream)[2] == Path("d/small").read_bytes()
            if keep != "keep":
                peer.close()


def shrinking_file():
    peer = connect()
    peer.sendall(ask("/big"))
    peer.recv(1)
    os.truncate("d/big", 0)
    assert len(peer.makefile("rb").read()) < 3000000


def s3_client():
    import boto3
    import botocore.config
    config = botocore.config.Config(retries={"total_max_attempts": 1})
    return boto3.client("s3", endpoint_url=ORIGIN, region_name="us-east-1", config=config,
                        aws_access_key_id="any", aws_secret_access_key="any", verify="ca.pem")


def write_keys(bucket, keys):
    for key in keys:
        Path("d", bucket, key).parent.mkdir(parents=True, exist_ok=True)
        Path("d", bucket, key).write_text(key)


def boto3_lists_and_reads():
    import botocore.exceptions
    keys = sorted([f"c/{i}" for i in range(1100)] + ["a b+c%20&<é>\n", "c.x", "c0"])
    write_keys("bucket", keys)
    s3 = s3_client()
    for call in "list_objects_v2", "list_objects":
        pages = [page["Contents"] for page in s3.get_paginator(call).paginate(Bucket="bucket")]
        assert [len(page) for page in pages] == [1000, 103]
        assert [entry["Key"] for entry in sum(pages, [])] == keys
    for entry in sum(pages, []):
        got = s3.get_object(Bucket="bucket", Key=entry["Key"], IfMatch=entry["ETag"])
        assert got["Body"].read() == entry["Key"].encode()
        assert (got["ContentLength"], got["LastModified"]) == (entry["Size"], entry["LastModified"])

    assert [bucket["Name"] for bucket in s3.list_buckets()["Buckets"]] == ["bucket"]
    assert s3.get_bucket_location(Bucket="bucket")["LocationConstraint"] is None
    s3.head_bucket(Bucket="bucket")
    for code, call, arguments in [
        ("NoSuchKey", s3.get_object, dict(Bucket="bucket", Key="none")),
        ("NoSuchKey", s3.get_object, dict(Bucket="bucket", Key="c/")),
        ("404", s3.head_object, dict(Bucket="bucket", Key="c")),
        ("NoSuchBucket", s3.get_object, dict(Bucket="none", Key="c0")),
        ("NoSuchBucket", s3.list_objects_v2, dict(Bucket="none")),
        ("NoSuchBucket", s3.list_objects_v2, dict(Bucket="small")),
        ("InvalidRange", s3.get_object, dict(Bucket="bucket", Key="c0", Range="bytes=9-")),
        ("InvalidArgument", s3.list_objects_v2, dict(Bucket="bucket", ContinuationToken="%")),
        ("MethodNotAllowed", s3.put_object, dict(Bucket="bucket", Key="new", Body=b"x")),
        ("NotImplemented", s3.list_object_versions, dict(Bucket="bucket")),
    ]:
        try:
            call(**arguments)
            raise AssertionError(f"no {code} for {arguments}")
        except botocore.exceptions.ClientError as error:
            assert error.response["Error"]["Code"] == code, (error, arguments)


def listings_match_a_flat_model():
    rng = random.Random(1)
    parts = ["a", "a-", "a0", "ab", "b", "b.a", "é"]
    drawn = {"/".join(rng.choices(parts, k=rng.choice([1] + [2] * 9 + [3] * 40)))
             for _ in range(80)}
    keys = sorted(key for key in drawn if not any(other.startswith(key + "/") for other in drawn))
    write_keys("bucket", keys)
    paginator = s3_client().get_paginator("list_objects_v2")
    for _ in range(150):
        prefix, after = (rng.choice(keys)[:rng.randrange(most)] for most in (5, 8))
        delimiter = rng.choice(["", "/", "/", "a", "/a", "a/"])

        def rolled_up(key):
            at = key.find(delimiter, len(prefix)) if delimiter else -1
            return (key, "Key") if at < 0 else (key[:at + len(delimiter)], "Prefix")

        wanted = sorted({rolled_up(key) for key in keys if key.startswith(prefix)})
        got = []
        for page in paginator.paginate(Bucket="bucket", Prefix=prefix, Delimiter=delimiter,
                                       StartAfter=after, MaxKeys=rng.choice([2, 7, 1000])):
            got += sorted([(entry["Key"], "Key") for entry in page.get("Contents", [])] + [
                (entry["Prefix"], "Prefix") for entry in page.get("CommonPrefixes", [])])
        assert got == [entry for entry in wanted if entry[0] > after], (prefix, after, delimiter)


def fsspec_zarr_and_ros3():
    import fsspec
    import h5py
    import numpy
    import zarr
    values = numpy.arange(400).reshape(20, 20)
    zarr.open_group("d/bucket/g.zarr", mode="w").array("x", values, chunks=(5, 5))
    with h5py.File("d/bucket/f.h5", "w") as file:
        file["x"] = values
    group = zarr.open_group(zarr.storage.FSStore(f"{ORIGIN}/bucket/g.zarr", mode="r"), mode="r")
    assert (group["x"][:] == values).all()
    web = fsspec.filesystem("http")
    assert sorted((entry["name"], entry["type"]) for entry in web.ls(f"{ORIGIN}/bucket")) == [
        (f"{ORIGIN}/bucket/f.h5", "file"), (f"{ORIGIN}/bucket/g.zarr/", "directory")]
    url = f"{ORIGIN}/bucket/f.h5"
    with web.open(url) as source, h5py.File(source) as file:
        assert (file["x"][:] == values).all()
    with h5py.File(url, driver="ros3") as file:
        assert (file["x"][:] == values).all()


def s3fs_and_tensorstore():
    import numpy
    import s3fs
    import tensorstore
    values = numpy.arange(400).reshape(20, 20)
    tensorstore.open({"driver": "zarr3", "kvstore": {"driver": "file", "path": "d/bucket/x/"}},
                     create=True, dtype=values.dtype, shape=values.shape).result()[:] = values
    os.environ.update(AWS_ACCESS_KEY_ID="any", AWS_SECRET_ACCESS_KEY="any")
    for anonymous in True, False:
        s3 = s3fs.S3FileSystem(endpoint_url=ORIGIN, anon=anonymous)
        assert s3.info("bucket/x")["type"] == "directory"
        assert s3.find("bucket") == ["bucket/x/c/0/0", "bucket/x/zarr.json"]
        assert s3.open("bucket/x/zarr.json").read() == Path("d/bucket/x/zarr.json").read_bytes()
    store = {"driver": "s3", "bucket": "bucket", "path": "x/", "endpoint": ORIGIN}
    array = tensorstore.open({"driver": "zarr3", "kvstore": store}).result()
    assert (array.read().result() == values).all()
    assert array.kvstore.list().result() == [b"c/0/0", b"zarr.json"]


globals()[sys.argv[1]](*sys.argv[2:])
