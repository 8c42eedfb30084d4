// A scripted model on loopback, for Anthropic's Messages API and OpenAI's Responses API.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

function messageEvents(step, id) {
  const block = step
    ? { type: "tool_use", id, name: step.name, input: {} }
    : { type: "text", text: "" };
  const delta = step
    ? { type: "input_json_delta", partial_json: JSON.stringify(step.input) }
    : { type: "text_delta", text: "Done." };
  const usage = { input_tokens: 1, output_tokens: 1 };
  const message = { id: `msg_${id}`, type: "message", role: "assistant", model: "m", content: [], usage };
  return [
    { type: "message_start", message },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: step ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ];
}

// A step whose input is text calls a free-form tool.
function responseItem(step, id) {
  if (!step) return { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] };
  const { namespace, name, input } = step;
  return typeof input === "string"
    ? { type: "custom_tool_call", call_id: id, namespace, name, input }
    : { type: "function_call", call_id: id, namespace, name, arguments: JSON.stringify(input) };
}

function responseEvents(step, id) {
  return [
    { type: "response.created", response: { id } },
    { type: "response.output_item.done", item: responseItem(step, id) },
    { type: "response.completed", response: { id } },
  ];
}

function toolNames(tools = []) {
  return tools.flatMap((tool) => (tool.tools ? toolNames(tool.tools).map((name) => `${tool.name}.${name}`) : (tool.name ?? tool.type)));
}

// Makes the calls in `steps`, one a turn. Keeps the harness's latest request as `prompt`, the
// tools that it offers as `tools`, and the text of each call's result as `results`.
export async function startModel(steps) {
  const model = { tools: [], results: [] };
  const server = createServer(async (request, response) => {
    const path = new URL(request.url, "http://localhost").pathname;
    const events = { "/v1/messages": messageEvents, "/v1/responses": responseEvents }[path];
    if (!events || request.method !== "POST") return response.writeHead(404).end();
    const body = await json(request);
    const items = body.input ?? body.messages.flatMap((message) => message.content);
    const tools = toolNames([...(body.tools ?? []), ...items.flatMap((item) => item.tools ?? [])]);
    // A request without tools is an aside, such as for a title.
    if (tools.length > 0) {
      model.prompt = JSON.stringify(body);
      model.tools = tools;
      model.results = items
        .filter((item) => /^tool_result$|_call_output$/.test(item.type))
        .map((item) => JSON.stringify(item.output ?? item.content));
    }
    const turn = model.results.length;
    response.writeHead(200, { "Content-Type": "text/event-stream" });
    for (const event of events(tools.length > 0 && steps[turn], `call_${turn}`))
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    response.end();
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  model.url = `http://127.0.0.1:${server.address().port}`;
  return model;
}
