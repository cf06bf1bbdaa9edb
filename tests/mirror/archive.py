"""A public archive in small: archive.py FOLDER ADDRESS [CERTIFICATE KEY].

It prints its port, and appends "METHOD TARGET RANGE STATUS" to ./archive.log for each request.

    /NAME             the file, with ranges; a folder is a listing, sent in chunks
    /signed/NAME      a redirect to /blob/NAME with a signature that expires
    /private/NAME     the file, for the bearer of ./token
    /slow/NAME        the file, with a pause after its first megabyte
    /ticket           JSON that holds a signed URL

A signature expires after a minute, or as soon as ./expire is touched.
"""

import hashlib
import hmac
import http.server
import json
import os
import re
import ssl
import sys
import time
import urllib.parse
from pathlib import Path

ROOT = Path(sys.argv[1])
KEY = os.urandom(16)
PIECE = 1 << 20


def signature(name, date):
    return "5161" + hmac.new(KEY, f"{name} {date}".encode(), hashlib.sha256).hexdigest()


def signed_url(name):
    date = time.time_ns()
    terms = f"X-Amz-Date={date}&X-Amz-Expires=60"
    return f"/blob/{name}?{terms}&X-Amz-Signature={signature(name, date)}"


def is_valid(name, query):
    date = int(query.get("X-Amz-Date", 0))
    oldest = time.time_ns() - 60 * 10**9
    if os.path.exists("expire"):
        oldest = max(oldest, os.stat("expire").st_mtime_ns)
    return date >= oldest and query.get("X-Amz-Signature") == signature(name, date)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def begin(self, status, headers):
        with open("archive.log", "a") as log:
            print(self.command, self.path, self.headers.get("Range", "-"), status, file=log)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        return self.command != "HEAD"

    def reply(self, status, text="", **headers):
        if self.begin(status, {"Content-Length": len(text), **headers}):
            self.wfile.write(text.encode())

    def send_listing(self, folder):
        if self.begin(200, {"Transfer-Encoding": "chunked"}):
            for line in [f"{name}\n" for name in sorted(os.listdir(folder))] + [""]:
                self.wfile.write(f"{len(line):x}\r\n{line}\r\n".encode())

    def send_file(self, path, pauses):
        size = path.stat().st_size
        first, last, status = 0, size - 1, 200
        headers = {
            "ETag": f'"{path.stat().st_mtime_ns:x}"',
            "Accept-Ranges": "bytes",
            "Set-Cookie": "session=c00c1e5ecre7c00c1e",
            "X-Served-For": self.headers.get("Authorization", "anybody").split()[-1],
        }
        if asked := re.fullmatch(r"bytes=(\d*)-(\d*)", self.headers.get("Range", "")):
            first = int(asked[1]) if asked[1] else max(size - int(asked[2]), 0)
            last = min(int(asked[2]), last) if asked[1] and asked[2] else last
            status, headers["Content-Range"] = 206, f"bytes {first}-{last}/{size}"
        if self.begin(status, {"Content-Length": last - first + 1, **headers}):
            with open(path, "rb") as file:
                file.seek(first)
                for at in range(first, last + 1, PIECE):
                    self.wfile.write(file.read(min(PIECE, last + 1 - at)))
                    while pauses and not os.path.exists("go-on"):
                        time.sleep(0.02)

    def do_GET(self):
        url = urllib.parse.urlsplit(self.path)
        door, _, name = url.path[1:].partition("/")
        if door not in ("signed", "blob", "private", "slow"):
            name = url.path[1:]
        path = ROOT / name
        bearer = self.headers.get("Authorization")
        if door == "ticket":
            self.reply(200, json.dumps({"url": signed_url("big")}))
        elif door == "signed":
            self.reply(302, f"See {signed_url(name)}", Location=signed_url(name))
        elif door == "blob" and not is_valid(name, dict(urllib.parse.parse_qsl(url.query))):
            self.reply(403, f"<Error><Code>AccessDenied</Code>{url.query}</Error>")
        elif door == "private" and bearer != f"Bearer {Path('token').read_text()}":
            self.reply(401, f"{bearer} is not known here")
        elif ".." in name or not path.exists():
            self.reply(404, "not found")
        elif path.is_dir():
            self.send_listing(path)
        else:
            self.send_file(path, door == "slow")

    do_HEAD = do_PUT = do_POST = do_DELETE = do_GET


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def server_bind(self):  # The base class would look its own name up.
        self.socket.bind(self.server_address)

    def handle_error(self, *_):  # Clients may leave at any time.
        pass


server = Server((sys.argv[2], 0), Handler)
if sys.argv[3:]:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*sys.argv[3:])
    server.socket = context.wrap_socket(server.socket, True, do_handshake_on_connect=False)
print(server.socket.getsockname()[1], flush=True)
server.serve_forever()
