import type { Api } from "./api.js";
import { type Connection, randomId } from "./connection.js";
import { bytesOf, Decoder } from "./decoder.js";
import { errorFrom, ProcessLostError } from "./errors.js";
import { readEvents } from "./events.js";
import type * as schema from "./schema.js";
import { type Body, type Bytes, type CallOptions, type Reply, toBlob } from "./transport.js";

const INPUT_PIECE_BYTES = 256 * 1024;

/** A process that has exited. Past 1 MiB, `stdout` and `stderr` are each a head and a tail. */
export type Result = schema.Process & { exit_code: number; stdout: string; stderr: string; truncated: boolean };

export interface Chunk {
  stream: "stdout" | "stderr";
  /** Of its first byte. Continue at `offset + data.length`. */
  offset: number;
  data: Bytes;
  /** `data` as UTF-8. A character that is split comes with its last byte. If the output ends inside one, a last
   * chunk with no `data` has the replacement. */
  text: string;
}

export interface OutputOptions extends CallOptions {
  /** A negative one counts from the end. */
  offset?: number;
  /** One stream only. Offsets then count in it. */
  stream?: "stdout" | "stderr";
  /** Until the exit (the default), until background children have finished writing too, or only what is there. */
  follow?: "exit" | "close" | false;
  /** Hears of bytes that retention has dropped. Without it, they are a GoneError. */
  onGap?: (gap: schema.Gap) => void;
}

export class Process {
  private readonly api: Api;
  private readonly where: { sandbox: string; process: string };
  private input = { writer: randomId(), offset: 0 };
  private lastWrite = Promise.resolve();

  /** @internal */
  constructor(
    private readonly connection: Connection,
    sandbox: string,
    private readonly uid: string,
    readonly id: string,
  ) {
    this.api = connection.api(uid);
    this.where = { sandbox, process: id };
  }

  /** Text that `Sandbar.process` reopens, in any program and in either SDK. It holds no token. */
  get handle(): string {
    return `${this.where.sandbox}/${this.uid}/${this.id}`;
  }

  info(): Promise<schema.Process> {
    return this.api.getProcess(this.where);
  }

  /** Any exit code is a result. Throws ProcessLostError if there is none. */
  async wait(options?: CallOptions): Promise<Result> {
    for (;;) {
      const result = resultOf(await this.api.getProcess({ ...this.where, wait_ms: waitMs(this.connection) }, options));
      if (result) return result;
    }
  }

  /** Every byte once and in order, whatever happens to the connection or the server. */
  async *output({ offset = 0, stream, follow = "exit", onGap, signal }: OutputOptions = {}): AsyncGenerator<Chunk> {
    const newDecoders = () => ({ stdout: new Decoder(), stderr: new Decoder() });
    let decoders = newDecoders();
    const next = () => {
      const request = this.connection.request("readOutput", {
        ...this.where,
        uid: this.uid,
        offset,
        stream,
        follow: follow || undefined,
      });
      request.headers.accept = "text/event-stream";
      return request;
    };
    async function* read(reply: Reply): AsyncGenerator<Chunk> {
      if (offset < 0) offset = Number(reply.headers.get("sandbar-offset"));
      for await (const event of readEvents(reply.body)) {
        if (event.type === "gap") {
          const gap = event.data as schema.Gap;
          offset = gap.to;
          if (!onGap)
            throw errorFrom({ code: "gone", message: `retention has dropped bytes ${gap.from} to ${gap.to}`, offset });
          decoders = newDecoders();
          onGap(gap);
        } else if (event.type === "output") {
          const piece = event.data as Pick<Chunk, "stream" | "offset"> & { data: string };
          const binary = atob(piece.data);
          const data = bytesOf(binary);
          offset = piece.offset + data.length;
          yield { ...piece, data, text: decoders[piece.stream].decode(binary) };
        }
      }
    }
    yield* this.connection.stream(next, read, signal);
    for (const name of ["stdout", "stderr"] as const) {
      const text = decoders[name].rest();
      if (text && (follow || endsAt(await this.api.getProcess(this.where, { signal }), stream, offset)))
        yield { stream: name, offset, data: new Uint8Array(), text };
      signal?.throwIfAborted();
    }
  }

  /** Resolves once the sandbox has it. Writes arrive once, in the order of the calls. */
  write(data: Body, { close = false, signal }: CallOptions & { close?: boolean } = {}): Promise<void> {
    const blob = toBlob(data);
    const written = turnAfter(this.lastWrite, signal).then(() => this.send(blob, close, signal));
    // One that is aborted in the queue ends before those ahead of it.
    this.lastWrite = Promise.allSettled([this.lastWrite, written]).then(() => undefined);
    return written;
  }

  closeInput(): Promise<void> {
    return this.write("", { close: true });
  }

  /** Signals it and all its descendants. */
  async kill(signal = "TERM"): Promise<void> {
    await this.api.signalProcess({ ...this.where, signal });
  }

  resize(size: schema.TerminalSize): Promise<void> {
    return this.api.resizeProcess({ ...this.where, ...size });
  }

  screen(options?: { repaint?: boolean }): Promise<schema.Screen> {
    return this.api.getScreen({ ...this.where, ...options });
  }

  /** For one `new WebSocket(url)` within 30 s. It needs no token, but a client with a `url`. */
  async attachUrl(options?: { offset?: number; writer?: string; repaint?: boolean }): Promise<string> {
    const { ticket } = await this.api.createTicket(this.where);
    const { target } = this.connection.request("attach", { ...this.where, ...options, ticket });
    return this.connection.url.replace(/^http/, "ws") + target;
  }

  private async send(blob: Blob, close: boolean, signal?: AbortSignal): Promise<void> {
    // Nobody knows how much of a failed write arrived, so later ones would count afresh.
    const { writer, offset } = this.input;
    this.input = { writer: randomId(), offset: 0 };
    for (let at = 0, isLast = false; !isLast; at += INPUT_PIECE_BYTES) {
      const body = blob.slice(at, at + INPUT_PIECE_BYTES);
      isLast = at + body.size >= blob.size;
      const piece = { writer, offset: offset + at, close: close && isLast, body };
      await this.api.writeInput({ ...this.where, ...piece }, { signal });
    }
    // On a terminal, the same writer's next close would be taken for a resend.
    if (!close) this.input = { writer, offset: offset + blob.size };
  }
}

/** Resolves after `earlier`, which never fails, or rejects as soon as `signal` aborts. */
function turnAfter(earlier: Promise<void>, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => reject(signal?.reason as Error);
    signal?.addEventListener("abort", abort);
    void earlier.then(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    });
  });
}

/** An open log counts as ended if nothing has come since the exit, as the close is recorded a little later. */
function endsAt(process: schema.Process, stream: Chunk["stream"] | undefined, offset: number): boolean {
  const length = process[`${stream ?? "output"}_bytes`];
  return offset === length && (!process.output_open || process.exit_offset === process.output_bytes);
}

/** @internal A wait that ends before it would look like a stall. */
export function waitMs(connection: Connection): number {
  return Math.ceil(connection.stallMs / 2);
}

/** @internal */
export function resultOf(process: schema.Process): Result | undefined {
  if (process.state === "lost") throw new ProcessLostError(process);
  return process.state === "exited" ? (process as Result) : undefined;
}
