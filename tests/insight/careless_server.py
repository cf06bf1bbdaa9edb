"""A server that misbehaves as its path says. Prints its port."""
import gzip
import http.server

DATA = bytes(range(256)) * 16


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def handle_expect_100(self):
        return True  # Without a word to the client.

    def reply(self, status, body=b"", length=None, **headers):
        self.send_response(status)
        for name, value in {"Content_Length": length or len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def do_PUT(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.reply(500 if self.path == "/full" else 200)

    def do_GET(self):
        if self.path == "/limited":
            return self.reply(302, Location="/sorry")
        if self.path == "/sorry":
            return self.reply(200, b"<p>Slow down.</p>", Content_Type="text/html")
        first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        data = gzip.compress(DATA) if self.path == "/gzip" else DATA
        if self.path == "/shifted":
            first, last = 0, last - first
        body = data[first:last + 1]
        self.close_connection = self.path == "/cut"
        self.reply(206, body[:10] if self.path == "/cut" else body, len(body),
                   Content_Range=f"bytes {first}-{last}/{len(data)}",
                   Content_Encoding="gzip" if self.path == "/gzip" else "identity")


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
