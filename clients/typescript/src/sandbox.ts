import type { Api } from "./api.js";
import { type Connection, paginate } from "./connection.js";
import { GoneError, NotFoundError } from "./errors.js";
import { Files, type Options } from "./files.js";
import { Process, type Result, resultOf, waitMs } from "./process.js";
import { Retry, SHORT_PATIENCE_MS } from "./retry.js";
import type * as schema from "./schema.js";
import { type Body, type Bytes, type CallOptions, collect, toBlob } from "./transport.js";

const RENEWALS_PER_TTL = 4;
const LONGEST_RENEWAL_MS = 3_600_000;

/** Shell text, or a program and its arguments. */
export type Command = string | string[];
export type StartOptions = Options<"startProcess", "command" | "argv" | "wait_ms"> & CallOptions;

/** One very sandbox: a later one with the same id is not found. `await using` deletes it. */
export class Sandbox {
  readonly id: string;
  readonly uid: string;
  readonly files: Files;
  private readonly api: Api;
  private readonly deleted = new AbortController();
  private lease?: { ttl_s: number; until: AbortSignal };
  private renewal?: Promise<void>;

  /** @internal */
  constructor(
    private readonly connection: Connection,
    { id, uid }: schema.Sandbox,
  ) {
    this.id = id;
    this.uid = uid;
    this.api = connection.api(uid);
    this.files = new Files(connection, id, uid);
  }

  /** Runs it once and waits. Any exit code is a result. */
  async run(command: Command, options: StartOptions = {}): Promise<Result> {
    const started = await this.begin(command, options, waitMs(this.connection));
    return resultOf(started) ?? this.process(started.id).wait({ signal: options.signal });
  }

  /** With an `id`, a later program that makes the same call gets the same process. */
  async start(command: Command, options: StartOptions = {}): Promise<Process> {
    return this.process((await this.begin(command, options)).id);
  }

  process(id: string): Process {
    return new Process(this.connection, this.id, this.uid, id);
  }

  processes(options?: Options<"listProcesses">): AsyncGenerator<schema.Process> {
    return paginate((cursor) => this.api.listProcesses({ ...options, sandbox: this.id, cursor }));
  }

  info(): Promise<schema.Sandbox> {
    return this.api.getSandbox({ sandbox: this.id });
  }

  /** A `ttl_s` ends the renewals of a temporary sandbox, which would undo it. */
  async update(changes: schema.SandboxUpdate): Promise<schema.Sandbox> {
    if (changes.ttl_s !== undefined) {
      this.lease = undefined;
      await this.renewal;
    }
    return this.api.updateSandbox({ ...changes, sandbox: this.id });
  }

  /** Lets it reach these hosts too. */
  allow(...hosts: string[]): Promise<schema.Sandbox> {
    return this.api.changeEgress({ sandbox: this.id, add: { allow: hosts } });
  }

  suspend(mode?: schema.SuspendMode): Promise<schema.Sandbox> {
    return this.api.suspendSandbox({ sandbox: this.id, mode });
  }

  resume(): Promise<schema.Sandbox> {
    return this.api.resumeSandbox({ sandbox: this.id });
  }

  snapshot(id?: string): Promise<schema.Snapshot> {
    return this.api.createSnapshot({ sandbox: this.id, id });
  }

  rollback(snapshot: string): Promise<schema.Sandbox> {
    return this.api.rollbackSandbox({ sandbox: this.id, snapshot });
  }

  /** A fork has the same `ttl_s`. That of a temporary sandbox is renewed for as long as the original's. */
  async fork(id?: string): Promise<Sandbox> {
    const fork = new Sandbox(this.connection, await this.api.forkSandbox({ sandbox: this.id, id }));
    if (this.lease) fork.hold(this.lease.ttl_s, this.lease.until);
    return fork;
  }

  /** HTTP to a port inside. It is sent once, since only that program knows what is safe to repeat. */
  async http(
    port: number,
    path = "/",
    {
      method = "GET",
      headers,
      body,
      signal,
    }: { method?: string; headers?: Record<string, string>; body?: Body } & CallOptions = {},
  ): Promise<{ status: number; headers: Headers; body: Bytes }> {
    // Resolved here, so that ".." cannot lead to the API with our token.
    const { pathname, search } = new URL(`http://sandbox/${path.replace(/^\//, "")}`);
    const request = this.connection.request("visitPort", {
      sandbox: this.id,
      uid: this.uid,
      port,
      rest: pathname.slice(1) + search,
    });
    const own = [...Object.keys(request.headers), "host", "content-length", "transfer-encoding"];
    const given = Object.entries(headers ?? {}).filter(([name]) => !own.includes(name.toLowerCase()));
    const reply = await this.connection.send(
      {
        ...request,
        method,
        headers: { ...Object.fromEntries(given), ...request.headers },
        body: body === undefined ? undefined : toBlob(body),
      },
      new Retry(this.connection, signal),
    );
    return { ...reply, body: await collect(reply.body) };
  }

  /** Removes its processes, files and logs. One that is gone already is no error. */
  delete(): Promise<void> {
    return this.remove();
  }

  /** @internal Tries briefly to delete it, and hides no exception behind a failure: the time limit covers that. */
  abandon(): Promise<void> {
    return this.remove(AbortSignal.timeout(SHORT_PATIENCE_MS)).catch(() => undefined);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.delete();
  }

  /** @internal Renews the time limit until `until`, the sandbox's deletion or this program's end. */
  hold(ttl_s: number, until = this.deleted.signal): void {
    this.lease = { ttl_s, until };
    const renew = async () => {
      try {
        await this.api.updateSandbox({ sandbox: this.id, ttl_s }, { signal: until });
      } catch (error) {
        // Any other failure may pass. If it does not, the owner's next call reports the expiry.
        if (error instanceof NotFoundError || error instanceof GoneError) this.lease = undefined;
      }
      this.renewal = undefined;
    };
    const tick = () => {
      if (!this.lease || until.aborted) clearInterval(timer);
      else this.renewal ??= renew();
    };
    const timer = setInterval(tick, Math.min((1000 * ttl_s) / RENEWALS_PER_TTL, LONGEST_RENEWAL_MS));
    (timer as unknown as { unref?: () => void }).unref?.();
  }

  private async remove(signal?: AbortSignal): Promise<void> {
    this.lease = undefined;
    this.deleted.abort();
    try {
      await this.api.deleteSandbox({ sandbox: this.id }, { signal });
    } catch (error) {
      if (!(error instanceof NotFoundError)) throw error;
    }
  }

  private begin(command: Command, { signal, ...options }: StartOptions, wait_ms?: number): Promise<schema.Process> {
    const what = typeof command === "string" ? { command } : { argv: command };
    return this.api.startProcess({ ...options, ...what, sandbox: this.id, wait_ms }, { signal });
  }
}
