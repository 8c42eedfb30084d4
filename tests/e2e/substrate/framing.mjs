// What no gRPC library would send, over Node's HTTP/2. The server's read timeout is short.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:http2";
import { gzipSync } from "node:zlib";

const [OK, INVALID, DEADLINE, DENIED, EXHAUSTED, UNIMPLEMENTED, INTERNAL, UNAVAILABLE] = [0, 3, 4, 7, 8, 12, 13, 14];
const GET = "/ateenv.v1alpha.EnvironmentService/GetEnvironment";
const WRITE = "/ateenv.v1alpha.FileSystemService/WriteFile";
const REFLECT = "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo";
const HEALTH = "/grpc.health.v1.Health/";
const session = connect(process.env.SANDBAR_URL);

const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const field = (number, content) => bytes([(number << 3) | 2, content.length], content);
function prefix(length, flag = 0) {
  const result = Buffer.from([flag, 0, 0, 0, 0]);
  result.writeUInt32BE(length, 1);
  return result;
}
const frame = (message, flag) => bytes(prefix(message.length, flag), message);
const BOX = field(1, "box");

function open(path, headers = {}) {
  const stream = session.request({
    ":method": "POST",
    ":path": path,
    "content-type": "application/grpc",
    authorization: `Bearer ${process.env.SANDBAR_TOKEN}`,
    "x-env-id": "box",
    ...headers,
  });
  stream.resume();
  stream.outcome = new Promise((resolve, reject) => {
    const look = (fields) => {
      if ("grpc-status" in fields) {
        resolve([Number(fields["grpc-status"]), decodeURIComponent(fields["grpc-message"] ?? "")]);
      }
    };
    stream.on("response", look).on("trailers", look).on("error", reject);
    stream.on("close", () => reject(new Error(`${path} ended with no status`)));
  });
  return stream;
}

async function check(stream, status, mention) {
  const [actual, message] = await stream.outcome;
  assert.equal(actual, status, `${mention}: ${message}`);
  assert(message.includes(mention), message);
  stream.close();
}
const expect = (status, mention, path, body, headers) => check(open(path, headers).end(body), status, mention);

// The frame around a message.
await expect(OK, "", GET, frame(BOX), { "content-type": "application/grpc+proto", "grpc-encoding": "gzip" });
await expect(UNIMPLEMENTED, "exactly one", GET, "");
await expect(UNIMPLEMENTED, "exactly one", GET, bytes(frame(BOX), frame(BOX)));
await expect(UNIMPLEMENTED, "gzip", GET, frame(gzipSync(BOX), 1), { "grpc-encoding": "gzip" });
await expect(INTERNAL, "flag 1", GET, frame(BOX, 1));
await expect(INTERNAL, "flag 128", GET, frame(BOX, 128));
await expect(EXHAUSTED, "over the limit", GET, prefix(2 ** 32 - 1));
await expect(EXHAUSTED, "over the limit", HEALTH + "Check", prefix(5000), { authorization: undefined });
for (let length = 1; length < frame(BOX).length; length++) {
  await expect(INTERNAL, "middle of a message", GET, frame(BOX).subarray(0, length));
}
await expect(INTERNAL, "middle of a message", WRITE, bytes(frame(field(1, "cut")), prefix(9)));
const dribble = open(GET);
for (const byte of frame(BOX)) await new Promise((sent) => dribble.write(Buffer.of(byte), sent));
await check(dribble.end(), OK, "");

// The message.
await expect(OK, "", GET, frame(bytes(BOX, field(15, "a field from the future"))));
await expect(INTERNAL, "not a valid", GET, frame([0x0a, 0x7f, 1]));
await expect(INTERNAL, "not a valid", GET, frame([0x08, 1]));
await expect(INVALID, "UTF-8", GET, frame(field(1, [0xff])));
await expect(INVALID, "NUL", GET, frame(field(1, "box\0")));
await expect(EXHAUSTED, "values", GET, frame(Buffer.alloc(400000, Buffer.of(0x78, 1))));

// The head.
await expect(UNIMPLEMENTED, "no method", "/ateenv.v1alpha.ProcessService/KillProcess", frame(BOX));
await expect(UNIMPLEMENTED, "POST", GET, frame(BOX), { ":method": "PUT" });
await expect(UNIMPLEMENTED, "json", GET, frame("{}"), { "content-type": "application/grpc+json" });
await expect(DENIED, "--allow-host", GET, frame(BOX), { ":authority": "other.example" });
for (const timeout of ["5", "S", "5x", "-5S", "123456789S"]) {
  await expect(INTERNAL, "grpc-timeout", GET, frame(BOX), { "grpc-timeout": timeout });
}
await expect(OK, "", GET, frame(BOX), { "grpc-timeout": "99999999H" });
for (const timeout of ["0S", "1n", "20000u", "20m"]) {
  await expect(DEADLINE, "deadline", HEALTH + "Watch", frame(""), { "grpc-timeout": timeout });
}

// A stream may be silent between messages, but not within one.
const [silent, stalled] = [open(WRITE), open(WRITE)];
silent.write(frame(field(1, "patient")));
stalled.write(bytes(frame(field(1, "stalled")), prefix(9)));
await check(stalled, DEADLINE, "no more of the request");
await check(silent.end(frame(field(4, "late"))), OK, "");

// Large messages have a total, which is given back.
const holders = Array.from({ length: 65 }, () => open(WRITE));
for (const holder of holders) holder.write(prefix(4 << 20));
await check(holders.pop(), UNAVAILABLE, "too many large messages");
await Promise.all(holders.map((holder) => check(holder.end(), INTERNAL, "middle")));
await expect(OK, "", GET, frame(bytes(BOX, [0x7a, 0x80, 0x80, 0x40], Buffer.alloc(1 << 20))));

// Answers that are not read hold up the questions, and come once they are read.
const asking = open(REFLECT).pause();
asking.end(bytes(...Array(2000).fill(frame(field(4, "ateenv.v1alpha.Process")))));
await once(asking, "response");
await check(asking.resume(), OK, "");

// Damaged requests, from a fixed seed. None names a program that exists.
let seed = 1;
const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
const samples = Object.entries({
  [GET]: bytes(BOX, field(2, "ate-env")),
  [WRITE]: bytes(field(1, "fuzz"), [0x10, 0xa4, 3, 0x18, 2], field(4, "data")),
  [REFLECT]: bytes(field(1, "host"), field(4, "ateenv.v1alpha.Signal"), field(5, field(1, "x"))),
  "/ateenv.v1alpha.EnvironmentService/ListEnvironments": bytes([0x10, 2], field(3, "1"), field(4, [2, 4])),
  "/ateenv.v1alpha.ProcessService/StartProcess": bytes(
    field(1, "no-such-program"),
    field(3, bytes(field(1, "A"), field(2, "b"))),
    field(5, [0x08, 1, 0x10, 1]),
    field(6, [0x08, 9]),
  ),
});
const seen = new Set();
for (let round = 0; round < 600; round++) {
  const [path, message] = samples[round % samples.length];
  const body = frame(message);
  for (let count = 1 + below(3); count > 0; count--) body[below(body.length)] ^= 1 << below(8);
  seen.add((await open(path).end(body).outcome)[0]);
}
for (const status of [OK, INVALID, EXHAUSTED, INTERNAL]) assert(seen.has(status), `none gave ${status}`);
await expect(OK, "", GET, frame(BOX));
session.destroy();
