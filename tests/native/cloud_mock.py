"""Serves the current folder with real clouds' habits. Prints its URL, and logs to ./cloud.log.

The first part of a path chooses the habit, and the rest names the file:

    private     S3 in eu-west-1, which checks each signature with botocore
    payer       the same, for those who agree to pay
    public      S3 for anybody, though not with an unknown key; a missing key is a 403
    azure       a suffix range is answered with the whole object
    suffixless  the same, from a server that does not say who it is
    transcoded  Google's answer for an object that is stored gzipped: no size, and no ranges
    asset       a redirect to a signed link, which lasts for 50 requests
"""
import http.server
import itertools
import pathlib
import re
import urllib.parse

SECRETS = {"ID": "se/cr+et"}
LINK_LIFETIME = 50
clock = itertools.count()


def is_well_signed(request):
    import botocore.auth
    import botocore.awsrequest
    import botocore.credentials
    authorization = request.headers["Authorization"]
    names, signature = re.search("SignedHeaders=(.*), ?Signature=(.*)", authorization).groups()
    headers = {name: request.headers[name] for name in names.split(";")}
    url = urllib.parse.urlsplit(request.path)
    path = urllib.parse.quote(urllib.parse.unquote(url.path))
    again = botocore.awsrequest.AWSRequest(
        request.command, f"http://{headers['host']}{path}",
        headers, params=dict(urllib.parse.parse_qsl(url.query, keep_blank_values=True)))
    again.context["timestamp"] = headers["x-amz-date"]
    credentials = botocore.credentials.Credentials("ID", SECRETS["ID"])
    signer = botocore.auth.S3SigV4Auth(credentials, "s3", "eu-west-1")
    text = signer.string_to_sign(again, signer.canonical_request(again))
    amazon = [name.lower() for name in request.headers if name.lower().startswith("x-amz-")]
    return all(name in headers for name in amazon) and signature == signer.signature(text, again)


class Handler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", headers=()):
        with open("cloud.log", "a") as log:
            print(self.command, self.path, self.headers["Range"], status, len(body),
                  self.headers["x-amz-security-token"], file=log)
        self.send_response_only(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def refuse(self, status, code, more=""):
        self.answer(status, f"<Error><Code>{code}</Code>{more}</Error>".encode())

    def do_GET(self):
        url = urllib.parse.urlsplit(self.path)
        habit, _, name = urllib.parse.unquote_plus(url.path[1:]).partition("/")
        signed = re.search("Credential=(.*?)/.*?/(.*?)/", self.headers.get("Authorization", ""))
        needs_keys = habit in ("private", "payer")
        if signed and signed[1] not in SECRETS:
            self.refuse(403, "InvalidAccessKeyId")
        elif signed and signed[2] != "eu-west-1":
            self.refuse(400, "AuthorizationHeaderMalformed", "<Region>eu-west-1</Region>")
        elif signed and not is_well_signed(self):
            self.refuse(403, "SignatureDoesNotMatch")
        elif (needs_keys and not signed
              or habit == "payer" and "x-amz-request-payer" not in self.headers):
            self.refuse(403, "AccessDenied")
        elif habit == "asset":
            link = f"/blob/{name}?Expires={next(clock)}&Signature=0f1e2d3c4b5a6978"
            self.answer(302, headers={"Location": link})
        elif (habit == "blob"
              and next(clock) > int(re.search(r"Expires=(\d+)", url.query)[1]) + LINK_LIFETIME):
            self.refuse(403, "AccessDenied", "<Message>Request has expired</Message>")
        elif not pathlib.Path(name).is_file():
            self.refuse(*((403, "AccessDenied") if habit == "public" else (404, "NoSuchKey")))
        else:
            self.send_file(habit, pathlib.Path(name).read_bytes())

    do_HEAD = do_GET

    def send_file(self, habit, body):
        asked = re.fullmatch(r"bytes=(\d*)-(\d*)", self.headers.get("Range", ""))
        headers = {"x-ms-request-id": "1"} if habit == "azure" else {}
        if habit == "transcoded":
            self.answer(200, body,
                        {"Content-Length": None, "x-goog-stored-content-encoding": "gzip"})
        elif not asked or (not asked[1] and habit in ("azure", "suffixless")):
            self.answer(200, body, headers)
        else:
            start = int(asked[1]) if asked[1] else max(len(body) - int(asked[2]), 0)
            part = body[start:int(asked[2]) + 1 if all(asked.groups()) else None]
            served = f"bytes {start}-{start + len(part) - 1}/{len(body)}"
            self.answer(206, part, {**headers, "Content-Range": served})


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, *_):  # A client that has seen enough hangs up.
        pass


server = Server(("127.0.0.1", 0), Handler)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
