// Uses Substrate's MCP endpoint with the official SDK. The sandboxes "box" and "team..box" exist.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

async function connect(path, token = process.env.SANDBAR_TOKEN) {
  const client = new Client({ name: "test", version: "1" });
  const url = new URL(`/v1alpha/envs/${path}`, process.env.SANDBAR_URL);
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(url, { requestInit }));
  return client;
}

async function call(client, isError, name, args) {
  const result = await client.callTool({ name, arguments: args });
  assert.equal(result.content.length, 1);
  assert.equal(result.isError, isError, result.content[0].text);
  return result.content[0].text;
}

const box = await connect("box/mcp");
const tool = (name, args) => call(box, false, name, args);
const failure = (name, args) => call(box, true, name, args);
const shell = (command, more) => tool("shell", { command, ...more });

assert.deepEqual(box.getServerVersion(), { name: "ate-env-api", version: "1.0.0" });
assert.deepEqual((await box.listTools()).tools.map(({ name }) => name), ["read_file", "write_file", "shell"]);
await assert.rejects(box.callTool({ name: "grep", arguments: { pattern: "x" } }), /no tool/);

assert.equal(await tool("write_file", { path: "a/b", content: "é\n", mode: 0o700 }), "Wrote 3 bytes to a/b");
assert.equal(await tool("read_file", { path: "a/b" }), "é\n");
assert.equal(await tool("write_file", { path: "a/b", content: "" }), "Wrote 0 bytes to a/b");
assert.equal(await tool("read_file", { path: "a/b" }), "(no output)");
assert.equal(await shell("stat -c %a b", { cwd: "a" }), "700\n");
assert.match(await failure("read_file", { path: "absent" }), /file "absent" not found/);
assert.match(await failure("write_file", { path: "../x", content: "" }), /outside sandbox root/);
assert.match(await failure("write_file", { path: "x" }), /content/);

assert.equal(await shell("true"), "(no output)");
assert.equal(await shell("exit 2"), "[Exit Code: 2]");
assert.equal(await shell("echo err >&2"), "[STDERR]\nerr\n");
assert.equal(await shell("printf out; printf err >&2; exit 1"), "out\n[STDERR]\nerr\n[Exit Code: 1]");
assert.equal(await shell("(sleep 0.1; echo late >&2) & echo early"), "early\n[STDERR]\nlate\n");
assert.equal(await shell("cat; echo $A", { stdin: "in ", env: { A: "b" } }), "in b\n");
assert.equal(await shell("sleep 1000", { timeout_seconds: 0.05 }), "[Exit Code: 137]");
assert.match(await failure("shell", { command: "true", cwd: "absent" }), /starting process.*absent/s);

const flood = await shell("yes | head -c 11000000 | tee large; yes | head -c 33M >huge; truncate -s 6M zeros");
assert.match(flood.slice(10 << 20), /^\n\n\[output truncated at 10 MiB; the log of process \S+ has the rest]\n$/);
assert.equal((await tool("read_file", { path: "large" })).length, 11000000);
assert.match(await failure("read_file", { path: "huge" }), /over 32 MiB/);
assert.match(await failure("read_file", { path: "zeros" }), /over 32 MiB as text/);
for (const command of ["cat zeros", "cat zeros >&2"]) {
  assert.match(await failure("shell", { command }), /over 32 MiB as text; the log of process \S+ has it\n$/);
}

const team = await connect("box/mcp?atespace=team");
assert.equal(await call(team, false, "shell", { command: "ls" }), "(no output)");
const absent = await connect("absent/mcp");
assert.match(await call(absent, true, "read_file", { path: "a/b" }), /no sandbox "absent"/);

// Each tool, with each caller who may not use it.
const uses = {
  read_file: { path: "a/b" },
  write_file: { path: "trace", content: "" },
  shell: { command: "touch trace" },
};
const viewer = await connect("box/mcp", process.env.VIEWER_TOKEN);
for (const [name, args] of Object.entries(uses)) {
  for (const headers of [{}, { authorization: "Bearer wrong" }]) {
    const reply = await fetch(new URL("/v1alpha/envs/box/mcp", process.env.SANDBAR_URL), {
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } }),
    });
    assert.equal(reply.status, 401, await reply.text());
  }
  if (name === "read_file") assert.equal(await call(viewer, false, name, args), "(no output)");
  else assert.match(await call(viewer, true, name, args), /viewer/);
  for (const token of [process.env.OTHER_TENANT_TOKEN, process.env.OTHER_SANDBOX_TOKEN]) {
    const stranger = await connect("box/mcp", token);
    assert.match(await call(stranger, true, name, args), /no sandbox "box"/);
    await stranger.close();
  }
}
assert.match(await failure("read_file", { path: "trace" }), /not found/);
await Promise.all([box, team, absent, viewer].map((client) => client.close()));
