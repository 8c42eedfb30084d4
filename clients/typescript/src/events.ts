import { errorFrom } from "./errors.js";
import type * as schema from "./schema.js";
import type { Bytes } from "./transport.js";

export interface ServerEvent {
  type: string;
  data: unknown;
}

/** Server-sent events as Sandbar writes them, with JSON on one line. It throws an `error` event,
 * and stops at an `end`. Any other end is a broken connection. */
export async function* readEvents(body: AsyncIterable<Bytes>): AsyncGenerator<ServerEvent> {
  const decoder = new TextDecoder();
  let unfinished = "";
  let type = "message";
  for await (const chunk of body) {
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("event: ")) type = line.slice("event: ".length);
      if (!line.startsWith("data: ")) continue;
      const data: unknown = JSON.parse(line.slice("data: ".length));
      if (type === "error") throw errorFrom(data as schema.Error);
      if (type === "end") return;
      yield { type, data };
    }
  }
  throw errorFrom({ code: "unavailable", message: "the server's answer ended early" });
}
