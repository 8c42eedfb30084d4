// Usage: mcp_sdk.mjs v1|v2 http URL TOKEN
//        mcp_sdk.mjs v1|v2 stdio SANDBAR
// Drives Sandbar with an official MCP SDK in each way that it can open a connection, side by side,
// and prints the revisions that were used.
import assert from "node:assert/strict";

const [kind, medium, target, token] = process.argv.slice(2);

const modules = {
  v1: ["sdk/client/index.js", "sdk/client/streamableHttp.js", "sdk/client/stdio.js"],
  v2: ["client", "client/stdio"],
};
const sdk = Object.assign(
  {},
  ...(await Promise.all(modules[kind].map((name) => import(`@modelcontextprotocol/${name}`)))),
);

function newTransport() {
  if (medium === "stdio") {
    return new sdk.StdioClientTransport({ command: target, args: ["mcp"], env: process.env });
  }
  return new sdk.StreamableHTTPClientTransport(new URL(target), {
    requestInit: { headers: { Authorization: `Bearer ${token}` } },
  });
}

// The SDKs ask for their newest revision, and accept an older one as the answer.
function askFor(transport, protocolVersion) {
  const send = transport.send.bind(transport);
  transport.send = (message, options) => {
    if (message.method === "initialize") message.params.protocolVersion = protocolVersion;
    return send(message, options);
  };
}

async function useTools(client, name) {
  async function call(tool, args, options) {
    const params = { name: tool, arguments: args };
    const result = await (kind === "v1"
      ? client.callTool(params, undefined, options)
      : client.callTool(params, options));
    assert.equal(result.isError, false, result.content[0].text);
    return result.content[0].text;
  }

  assert.match(client.getInstructions(), /sandbox/);
  assert.ok((await client.listTools()).tools.some((tool) => tool.name === "shell"));
  await call("write_file", { path: name, content: "héllo\n" });
  assert.match(await call("shell", { command: `cat ${name}; exit 3` }), /^Exit code 3\..*\nhéllo\n$/s);

  // The call is cancelled at its first progress notification. The process must live on.
  const cancel = new AbortController();
  await assert.rejects(
    call(
      "shell",
      { command: "read -r word; echo got $word", name, stdin: true, wait_ms: 50000 },
      { signal: cancel.signal, onprogress: () => cancel.abort() },
    ),
  );
  assert.ok(cancel.signal.aborted);
  assert.match(
    await call("send_input", { process: name, text: "it\n", wait_ms: 50000 }),
    /^Exit code 0\..*\ngot it\n$/s,
  );
}

async function run({ revision, mode }, index) {
  const client = new sdk.Client(
    { name: "test", version: "1" },
    { versionNegotiation: mode && { mode } },
  );
  const transport = newTransport();
  if (revision) askFor(transport, revision);
  let used;
  const setProtocolVersion = transport.setProtocolVersion?.bind(transport);
  transport.setProtocolVersion = (version) => {
    used = version;
    setProtocolVersion?.(version);
  };
  await client.connect(transport);
  await useTools(client, `run${index}`);
  await client.close();
  return used;
}

const ways = [{ revision: "2025-03-26" }, { revision: "2025-06-18" }, {}];
if (medium === "stdio") ways.unshift({ revision: "2024-11-05" });
if (kind === "v2") ways.push({ mode: "auto" }, { mode: { pin: "2026-07-28" } });
console.log((await Promise.all(ways.map(run))).join(" "));
