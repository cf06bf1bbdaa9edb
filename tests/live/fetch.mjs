// fetch.mjs BASE_URL...: the requests of fetch.py, with Node's own client.
import http from "node:http";
import https from "node:https";

const requests = [
  ["GET", "/big", {}],
  ["GET", "/big?part", { Range: "bytes=1000-70999" }],
  ["HEAD", "/small", {}],
  ["GET", "/missing", {}],
];

for (const base of process.argv.slice(2))
  for (const [method, path, headers] of requests)
    (base.startsWith("https") ? https : http)
      .request(base + path, { method, headers }, (response) => response.resume())
      .end();
