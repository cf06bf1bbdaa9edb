#!/usr/bin/python3
"""How true the origin's delays and rates are, and its speed beside nginx with one worker.

Usage: bench/origin.py [start | latency | rate | connections | throughput]...
Needs nginx, openssl and wrk. Exits 1 if a target is missed.
"""
import contextlib
import http.client
import os
import re
import resource
import selectors
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.parse
from collections.abc import Callable, Iterator
from pathlib import Path

BUILD = Path(os.environ.get("NETBENCH_BUILD", Path(__file__).parent / "../build")).resolve()
SIZES = {"4KiB": 4 << 10, "256KiB": 256 << 10, "16MiB": 16 << 20}
NGINX_CONF = """
daemon off; master_process off; pid {home}/pid;
events {{ worker_connections 2048; }}
http {{
  access_log off; sendfile on; tcp_nopush on; keepalive_requests 100000000;
  client_body_temp_path {home}; proxy_temp_path {home}; fastcgi_temp_path {home};
  uwsgi_temp_path {home}; scgi_temp_path {home};
  server {{
    listen 127.0.0.1:{port} {ssl}; root {home}/data;
    ssl_protocols TLSv1.3; ssl_conf_command Ciphersuites TLS_AES_128_GCM_SHA256;
    ssl_certificate {home}/cert.pem; ssl_certificate_key {home}/key.pem;
  }}
}}
"""
TLS_OPTIONS = ["--tls", "--ca-file=ca.pem"]
missed: list[str] = []


def report(line: str, holds: bool) -> None:
    print(f"{line}   {'holds' if holds else 'MISSED'}", flush=True)
    if not holds:
        missed.append(line)


@contextlib.contextmanager
def running(*command: str) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()  # nginx can miss a SIGTERM that comes just as it starts.


@contextlib.contextmanager
def origin(*options: str) -> Iterator[str]:
    with running(str(BUILD / "netbench-serve"), "data", "--port=0", *options) as process:
        assert process.stdout
        yield process.stdout.readline().strip()


@contextlib.contextmanager
def nginx(tls: bool) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    home = Path.cwd()
    (home / "pid").unlink(missing_ok=True)
    conf = home / "nginx.conf"
    conf.write_text(NGINX_CONF.format(home=home, port=port, ssl="ssl" if tls else ""))
    with running(shutil.which("nginx") or "/usr/sbin/nginx", "-e", "stderr", "-c",
                 str(conf)) as process:
        while not (home / "pid").exists() and process.poll() is None:
            time.sleep(0.001)
        yield f"http{'s' if tls else ''}://127.0.0.1:{port}"


def start() -> None:
    def start_ms(server: "contextlib.AbstractContextManager[str]") -> float:
        began = time.perf_counter()
        with server:
            return (time.perf_counter() - began) * 1e3

    for tls in False, True:
        ours = statistics.median(start_ms(origin(*TLS_OPTIONS * tls)) for _ in range(21))
        theirs = statistics.median(start_ms(nginx(tls)) for _ in range(21))
        print(f"start, {'HTTPS' if tls else 'HTTP '}: {ours:.1f} ms, "
              f"{ours / theirs:.2f}× nginx's {theirs:.1f} ms")


def latency() -> None:
    for wanted_ms in 10, 50, 200:
        with origin(f"--latency-ms={wanted_ms}") as url:
            peer = http.client.HTTPConnection(urllib.parse.urlsplit(url).netloc)
            times_ms = []
            for _ in range(max(11, 1000 // wanted_ms)):
                began = time.perf_counter()
                peer.request("GET", "/4KiB")
                peer.getresponse().read()
                times_ms.append((time.perf_counter() - began) * 1e3)
        got_ms = statistics.median(times_ms)
        report(f"latency {wanted_ms:3} ms: median {got_ms:.2f}, {min(times_ms):.2f} to "
               f"{max(times_ms):.2f}; target within 2 ms or 5%",
               abs(got_ms - wanted_ms) <= max(2, 0.05 * wanted_ms))


def download_together(url: str, count: int, size_bytes: int) -> list[float]:
    """The seconds after which each of `count` connections had its bytes."""
    selector, scratch, ends = selectors.DefaultSelector(), bytearray(1 << 20), []
    address = "127.0.0.1", urllib.parse.urlsplit(url).port or 0
    left_bytes = {socket.create_connection(address): size_bytes for _ in range(count)}
    began = time.perf_counter()
    for peer in left_bytes:
        selector.register(peer, selectors.EVENT_READ, peer)
        peer.sendall(b"GET /sparse HTTP/1.0\r\nRange: bytes=-%d\r\n\r\n" % size_bytes)
    while len(ends) < count:
        for key, _ in selector.select():
            got_bytes = key.data.recv_into(scratch)
            left_bytes[key.data] -= got_bytes
            if not got_bytes:
                assert left_bytes[key.data] < 0, "a response was cut short"
                ends.append(time.perf_counter() - began)
                selector.unregister(key.data)
                key.data.close()
    return ends


def rate() -> None:
    for option, mbit, count in [("bandwidth", 100, 1), ("bandwidth", 100, 16),
                                ("bandwidth", 1000, 1), ("bandwidth", 1000, 16),
                                ("connection", 100, 8), ("connection", 1000, 1)]:
        sharers = count if option == "bandwidth" else 1
        size_bytes = mbit * 250_000 // sharers
        with origin(f"--{option}-mbit={mbit}") as url:
            ends = download_together(url, count, size_bytes)
        got_mbit = size_bytes * sharers * 8e-6 / max(ends)
        report(f"--{option}-mbit {mbit}, {count} at once: {got_mbit:.1f} Mbit/s, the first done "
               f"{1 - min(ends) / max(ends):.1%} before the last; target within 5%",
               abs(got_mbit / mbit - 1) <= 0.05)


def connections() -> None:
    for count in 500, 4000:
        with origin("--latency-ms=1000") as url:
            ends = download_together(url, count, 4096)
        report(f"{count} connections at 1 s of latency: all answered in {max(ends):.2f} s; "
               "target under 2", max(ends) < 2)


def requests_per_s(url: str) -> float:
    output = subprocess.check_output(["wrk", "-t1", "-c16", "-d1s", url], text=True)
    found = re.search(r"Requests/sec:\s*([\d.]+)", output)
    assert found and "Non-2xx" not in output and "Socket errors" not in output, output
    return float(found[1])


def throughput() -> None:
    for tls in False, True:
        with origin(*TLS_OPTIONS * tls) as our_url, nginx(tls) as their_url:
            for name, size_bytes in SIZES.items():
                rounds = [[requests_per_s(f"{url}/{name}") for url in (our_url, their_url)]
                          for _ in range(3)]
                ours, theirs = (statistics.median(column) for column in zip(*rounds))
                report(f"{'HTTPS' if tls else 'HTTP '} {name:>6}: {ours:,.0f} requests/s, "
                       f"{ours * size_bytes / 1e6:,.0f} MB/s, {ours / theirs:.2f}× nginx; "
                       "target 0.8×", ours >= 0.8 * theirs)


def prepare() -> None:
    Path("data").mkdir()
    for name, size_bytes in SIZES.items():
        Path("data", name).write_bytes(os.urandom(size_bytes))
    with open("data/sparse", "wb") as file:
        file.truncate(1 << 30)
    subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
                   "-subj /CN=localhost -keyout key.pem -out cert.pem".split(),
                   check=True, capture_output=True)
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def main() -> None:
    topics: dict[str, Callable[[], None]] = {
        topic.__name__: topic for topic in (start, latency, rate, connections, throughput)}
    if not set(sys.argv[1:]) <= set(topics):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as home:
        os.chdir(home)
        prepare()
        for name in sys.argv[1:] or topics:
            topics[name]()
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
