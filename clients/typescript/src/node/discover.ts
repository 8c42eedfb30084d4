/** Finds the server, and reaches it in the ways that fetch cannot: a Unix socket, or a private CA. */
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { connect } from "node:net";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { TLSSocket } from "node:tls";
import type { ClientOptions } from "../connection.js";
import { errorFrom } from "../errors.js";
import { chunksOf, type Transport } from "../transport.js";

const PIECE_BYTES = 64 * 1024;
const SOCKET_PATH_BYTES_MAX = process.platform === "linux" ? 107 : 103;

export interface NodeOptions extends ClientOptions {
  /** A PEM file of the certificates to trust in place of Node's. */
  ca?: string;
  /** Without a URL, the local server's state directory. */
  state?: string;
}

async function upload(
  body: Blob | undefined,
  request: http.ClientRequest,
  signal: AbortSignal,
  sending: (bytes: number) => void,
) {
  for await (const chunk of chunksOf(body?.stream() ?? null))
    for (let at = 0; at < chunk.length; at += PIECE_BYTES) {
      if (request.destroyed) return;
      const piece = chunk.subarray(at, at + PIECE_BYTES);
      sending(piece.length);
      if (!request.write(piece)) await once(request, "drain", { signal }).catch(() => undefined);
    }
  request.end();
}

/** For a path that does not fit a socket's address: it goes through a descriptor of its directory. */
function connectByDirectory(path: string): http.Agent["createConnection"] {
  return (_, done) => {
    try {
      if (process.platform !== "linux")
        throw errorFrom({
          code: "invalid_request",
          message: `${path} is too long for a Unix socket; use a shorter state directory, or set SANDBAR_URL`,
        });
      const directory = openSync(dirname(path), "r");
      return connect(`/proc/self/fd/${directory}/socket`).once("close", () => closeSync(directory));
    } catch (error) {
      done?.(error as Error, undefined as never);
    }
  };
}

function transport(client: typeof http | typeof https, server: https.RequestOptions, prefix = ""): Transport {
  const agent = new client.Agent({ keepAlive: true });
  if (server.socketPath && Buffer.byteLength(server.socketPath) > SOCKET_PATH_BYTES_MAX)
    agent.createConnection = connectByDirectory(server.socketPath);
  return ({ method, target, headers, body }, signal, sending) =>
    new Promise((resolve, reject) => {
      const length = body && { "content-length": body.size };
      const request = client.request({
        ...server,
        agent,
        method,
        path: prefix + target,
        headers: { ...headers, ...length },
      });
      // Once an exchange is complete this does nothing, and its connection is kept.
      signal.addEventListener("abort", () => request.destroy());
      request.on("error", (error: NodeJS.ErrnoException) => {
        if ((request.socket as TLSSocket | null)?.authorizationError)
          reject(
            errorFrom(
              { code: "untrusted", message: `${error.message}; SANDBAR_CA names the certificates to trust` },
              error,
            ),
          );
        else if (server.socketPath && (error.syscall === "connect" || error.syscall === "open"))
          reject(new Error(`${error.code}; start a server with \`sandbar ls\`, or set SANDBAR_URL`));
        else reject(error);
      });
      request.on("response", (response) => {
        const headers = new Headers();
        for (const [name, values = []] of Object.entries(response.headersDistinct))
          for (const value of values) headers.append(name, value);
        resolve({ status: response.statusCode ?? 0, headers, body: response });
      });
      upload(body, request, signal, sending).catch((error: Error) =>
        reject(
          errorFrom({ code: "invalid_request", message: `cannot read what is to be sent: ${error.message}` }, error),
        ),
      );
    });
}

export function discover(given: NodeOptions): ClientOptions {
  const { env } = process;
  const options = {
    ...given,
    token: given.token ?? env.SANDBAR_TOKEN,
    tenant: given.tenant ?? env.SANDBAR_TENANT,
    reconnect_s: given.reconnect_s ?? (env.SANDBAR_RECONNECT ? Number(env.SANDBAR_RECONNECT) : undefined),
  };
  const url = given.url ?? (given.state ? undefined : env.SANDBAR_URL);
  if (!url) {
    const home = env.XDG_STATE_HOME || join(homedir(), ".local/state");
    const socketPath = join(given.state || env.SANDBAR_STATE || join(home, "sandbar"), "socket");
    return { ...options, url: socketPath, transport: given.transport ?? transport(http, { socketPath }) };
  }
  if (!/^https?:\/\//.test(url) || !URL.canParse(url))
    throw errorFrom({
      code: "invalid_request",
      message: `the URL must be http://HOST:PORT or https://HOST:PORT, not "${url}"`,
    });
  const { protocol, hostname, port, pathname } = new URL(url);
  const caFile = protocol === "https:" && (given.ca ?? env.SANDBAR_CA);
  const server = { host: hostname.replace(/^\[|\]$/g, ""), port, ca: caFile ? readFileSync(caFile) : undefined };
  const client = protocol === "https:" ? https : http;
  return { ...options, url, transport: given.transport ?? transport(client, server, pathname.replace(/\/+$/, "")) };
}
