// Stands in for a model behind the chat completions API, and prints its URL. It writes a script,
// runs it, and repeats what it saw.
import assert from "node:assert/strict";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const steps = [
  ["write_file", { path: "answer.sh", content: "echo $((6 * 7))\n" }],
  ["shell", { command: "sh answer.sh" }],
];

const server = createServer(async (request, response) => {
  const { messages, tools } = await json(request);
  const results = messages.filter((message) => message.role === "tool");
  const [name, args] = steps[results.length] ?? [];
  assert.ok(!name || tools.some((tool) => tool.function.name === name && tool.function.parameters.properties));
  const message = name
    ? { tool_calls: [{ id: name, type: "function", function: { name, arguments: JSON.stringify(args) } }] }
    : { content: `It printed ${results.at(-1).content.trim().split("\n").at(-1)}.` };
  response.end(JSON.stringify({ choices: [{ message: { role: "assistant", ...message } }] }));
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}/v1`));
process.stdin.resume().on("end", () => process.exit());
