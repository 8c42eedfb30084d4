import { type Api, routes, routesWithoutMethod } from "./api.js";
import { errorFrom, SandbarError } from "./errors.js";
import { Retry, StallError } from "./retry.js";
import type * as schema from "./schema.js";
import { collect, fetchTransport, toBlob } from "./transport.js";
import type { Body, Bytes, CallOptions, Reply, Request, Route, Transport } from "./transport.js";

const SLOWEST_UPLOAD_BYTES_PER_MS = 32;

export interface ClientOptions {
  /** `http://HOST:PORT` or `https://…`. In a browser, the page's origin by default. */
  url?: string;
  token?: string;
  /** For an operator, the tenant to work in. */
  tenant?: string;
  /** How long to keep trying a server that has gone away; 300 by default. */
  reconnect_s?: number;
  /** A connection that is silent for this long is replaced; 20 by default. */
  stall_s?: number;
  transport?: Transport;
}

export function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function parseJson(bytes: Bytes): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    return undefined;
  }
}

function escaped(text: string): string {
  try {
    return encodeURIComponent(text);
  } catch {
    throw errorFrom({ code: "invalid_request", message: `${JSON.stringify(text)} is not valid Unicode` });
  }
}

/** What a reply that is not the expected one means. It may come from a proxy. */
export function refusal(status: number, body: unknown): SandbarError {
  const { error } = (body ?? {}) as { error?: schema.Error };
  if (typeof error?.code === "string") return errorFrom(error);
  const code = [502, 503, 504].includes(status) ? "unavailable" : "bad_reply";
  return errorFrom({ code, message: `the reply (HTTP ${status}) is not from a Sandbar server; check the URL` });
}

/** Turns operations into requests, and repeats those until they are answered. */
export class Connection {
  readonly url: string;
  readonly stallMs: number;
  readonly reconnectMs: number;
  hasAnswered = false;
  /** Since the last answer. */
  hasGivenUp = false;
  private readonly transport: Transport;
  private readonly headers: Record<string, string> = {};

  constructor(options: ClientOptions) {
    this.url = (options.url ?? (globalThis.location as Location | undefined)?.origin ?? "").replace(/\/+$/, "");
    if (!options.transport && !/^https?:\/\/[^/]/.test(this.url))
      throw errorFrom({
        code: "invalid_request",
        message: `the URL must start with http:// or https://, not "${this.url}"`,
      });
    this.transport = options.transport ?? fetchTransport(this.url);
    this.stallMs = 1000 * (options.stall_s ?? 20);
    this.reconnectMs = 1000 * (options.reconnect_s ?? 300);
    if (!(this.stallMs > 0 && this.reconnectMs >= 0))
      throw errorFrom({ code: "invalid_request", message: "stall_s and reconnect_s (SANDBAR_RECONNECT) take seconds" });
    if (options.token) this.headers.authorization = `Bearer ${options.token.trim()}`;
    if (options.tenant) this.headers["sandbar-tenant"] = options.tenant;
  }

  /** With a `uid`, its calls reach that very sandbox or none. */
  api(uid?: string): Api {
    const names = (Object.keys(routes) as (keyof Api)[]).filter((name) => !routesWithoutMethod.includes(name));
    const method = (name: keyof Api) => (args?: object, options?: CallOptions) =>
      this.call(name, { ...args, uid }, options?.signal);
    return Object.fromEntries(names.map((name) => [name, method(name)])) as unknown as Api;
  }

  /** A change gets its Idempotency-Key here, so sending the result again is safe. */
  request(operation: keyof typeof routes, args: object): Request {
    const route: Route = routes[operation];
    const rest = new Map<string, unknown>(Object.entries(args).filter(([, value]) => value !== undefined));
    const take = (name: string) => {
      const value = String(rest.get(name));
      rest.delete(name);
      return value;
    };
    const headers = { ...this.headers };
    // Input with a writer and an offset needs no key.
    if (route.method !== "GET" && !(rest.has("writer") && rest.has("offset"))) headers["idempotency-key"] = randomId();
    const path = route.path.replace(/{(\w+)}/g, (_, name: string) => {
      if (name === "rest") return take(name);
      const value = rest.has(name) ? take(name) : "";
      // A URL would lose these, and so lead to another route.
      if (/^\.{0,2}$/.test(value)) throw errorFrom({ code: "invalid_request", message: `"${value}" is no ${name}` });
      return escaped(value);
    });
    const query = (route.query ?? [])
      .filter((name) => rest.has(name))
      .map((name) => `${name}=${escaped(take(name))}`);
    for (const [name, header] of Object.entries({ ...route.headers, uid: "sandbar-uid" }))
      if (rest.has(name)) headers[header] = take(name);
    let body;
    if (route.sends) {
      headers["content-type"] = route.sends;
      body = toBlob((rest.get("body") as Body | undefined) ?? JSON.stringify(Object.fromEntries(rest)));
      if (!rest.delete("body")) rest.clear();
    }
    if (rest.size > 0)
      throw errorFrom({ code: "invalid_request", message: `${operation} takes no ${[...rest.keys()].join(", ")}` });
    return { method: route.method, target: query.length > 0 ? `${path}?${query.join("&")}` : path, headers, body };
  }

  /** One try. The caller must iterate the body, which it may leave early. */
  async send(request: Request, { signal, stallMs }: Retry): Promise<Reply> {
    signal?.throwIfAborted();
    if (Object.values(request.headers).some((value) => /[^\x20-\x7e]/.test(value)))
      throw errorFrom({
        code: "invalid_request",
        message: "a token, a tenant or another header must be printable ASCII",
      });
    const exchange = new AbortController();
    const abort = () => exchange.abort(signal?.reason);
    signal?.addEventListener("abort", abort);
    let timer: ReturnType<typeof setTimeout> | undefined;
    const expect = (bytes = 0) => {
      clearTimeout(timer);
      const stall = () =>
        exchange.abort(new StallError({ code: "unavailable", message: `${this.url} does not answer` }));
      if (!exchange.signal.aborted) timer = setTimeout(stall, stallMs + bytes / SLOWEST_UPLOAD_BYTES_PER_MS);
    };
    const finish = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
      exchange.abort();
    };
    const explain = (error: unknown): unknown => {
      if (exchange.signal.aborted) return exchange.signal.reason;
      if (error instanceof SandbarError) return error;
      return errorFrom(
        { code: "unavailable", message: `cannot reach ${this.url}: ${(error as Error).message}` },
        error,
      );
    };
    // The time that the reader takes is no stall.
    async function* watch(body: AsyncIterable<Bytes>) {
      try {
        expect();
        for await (const chunk of body) {
          clearTimeout(timer);
          yield chunk;
          expect();
        }
      } catch (error) {
        throw explain(error);
      } finally {
        finish();
      }
    }
    try {
      expect();
      const reply = await this.transport(request, exchange.signal, expect);
      this.hasAnswered = true;
      this.hasGivenUp = false;
      return { ...reply, body: watch(reply.body) };
    } catch (error) {
      const explained = explain(error);
      finish();
      throw explained;
    }
  }

  /** The same, but a refusal is thrown. */
  async open(request: Request, retry: Retry): Promise<Reply> {
    const reply = await this.send(request, retry);
    if (reply.status < 300 || reply.status === 304) return reply;
    throw refusal(reply.status, parseJson(await collect(reply.body)));
  }

  /** Gives what `read` makes of the reply. After a break, `next` says how to ask for the rest. */
  async *stream<T>(
    next: () => Request,
    read: (reply: Reply) => AsyncIterable<T>,
    signal?: AbortSignal,
  ): AsyncGenerator<T> {
    for (const retry = new Retry(this, signal); ;) {
      try {
        const reply = await this.open(next(), retry);
        const opened = performance.now();
        try {
          for await (const item of read(reply)) {
            // An abort ends the exchange, but not what has arrived already.
            signal?.throwIfAborted();
            retry.progressed();
            yield item;
          }
          signal?.throwIfAborted();
          return;
        } finally {
          // A quiet stream that lasted was no failure.
          if (performance.now() - opened > this.stallMs) retry.progressed();
        }
      } catch (error) {
        await retry.after(error);
      }
    }
  }

  async isHealthy(signal?: AbortSignal): Promise<boolean> {
    try {
      await collect((await this.open(this.request("health", {}), new Retry(this, signal))).body);
      return true;
    } catch {
      return false;
    }
  }

  private async call(operation: keyof Api, args: object, signal?: AbortSignal): Promise<unknown> {
    const route: Route = routes[operation];
    const request = this.request(operation, args);
    for (const retry = new Retry(this, signal, operation === "deleteSandbox"); ;) {
      try {
        const { status, body } = await this.open(request, retry);
        const bytes = await collect(body);
        if (!route.gives_json) return status === 204 ? undefined : bytes;
        const result = parseJson(bytes);
        if (result === undefined) throw refusal(status, result);
        return result;
      } catch (error) {
        await retry.after(error);
      }
    }
  }
}

/** The items of every page. */
export async function* paginate<T>(
  page: (cursor?: string) => Promise<{ items: T[]; next_cursor: string | null }>,
): AsyncGenerator<T> {
  let cursor: string | undefined;
  do {
    const { items, next_cursor } = await page(cursor);
    yield* items;
    // The audit trail has no last page, but gives the same cursor again.
    cursor = next_cursor === null || next_cursor === cursor ? undefined : next_cursor;
  } while (cursor !== undefined);
}
