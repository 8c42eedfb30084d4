/** One HTTP exchange, with no retry. */

export type Bytes = Uint8Array;
/** A Blob is streamed, and read again for a retry. Node's `fs.openAsBlob` makes one of a file. */
export type Body = string | Bytes | Blob;

export interface CallOptions {
  /** Ends the call or the wait, never the process. */
  signal?: AbortSignal;
}

export interface Route {
  method: string;
  path: string;
  query?: string[];
  headers?: Record<string, string>;
  sends?: string;
  gives_json?: boolean;
}

export interface Request {
  method: string;
  /** The path and the query. */
  target: string;
  headers: Record<string, string>;
  body?: Blob;
}

export interface Reply {
  status: number;
  headers: Headers;
  body: AsyncIterable<Bytes>;
}

/** It calls `sending` before it hands so many bytes to the network. `signal` ends the exchange. */
export type Transport = (request: Request, signal: AbortSignal, sending: (bytes: number) => void) => Promise<Reply>;

export function toBlob(body: Body): Blob {
  return body instanceof Blob ? body : new Blob([body as BlobPart]);
}

export async function collect(chunks: AsyncIterable<Bytes>): Promise<Bytes> {
  const parts = [];
  for await (const chunk of chunks) parts.push(chunk);
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

/** Not every browser can iterate a stream. */
export async function* chunksOf(stream: ReadableStream<Bytes> | null): AsyncGenerator<Bytes> {
  const reader = stream?.getReader();
  for (let next; (next = await reader?.read())?.value;) yield next.value;
}

export function fetchTransport(url: string): Transport {
  return async ({ target, ...request }, signal, sending) => {
    sending(request.body?.size ?? 0);
    const response = await fetch(url + target, { ...request, signal, cache: "no-store" });
    return { status: response.status, headers: response.headers, body: chunksOf(response.body) };
  };
}
