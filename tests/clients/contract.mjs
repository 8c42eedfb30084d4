// Calls every operation in the server's OpenAPI document, and checks each reply with Ajv.
// An operation that is not called here is a failure. The last call shuts the server down.
import assert from "node:assert/strict";
import { once } from "node:events";
import { get } from "node:http";
import Ajv from "ajv/dist/2020.js";
import WebSocket from "ws";

const base = process.env.SANDBAR_URL;
const authorization = { Authorization: `Bearer ${process.env.SANDBAR_TOKEN}` };
const document = await (await fetch(`${base}/v1/openapi.json`, { headers: authorization })).json();

const ajv = new Ajv({ strict: false, allErrors: true });
ajv.addFormat("date-time", /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/);
ajv.addSchema(document, "api");

const operations = new Map();
for (const [route, item] of Object.entries(document.paths)) {
  for (const [method, { operationId, responses }] of Object.entries(item)) {
    const pointer = `#/paths/${encodeURIComponent(route.replaceAll("/", "~1"))}/${method}`;
    if (operationId) operations.set(operationId, { route, method, responses, pointer });
  }
}
const unvisited = new Set(operations.keys());

function check(pointer, value) {
  const validate = ajv.getSchema(`api${pointer}`);
  assert(validate(value), `${pointer}: ${ajv.errorsText(validate.errors)}: ${JSON.stringify(value)}`);
}

// Parameters that the route does not name go in the query.
function urlOf(id, parameters) {
  const query = new URLSearchParams(parameters);
  const path = operations.get(id).route.replace(/{(\w+)}/g, (_, name) => {
    query.delete(name);
    return parameters[name];
  });
  return `${base}${path}?${query}`;
}

async function call(id, status, parameters = {}, body = undefined) {
  const { method, responses, pointer } = operations.get(id);
  const isJson = typeof body === "object";
  const reply = await fetch(urlOf(id, parameters), {
    method: method.toUpperCase(),
    headers: {
      ...authorization,
      "Content-Type": isJson ? "application/json" : "application/octet-stream",
      Accept: id.match(/mcp/i) ? "application/json, text/event-stream" : "*/*",
    },
    body: isJson ? JSON.stringify(body) : body,
  });
  const text = await reply.text();
  assert.equal(reply.status, status, `${id}: ${text}`);
  if (reply.ok) unvisited.delete(id);

  const key = status in responses ? status : "default";
  const { $ref } = responses[key];
  const response = $ref ? document.components.responses[$ref.split("/").pop()] : responses[key];
  for (const name of Object.keys(response.headers ?? {})) assert(reply.headers.has(name), name);
  if (!response.content) return assert.equal(text, "");
  const type = reply.headers.get("Content-Type").split(";")[0];
  assert(type in response.content, `${id} gave ${type}`);
  if (response.content[type].schema) {
    const place = $ref ?? `${pointer}/responses/${key}`;
    check(`${place}/content/${type.replace("/", "~1")}/schema`, JSON.parse(text));
    return JSON.parse(text);
  }
}

async function attach(parameters) {
  const socket = new WebSocket(urlOf("attach", parameters), { headers: authorization });
  const types = [];
  socket.on("message", (data, isBinary) => {
    if (isBinary) return;
    const message = JSON.parse(data);
    check("#/components/schemas/ServerMessage", message);
    types.push(message.type);
  });
  await once(socket, "close");
  assert.deepEqual(types, ["hello", "exit", "end"]);
  unvisited.delete("attach");
}

// The sandbox's own proxy is a server that is always there.
async function visitPorts() {
  const parameters = { ...box, port: 3128 };
  const reply = await fetch(urlOf("visitPort", { ...parameters, rest: "" }), { headers: authorization });
  assert.match(await reply.text(), /the sandbox's proxy/);
  unvisited.delete("visitPort");
  const headers = { ...authorization, Connection: "Upgrade", Upgrade: "sandbar-tcp" };
  const [, socket] = await once(get(urlOf("connectPort", parameters), { headers }), "upgrade");
  socket.destroy();
  unvisited.delete("connectPort");
}

const box = { sandbox: "box" };
const shell = { ...box, process: "shell" };
const size = { rows: 24, cols: 80 };
const initialize = {
  jsonrpc: "2.0",
  id: 1,
  method: "initialize",
  params: {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "contract", version: "1" },
  },
};

await call("health", 200);
await call("openapi", 200);
await call("listBackends", 200);
await call("getMetrics", 200);
await call("listTools", 200);
await call("putTemplate", 201, { name: "t" }, { backend: "bubblewrap", setup: ["echo hello"], warm: 1 });
await call("readSetupOutput", 200, { name: "t", follow: "exit" });
await call("getTemplate", 200, { name: "t" });
await call("listTemplates", 200);
await call("putTenant", 201, { name: "acme" }, { templates: ["t"], rate: { requests_per_s: 5 } });
const { id: token_id } = await call("createToken", 201, {}, { tenant: "acme", role: "user", ttl_s: 600 });
await call("listTokens", 200);
await call("getTenant", 200, { name: "acme" });
await call("listTenants", 200);
await call("revokeToken", 204, { token_id });
await call("deleteTenant", 204, { name: "acme" });
authorization.Authorization = `Bearer ${(await call("rotateServerToken", 200)).token}`;
await call("whoAmI", 200);
await call("deleteTemplate", 204, { name: "t" });
for (const status of [201, 200]) {
  await call("createSandbox", status, {}, { id: "box", env: { A: "b" }, labels: { c: "d" } });
  await call("startProcess", status, box, { id: "shell", argv: ["cat"], tty: size });
}
await call("createSandbox", 400, {}, { colour: "red" });
await call("listSandboxes", 200);
await call("getSandbox", 200, box);
await call("startProcess", 201, box, { command: "echo out; echo error >&2", wait_ms: 60000 });
await call("listProcesses", 200, { ...box, limit: 1 });
await call("getProcess", 200, shell);
await call("createTicket", 201, shell);
const { code } = await call("createLogin", 201, {}, { token: "a token" });
await call("redeemLogin", 200, { code });
await call("searchOutput", 200, { ...shell, text: "e" });
await call("getUsage", 200, { ...box, disk: true });
await call("writeInput", 200, { ...shell, writer: "w" }, "text\n");
await call("writeInput", 409, { ...shell, writer: "w", offset: 99 }, "text\n");
await call("resizeProcess", 204, shell, size);
await call("getScreen", 200, { ...shell, repaint: true });
await call("signalProcess", 200, shell, { signal: "KILL" });
await call("getProcess", 200, { ...shell, wait_ms: 60000 });
await call("readOutput", 200, shell);
await attach(shell);
await call("writeFile", 200, { ...box, path: "file" }, "content");
await call("readFile", 200, { ...box, path: "file" });
await call("editFile", 200, box, { path: "file", old_string: "con", new_string: "in" });
await call("makeDirectory", 200, box, { path: "folder" });
await call("moveFile", 200, box, { from: "file", to: "folder/file" });
await call("statFile", 200, { ...box, path: "folder/file" });
await call("listFiles", 200, { ...box, depth: 2 });
await call("globFiles", 200, { ...box, pattern: "*" });
await call("grepFiles", 200, { ...box, pattern: "tent" });
await call("readArchive", 200, { ...box, path: "folder" });
await call("writeArchive", 200, { ...box, path: "folder" }, "\0".repeat(1024));
// A watch ends with its directory.
await call("makeDirectory", 200, box, { path: "watched" });
const watch = await fetch(urlOf("watchFiles", { ...box, path: "watched" }), { headers: authorization });
await call("deleteFile", 204, { ...box, path: "watched" });
assert.match(await watch.text(), /^event: ready\n.*event: deleted\n/s);
unvisited.delete("watchFiles");
await call("startProcess", 201, box, { command: "x=1; curl -s example.com", session: "s", wait_ms: 60000 });
await call("listSessions", 200, box);
await call("getSession", 200, { ...box, session: "s" });
await call("deleteSession", 204, { ...box, session: "s" });
await call("listRefusals", 200, box);
await call("updateSandbox", 200, box, { labels: {}, egress: { allow: ["example.com"] } });
await call("changeEgress", 200, box, { add: { forward: [{ port: 5432, to: "example.com:5432" }] } });
await visitPorts();
await call("mcp", 200, {}, initialize);
await call("sandboxMcp", 200, box, initialize);
await call("envMcp", 200, { id: box.sandbox }, initialize);
for (const status of [201, 200]) {
  await call("createSnapshot", status, box, { id: "saved" });
  await call("forkSandbox", status, box, { id: "fork" });
}
await call("getSnapshot", 200, { snapshot: "saved" });
await call("listSnapshots", 200, box);
await call("suspendSandbox", 200, box, { mode: "freeze" });
await call("resumeSandbox", 200, box);
await call("rollbackSandbox", 200, box, { snapshot: "saved" });
await call("deleteSnapshot", 204, { snapshot: "saved" });
await call("deleteSandboxes", 200, { label: "job=none" });
await call("deleteSandbox", 204, box);
await call("getSandbox", 404, box);
await call("putSecret", 201, { name: "key" }, { value: "Bearer unused-value", hosts: ["example.com"] });
await call("getSecret", 200, { name: "key" });
await call("listSecrets", 200);
await call("deleteSecret", 204, { name: "key" });
await call("deleteSandbox", 204, { ...box, purge: true });
for (const id of ["listEvents", "getEventsHead", "verifyEvents"]) await call(id, 200);
await call("shutdown", 204);

assert.deepEqual([...unvisited], [], "these operations were never called");
