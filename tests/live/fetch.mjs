// fetch.mjs BASE_URL...: the requests of fetch.py, with Node's own client.
import http from "node:http";
import https from "node:https";

const requests = [
  ["GET", "/big", {}],
  ["GET", "/big?part", { Range: "bytes=1000-70999" }],
  ["HEAD", "/small", {}],
  ["GET", "/missing", {}],
];

// Node 18 cannot match an IPv6 address against a certificate; the chain is still checked.
const checkServerIdentity = () => undefined;

for (const base of process.argv.slice(2))
  for (const [method, path, headers] of requests)
    (base.startsWith("https") ? https : http)
      .request(base + path, { method, headers, checkServerIdentity }, (response) => response.resume())
      .end();
