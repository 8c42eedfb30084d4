// A whole agent harness: a model's tool calls go over MCP to a sandbox, until the model has an answer.
//
//   MODEL_URL=http://127.0.0.1:8080/v1 MODEL=name node examples/harness_loop.mjs "Count the primes below a million"
//
// MODEL_URL is any server of the chat completions API, and MODEL_KEY its key, if it needs one.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { Sandbar } from "sandbar";

const TURNS_MAX = 30;
const { MODEL_URL, MODEL, MODEL_KEY } = process.env;
const task = process.argv[2];
if (!MODEL_URL || !MODEL || !task) {
  console.error("usage: MODEL_URL=URL MODEL=NAME [MODEL_KEY=KEY] node harness_loop.mjs TASK");
  process.exit(2);
}

async function think(messages, tools) {
  const response = await fetch(`${MODEL_URL}/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json", ...(MODEL_KEY && { authorization: `Bearer ${MODEL_KEY}` }) },
    body: JSON.stringify({ model: MODEL, messages, tools }),
  });
  if (!response.ok) throw new Error(`the model's server answered ${response.status}: ${await response.text()}`);
  return (await response.json()).choices[0].message;
}

// Any MCP client would do. It needs no retries, since sandbar-mcp makes them.
function connect(sandbox) {
  const command = fileURLToPath(new URL("mcp.js", import.meta.resolve("sandbar")));
  const server = spawn(process.execPath, [command, "--sandbox", sandbox], { stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
  const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let id = 0;
  async function ask(method, params) {
    send({ id: ++id, method, params });
    const { result, error } = JSON.parse((await lines.next()).value);
    if (error) throw new Error(error.message);
    return result;
  }
  return { ask, send, close: () => server.stdin.end() };
}

async function useTool(mcp, { name, arguments: text }) {
  console.error(`${name} ${text}`);
  try {
    const { content } = await mcp.ask("tools/call", { name, arguments: JSON.parse(text) });
    return content.map((part) => part.text ?? `[${part.type}]`).join("\n");
  } catch (error) {
    return `Error: ${error.message}`; // so that the model can correct itself
  }
}

async function solve(mcp) {
  const clientInfo = { name: "harness-loop", version: "1" };
  const { instructions } = await mcp.ask("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
  mcp.send({ method: "notifications/initialized" });
  const tools = (await mcp.ask("tools/list", {})).tools.map(({ name, description, inputSchema }) => ({
    type: "function",
    function: { name, description, parameters: inputSchema },
  }));
  const messages = [
    { role: "system", content: instructions },
    { role: "user", content: task },
  ];
  for (let turn = 0; turn < TURNS_MAX; turn++) {
    const reply = await think(messages, tools);
    if (!reply.tool_calls?.length) return reply.content;
    messages.push(reply);
    for (const call of reply.tool_calls)
      messages.push({ role: "tool", tool_call_id: call.id, content: await useTool(mcp, call.function) });
  }
  throw new Error(`no answer after ${TURNS_MAX} turns`);
}

await new Sandbar().withSandbox(async (box) => {
  const mcp = connect(box.id);
  console.log(await solve(mcp).finally(mcp.close));
});
