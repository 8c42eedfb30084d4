// What the E2B scripts share. tests/e2e/e2b/sdk.c runs each against a server of its own.
import assert from "node:assert/strict";
import { webcrypto } from "node:crypto";
import { once } from "node:events";
import net from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

export const url = process.env.SANDBAR_URL;
export const operator = process.env.SANDBAR_TOKEN;
const server = new URL(url);
assert.equal(server.hostname, "127.0.0.1");

// The SDK has hosts of its own to fall back on. It is given every address, and no socket in this
// process can connect to anything but the server.
for (const name of Object.keys(process.env)) {
  if (/^E2B_|_proxy$/i.test(name)) delete process.env[name];
}
Object.assign(process.env, {
  E2B_API_URL: url,
  E2B_SANDBOX_URL: url,
  E2B_VOLUME_API_URL: url,
  E2B_DOMAIN: "tests.invalid",
  E2B_API_KEY: operator,
});
export const strays = [];
const connect = net.Socket.prototype.connect;
net.Socket.prototype.connect = function (...args) {
  const { host, port } = args.flat()[0];
  if (host === server.hostname && String(port) === server.port) return connect.apply(this, args);
  strays.push(`${host}:${port}`);
  throw new Error(`${host}:${port} is not the test's server`);
};

globalThis.crypto ??= webcrypto;
// The package's main file is CommonJS, which only the newer releases of Node can load.
export const e2b = await import("e2b/dist/index.mjs");
export const { Sandbox } = e2b;

export async function test(name, body) {
  console.error(`- ${name}`);
  await body();
  assert.deepEqual(strays, []);
}

export async function until(condition) {
  for (const end = Date.now() + 30000; Date.now() < end; await sleep(20)) {
    const value = await condition();
    if (value) return value;
  }
  assert.fail(`never true: ${condition}`);
}

// Sandbar's own API. Gives JSON where there is that, and else text.
export async function rest(method, path, body, token = operator) {
  const reply = await fetch(url + path, {
    method,
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  const text = await reply.text();
  assert.ok(reply.ok, text);
  return reply.headers.get("content-type") === "application/json" ? JSON.parse(text) : text;
}

export const pathOf = (sandbox) => `/v1/sandboxes/${sandbox.sandboxId}`;
export const issue = (role, more) => rest("POST", "/v1/tokens", { tenant: "default", role, ...more });
export const output = async (sandbox, command, options) =>
  (await sandbox.commands.run(command, options)).stdout;
export const gate = (name) => `until [ -e ~/${name} ]; do sleep 0.02; done`;

// Has the C side do something to the server, and waits for that.
export async function ask(what) {
  console.log(what);
  process.stdin.resume();
  await once(process.stdin, "data");
  process.stdin.pause();
}

export function frame(message) {
  const text = Buffer.from(JSON.stringify(message));
  const header = Buffer.alloc(5);
  header.writeUInt32BE(text.length, 1);
  return Buffer.concat([header, text]);
}

// A request into a sandbox, as an SDK makes it.
export function envd(sandbox, path, { headers, ...options } = {}) {
  const token = sandbox.envdAccessToken;
  return fetch(url + path, {
    method: "POST",
    duplex: "half",
    ...options,
    headers: {
      "e2b-sandbox-id": sandbox.sandboxId,
      ...(token && { "x-access-token": token }),
      ...headers,
    },
  });
}

export async function unary(sandbox, method, message) {
  const headers = { "content-type": "application/json" };
  return (await envd(sandbox, method, { headers, body: JSON.stringify(message) })).json();
}

// Gives every message. The last is the end of the stream.
export async function stream(sandbox, method, body, headers) {
  headers = { "content-type": "application/connect+json", ...headers };
  const reply = await envd(sandbox, method, { headers, body });
  const messages = [];
  for (let left = Buffer.from(await reply.arrayBuffer()); left.length > 0; ) {
    const end = 5 + left.readUInt32BE(1);
    messages.push(JSON.parse(left.subarray(5, end)));
    assert.equal(left[0], end === left.length ? 2 : 0);
    left = left.subarray(end);
  }
  return messages;
}
