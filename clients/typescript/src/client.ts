import type { Api } from "./api.js";
import { type ClientOptions, Connection, paginate } from "./connection.js";
import { errorFrom } from "./errors.js";
import type { Options } from "./files.js";
import { Process } from "./process.js";
import { Sandbox } from "./sandbox.js";
import type * as schema from "./schema.js";

const LEASE_S = 300;

export class Sandbar {
  /** Every plain operation of the server, with the same safe retries. */
  readonly api: Api;
  private readonly connection: Connection;

  constructor(options: ClientOptions = {}) {
    this.connection = new Connection(options);
    this.api = this.connection.api();
  }

  /** A sandbox that stays. The same `id` with the same settings gives the existing one. */
  async create(settings?: schema.SandboxRequest): Promise<Sandbox> {
    return new Sandbox(this.connection, await this.api.createSandbox(settings));
  }

  /** A sandbox for `await using`. If this program dies, it expires within `ttl_s` (300). */
  async temporary(settings?: schema.SandboxRequest): Promise<Sandbox> {
    const ttl_s = settings?.ttl_s ?? LEASE_S;
    const sandbox = await this.create({ ...settings, ttl_s });
    // It may have existed, with little of its time left.
    if (settings?.id && ttl_s > 0) await sandbox.update({ ttl_s });
    if (ttl_s > 0) sandbox.hold(ttl_s);
    return sandbox;
  }

  /** The same where there is no `await using`: it is deleted when `use` ends. */
  async withSandbox<T>(use: (sandbox: Sandbox) => Promise<T>, settings?: schema.SandboxRequest): Promise<T> {
    const sandbox = await this.temporary(settings);
    let result: T;
    try {
      result = await use(sandbox);
    } catch (error) {
      await sandbox.abandon();
      throw error;
    }
    await sandbox.delete();
    return result;
  }

  async get(id: string): Promise<Sandbox> {
    return new Sandbox(this.connection, await this.api.getSandbox({ sandbox: id }));
  }

  list(filter?: Options<"listSandboxes">): AsyncGenerator<schema.Sandbox> {
    return paginate((cursor) => this.api.listSandboxes({ ...filter, cursor }));
  }

  /** Reopens what `Process.handle` saved. */
  process(handle: string): Process {
    const [sandbox, uid, id, ...more] = handle.trim().split("/");
    if (!sandbox || !uid || !id || more.length > 0)
      throw errorFrom({
        code: "invalid_request",
        message: `a process's handle is SANDBOX/UID/PROCESS, not "${handle}"`,
      });
    return new Process(this.connection, sandbox, uid, id);
  }
}
