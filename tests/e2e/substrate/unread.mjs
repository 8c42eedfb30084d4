// Streams whose client gives them no window. Together they would hold more than the server allows.
import assert from "node:assert/strict";
import { once, setMaxListeners } from "node:events";
import { connect } from "node:http2";

const STREAMS = 2000;
const PROCESS = "flood";
const session = connect(process.env.SANDBAR_URL, { settings: { initialWindowSize: 0 } });

function readOutput() {
  const stream = session.request({
    ":method": "POST",
    ":path": "/ateenv.v1alpha.ProcessService/StreamProcessOutput",
    "content-type": "application/grpc",
    authorization: `Bearer ${process.env.SANDBAR_TOKEN}`,
    "x-env-id": "box",
  });
  stream.on("error", () => {}).resume();
  return stream.end(Buffer.from([0, 0, 0, 0, 2 + PROCESS.length, 0x0a, PROCESS.length, ...Buffer.from(PROCESS)]));
}

const streams = Array.from({ length: STREAMS }, readOutput);
const signal = AbortSignal.timeout(30000);
setMaxListeners(STREAMS, signal);
const [broken] = await Promise.any(streams.map((stream) => once(stream, "error", { signal })));
assert.equal(broken.code, "ERR_HTTP2_STREAM_ERROR");
session.destroy();
