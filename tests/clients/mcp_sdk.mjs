// Usage: mcp_sdk.mjs v1|v2-legacy|v2-auto|v2-modern URL TOKEN
// Drives the server with an official MCP SDK, and prints the revision that was used.
import assert from "node:assert/strict";

const [kind, url, token] = process.argv.slice(2);
const negotiation = { "v2-auto": { mode: "auto" }, "v2-modern": { mode: { pin: "2026-07-28" } } };

const sdk =
  kind === "v1"
    ? {
        ...(await import("@modelcontextprotocol/sdk/client/index.js")),
        ...(await import("@modelcontextprotocol/sdk/client/streamableHttp.js")),
      }
    : await import("@modelcontextprotocol/client");

const client = new sdk.Client(
  { name: "test", version: "1" },
  { versionNegotiation: negotiation[kind] },
);
const transport = new sdk.StreamableHTTPClientTransport(new URL(url), {
  requestInit: { headers: { Authorization: `Bearer ${token}` } },
});

async function call(name, args, options) {
  const params = { name, arguments: args };
  const result = await (kind === "v1"
    ? client.callTool(params, undefined, options)
    : client.callTool(params, options));
  assert.equal(result.isError, false, result.content[0].text);
  return result.content[0].text;
}

await client.connect(transport);
assert.match(client.getInstructions(), /sandbox/);
assert.ok((await client.listTools()).tools.some((tool) => tool.name === "shell"));

await call("write_file", { path: "greeting", content: "héllo\n" });
assert.match(await call("shell", { command: "cat greeting; exit 3" }), /^Exit code 3\..*\nhéllo\n$/s);

// The call is cancelled at its first progress notification. The process must live on.
const cancel = new AbortController();
await assert.rejects(
  call(
    "shell",
    { command: "read -r word; echo got $word", name: "reader", stdin: true },
    { signal: cancel.signal, onprogress: () => cancel.abort() },
  ),
);
assert.match(
  await call("send_input", { process: "reader", text: "it\n", wait_ms: 50000 }),
  /^Exit code 0\..*\ngot it\n$/s,
);

console.log(transport.protocolVersion);
await client.close();
