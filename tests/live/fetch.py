"""fetch.py CLIENT BASE_URL...: four requests to each, with one of Python's HTTP clients."""
import asyncio
import http.client
import os
import ssl
import sys
import urllib.error
import urllib.request

REQUESTS = [
    ("GET", "/big", {}),
    ("GET", "/big?part", {"Range": "bytes=1000-70999"}),
    ("HEAD", "/small", {}),
    ("GET", "/missing", {}),
]


def with_urllib(base):
    for method, path, headers in REQUESTS:
        request = urllib.request.Request(base + path, method=method, headers=headers)
        try:
            urllib.request.urlopen(request).read()
        except urllib.error.HTTPError as error:
            error.read()


def with_own_context(base):
    """Unlike the default context, one made by hand ignores SSLKEYLOGFILE."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_default_certs()
    context.keylog_filename = os.environ.get("OWN_KEYLOG")
    connection = http.client.HTTPSConnection(base.split("//")[1], context=context)
    for method, path, headers in REQUESTS:
        connection.request(method, path, headers=headers)
        connection.getresponse().read()


def with_requests(base):
    import requests
    with requests.Session() as session:
        for method, path, headers in REQUESTS:
            session.request(method, base + path, headers=headers)


def with_aiohttp(base):
    import aiohttp

    async def fetch(session, method, path, headers):
        async with session.request(method, base + path, headers=headers) as response:
            await response.read()

    async def fetch_all():
        async with aiohttp.ClientSession() as session:
            await asyncio.gather(*(fetch(session, *request) for request in REQUESTS))

    asyncio.run(fetch_all())


for base_url in sys.argv[2:]:
    globals()["with_" + sys.argv[1]](base_url)
