#!/usr/bin/env node
/** An MCP server on stdio that passes each message to a Sandbar server. */
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import { Connection } from "../connection.js";
import { discover } from "./discover.js";
import { Relay } from "./relay.js";

const USAGE = `usage: sandbar-mcp [--sandbox ID] [--session NAME]

Serves MCP on standard input and output, and repeats a call whose connection broke.
SANDBAR_URL, SANDBAR_TOKEN, SANDBAR_CA and SANDBAR_TENANT select the server.

  --sandbox ID    work in this sandbox only, creating it on first use
  --session NAME  keep shell state under this name, for the next run too`;
/** The server sends a heartbeat every 2 s. */
const STALL_S = 7;
/** Less than a harness waits. */
const RECONNECT_S = 45;
/** For the answers that are due when the input ends. Harnesses send SIGTERM after 2 s. */
const PARTING_MS = 1500;

function start(): void {
  const { values } = parseArgs({
    options: { sandbox: { type: "string" }, session: { type: "string" }, help: { type: "boolean", short: "h" } },
  });
  if (values.help) return console.log(USAGE);
  const options = discover({ stall_s: STALL_S });
  const connection = new Connection({ ...options, reconnect_s: options.reconnect_s ?? RECONNECT_S });
  const relay = new Relay(connection, values, (message) => process.stdout.write(`${JSON.stringify(message)}\n`));
  process.stdout.on("error", () => process.exit(1));
  createInterface({ input: process.stdin })
    .on("line", (line) => relay.take(line))
    .on("close", () => setTimeout(() => relay.stop(), PARTING_MS).unref());
}

try {
  start();
} catch (error) {
  console.error(`sandbar-mcp: ${(error as Error).message}; see --help`);
  process.exitCode = 2;
}
