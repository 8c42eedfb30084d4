import type { Api } from "./api.js";
import { type Connection, paginate } from "./connection.js";
import { readEvents } from "./events.js";
import type * as schema from "./schema.js";
import { type Body, type Bytes, type CallOptions, collect, type Reply } from "./transport.js";

/** An operation's arguments, without those that a method fills in. */
export type Options<Name extends keyof Api, Given extends string = never> = Omit<
  NonNullable<Parameters<Api[Name]>[0]>,
  "sandbox" | "cursor" | Given
>;

/** After `ready`, which also follows each reconnection, and after `overflow`, list again. */
export type FileEvent =
  { type: "ready" | "overflow" } | { type: "created" | "modified" | "deleted"; path: string; directory: boolean };

/** A sandbox's files. Relative paths start at /workspace. */
export class Files {
  private readonly api: Api;

  /** @internal */
  constructor(
    private readonly connection: Connection,
    private readonly sandbox: string,
    private readonly uid: string,
  ) {
    this.api = connection.api(uid);
  }

  /** Continues after a break. If the file has changed by then, that is a PreconditionFailedError. */
  stream(path: string, { signal }: CallOptions = {}): AsyncGenerator<Bytes> {
    const args = { sandbox: this.sandbox, uid: this.uid, path, offset: 0, if_match: undefined as string | undefined };
    async function* read(reply: Reply) {
      for await (const chunk of reply.body) {
        args.if_match = reply.headers.get("etag") ?? undefined;
        args.offset += chunk.length;
        yield chunk;
      }
    }
    return this.connection.stream(() => this.connection.request("readFile", args), read, signal);
  }

  read(path: string, options?: CallOptions): Promise<Bytes> {
    return collect(this.stream(path, options));
  }

  /** As with `fetch`, a byte order mark is left out. */
  async readText(path: string, options?: CallOptions): Promise<string> {
    return new TextDecoder().decode(await this.read(path, options));
  }

  /** Replaces the file in one step, and makes missing directories. */
  write(
    path: string,
    body: Body,
    { signal, ...options }: Options<"writeFile", "path" | "body"> & CallOptions = {},
  ): Promise<schema.WrittenFile> {
    return this.api.writeFile({ ...options, sandbox: this.sandbox, path, body }, { signal });
  }

  edit(
    path: string,
    old_string: string,
    new_string: string,
    options?: Options<"editFile", "path" | "old_string" | "new_string">,
  ): Promise<schema.EditResult> {
    return this.api.editFile({ ...options, sandbox: this.sandbox, path, old_string, new_string });
  }

  delete(path: string, options?: Options<"deleteFile", "path">): Promise<void> {
    return this.api.deleteFile({ ...options, sandbox: this.sandbox, path });
  }

  stat(path: string, options?: Options<"statFile", "path">): Promise<schema.FileInfo> {
    return this.api.statFile({ ...options, sandbox: this.sandbox, path });
  }

  list(path = ".", options?: Options<"listFiles", "path">): AsyncGenerator<schema.FileInfo> {
    return paginate((cursor) => this.api.listFiles({ ...options, sandbox: this.sandbox, path, cursor }));
  }

  mkdir(path: string, options?: Options<"makeDirectory", "path">): Promise<schema.FileInfo> {
    return this.api.makeDirectory({ ...options, sandbox: this.sandbox, path });
  }

  move(from: string, to: string, options?: Options<"moveFile", "from" | "to">): Promise<schema.FileInfo> {
    return this.api.moveFile({ ...options, sandbox: this.sandbox, from, to });
  }

  glob(pattern: string, options?: Options<"globFiles", "pattern">): Promise<schema.GlobResult> {
    return this.api.globFiles({ ...options, sandbox: this.sandbox, pattern });
  }

  grep(pattern: string, options?: Options<"grepFiles", "pattern">): Promise<schema.GrepResult> {
    return this.api.grepFiles({ ...options, sandbox: this.sandbox, pattern });
  }

  /** A directory's content as tar. */
  pack(path: string, options?: Options<"readArchive", "path">): Promise<Bytes> {
    return this.api.readArchive({ ...options, sandbox: this.sandbox, path });
  }

  unpack(path: string, tar: Bytes | Blob): Promise<schema.ArchiveResult> {
    return this.api.writeArchive({ sandbox: this.sandbox, path, body: tar });
  }

  watch(
    path = ".",
    { signal, ...options }: { recursive?: boolean; skip_ignored?: boolean } & CallOptions = {},
  ): AsyncGenerator<FileEvent> {
    const request = this.connection.request("watchFiles", { ...options, sandbox: this.sandbox, uid: this.uid, path });
    async function* read(reply: Reply) {
      for await (const { type, data } of readEvents(reply.body)) yield { ...(data as object), type } as FileEvent;
    }
    return this.connection.stream(() => request, read, signal);
  }
}
