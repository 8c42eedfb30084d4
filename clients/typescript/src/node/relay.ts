import { type Connection, parseJson, randomId, refusal } from "../connection.js";
import { UnavailableError } from "../errors.js";
import { readEvents } from "../events.js";
import { Retry } from "../retry.js";
import { collect, type Request } from "../transport.js";

const PARSE_ERROR = -32700;
const INVALID_REQUEST = -32600;
const INTERNAL_ERROR = -32603;
/** Each has a connection. */
const UNDER_WAY_MAX = 1024;
const REASSURANCE_MS = 5000;
const IN_DOUBT =
  "\nThis call may or may not have been carried out, and commands keep running. " +
  "When the server is back, check with list_processes or read_file before repeating a change.";

interface Message {
  jsonrpc?: string;
  id?: string | number | null;
  method?: string;
  params?: { name?: string; requestId?: unknown; progress?: number; _meta?: Record<string, string | undefined> };
  result?: { protocolVersion?: string };
}

/** A message, or a batch of them. */
type Parcel = Message | Message[];

/** Messages of revision 2026-07-28 and later name it themselves. */
function revisionOf(message: Message): string | undefined {
  return message.params?._meta?.["io.modelcontextprotocol/protocolVersion"];
}

function errorReply(id: Message["id"], code: number, message: string): object {
  return { jsonrpc: "2.0", id, error: { code, message } };
}

/** A model sees a tool's error, but not the protocol's. */
function failureReply(request: Message, text: string): object {
  if (request.method !== "tools/call") return errorReply(request.id, INTERNAL_ERROR, text);
  const result = { content: [{ type: "text", text: `Error: ${text}` }], isError: true };
  return {
    jsonrpc: "2.0",
    id: request.id,
    result: revisionOf(request) ? { ...result, resultType: "complete" } : result,
  };
}

/** Delivers each request until it is answered. Its Idempotency-Key makes that once. */
export class Relay {
  private readonly client = randomId();
  private readonly underWay = new Map<Parcel, AbortController>();
  private revision?: string;

  constructor(
    private readonly connection: Connection,
    private readonly scope: { sandbox?: string; session?: string },
    private readonly say: (message: object) => void,
  ) {}

  take(line: string): void {
    if (line.trim() === "") return;
    const parcel = parseJson(Buffer.from(line)) as Parcel | null | undefined;
    if (parcel === undefined) return this.say(errorReply(null, PARSE_ERROR, "the line is not JSON"));
    if (![parcel].flat().every((message) => typeof message === "object" && message !== null))
      return this.say(errorReply(null, INVALID_REQUEST, "a message must be an object"));
    const message = parcel as Message;
    if (message.method === "notifications/cancelled") this.cancel(message);
    else if (message.method !== undefined && message.id === undefined) return;
    // It asks whether we are alive, which we are even while the server is away.
    else if (message.method === "ping" && !revisionOf(message))
      this.say({ jsonrpc: "2.0", id: message.id, result: {} });
    else void this.deliver(message);
  }

  stop(): void {
    for (const delivery of this.underWay.values()) delivery.abort();
  }

  /** Hanging up cancels a lone request. For one of a batch, the server must be told. */
  private cancel(notice: Message): void {
    const isMeant = (message: Message) => message.id !== undefined && message.id === notice.params?.requestId;
    const parcel = [...this.underWay.keys()].find((each) => [each].flat().some(isMeant));
    if (Array.isArray(parcel)) void this.deliver(notice);
    else if (parcel) this.underWay.get(parcel)?.abort();
  }

  private request(message: Message): Request {
    const { sandbox, session = `mcp-${this.client.slice(0, 12)}` } = this.scope;
    const request = this.connection.request(sandbox === undefined ? "mcp" : "sandboxMcp", {
      sandbox,
      body: JSON.stringify(message),
    });
    const revision = revisionOf(message);
    const headers = {
      accept: "application/json, text/event-stream",
      "mcp-session-id": this.client,
      "sandbar-session": session,
      "sandbar-create": "true",
      "mcp-protocol-version": revision ?? this.revision,
      "mcp-method": revision && message.method,
      "mcp-name": revision && message.params?.name,
    };
    for (const [name, value] of Object.entries(headers)) if (typeof value === "string") request.headers[name] = value;
    return request;
  }

  private async deliver(parcel: Message): Promise<void> {
    const delivery = new AbortController();
    // Progress must rise, though each try counts from the start. It keeps a harness from giving up.
    let progress = 0;
    let isAway = false;
    const report = (params: object) =>
      this.say({ jsonrpc: "2.0", method: "notifications/progress", params: { ...params, progress: ++progress } });
    const progressToken = parcel.params?._meta?.progressToken;
    const reassurance = setInterval(() => {
      if (isAway && progressToken !== undefined) report({ progressToken, message: "Reconnecting to the server" });
    }, REASSURANCE_MS);
    try {
      if (this.underWay.size >= UNDER_WAY_MAX) throw new Error(`${UNDER_WAY_MAX} calls are under way; wait for one`);
      this.underWay.set(parcel, delivery);
      const request = this.request(parcel);
      const began = Date.now();
      for (const retry = new Retry(this.connection, delivery.signal); ;) {
        try {
          return await this.attempt(parcel, request, retry, report, () => (isAway = false));
        } catch (error) {
          isAway = true;
          await retry.after(error);
          request.headers["Sandbar-Waited-Ms"] = String(Math.max(Date.now() - began, 1));
        }
      }
    } catch (error) {
      if (!delivery.signal.aborted) this.giveUp(parcel, error as Error);
    } finally {
      clearInterval(reassurance);
      this.underWay.delete(parcel);
    }
  }

  private async attempt(
    parcel: Message,
    request: Request,
    retry: Retry,
    report: (params: object) => void,
    onStream: () => void,
  ) {
    const { status, headers, body } = await this.connection.send(request, retry);
    if (!headers.get("content-type")?.startsWith("text/event-stream")) {
      const reply = parseJson(await collect(body)) as Parcel | undefined;
      if (status === 202) return;
      if (![reply].flat()[0]?.jsonrpc) throw refusal(status, reply);
      return this.answer(parcel, reply as Message);
    }
    retry.progressed();
    onStream();
    for await (const { data } of readEvents(body)) {
      const message = data as Message;
      if (message.method === undefined) return this.answer(parcel, message);
      if (message.method === "notifications/progress") report(message.params ?? {});
      else this.say(message);
      // Nothing ever follows, since the tools never change.
      if (message.method === "notifications/subscriptions/acknowledged") return;
    }
  }

  private answer(request: Message, reply: Message): void {
    // The server cannot name a request whose body it refused to read.
    if (reply.id === null) reply.id = request.id ?? null;
    if (request.method === "initialize") this.revision = reply.result?.protocolVersion;
    this.say(reply);
  }

  private giveUp(parcel: Parcel, error: Error): void {
    const isInDoubt = error instanceof UnavailableError;
    const replies = [parcel]
      .flat()
      .filter((request) => request.id !== undefined)
      .map((request) =>
        failureReply(request, error.message + (isInDoubt && request.method === "tools/call" ? IN_DOUBT : "")),
      );
    if (replies[0]) this.say(Array.isArray(parcel) ? replies : replies[0]);
  }
}
