"""Serves the current folder, but at most 100 bytes of any range, as RFC 9110 allows.

With the query "growing", each answer claims a longer object. Prints its URL.
"""
import http.server
import itertools
import pathlib

growth = itertools.count()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        body = pathlib.Path(path[1:]).read_bytes()
        self.send_response_only(206 if "Range" in self.headers else 200)
        if "Range" in self.headers:
            size = len(body) + (next(growth) if query else 0)
            first, last = self.headers["Range"].removeprefix("bytes=").split("-")
            start, end = (int(first), int(last) + 1) if first else (size - int(last), size)
            body = body[start:min(end, start + 100)]
            self.send_header("Content-Range", f"bytes {start}-{start + len(body) - 1}/{size}")
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)


server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
