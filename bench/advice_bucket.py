"""As much of a writable S3 bucket as bench/advice needs. netbench's own origin is read-only."""
import contextlib
import http.server
import threading
import time
from collections.abc import Iterator


@contextlib.contextmanager
def serving_bucket(latency_s: float) -> Iterator[str]:
    """Gives the endpoint's URL, on loopback."""
    objects: dict[str, bytes] = {}

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def log_message(self, *_: object) -> None:
            pass

        def handle_expect_100(self) -> bool:
            time.sleep(latency_s)
            return super().handle_expect_100()

        def reply(self, status: int, body: bytes = b"") -> None:
            time.sleep(latency_s)
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        def do_GET(self) -> None:
            if "list-type=" in self.path:
                self.reply(200, b"<ListBucketResult></ListBucketResult>")
            else:
                self.reply(200 if self.path in objects else 404, objects.get(self.path, b""))

        do_HEAD = do_GET

        def do_PUT(self) -> None:
            objects[self.path] = self.rfile.read(int(self.headers["Content-Length"]))
            self.reply(200)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
