// http2.mjs BASE_URL COUNT [WINDOW_BYTES]: so many GETs at once, on one HTTP/2 connection.
import { once } from "node:events";
import { connect } from "node:http2";

const [base, count, windowBytes = 1 << 24] = process.argv.slice(2);
const session = connect(base, { settings: { initialWindowSize: Number(windowBytes) } });
await once(session, "connect");
session.setLocalWindowSize(1 << 30);
await Promise.all(
	Array.from({ length: count }, (_, i) => once(session.request({ ":path": `/big?${i}` }).resume(), "end")),
);
session.close();
