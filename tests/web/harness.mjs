// One server and one Chromium, for the programs in the directory that argv[2] names.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { chromium } from "playwright-core";

const PATIENCE_MS = 30_000;
const programs = resolve(process.argv[2] ?? "build/test");
export const home = mkdtempSync(join(tmpdir(), "sandbar-web."));
const state = join(home, "state");
const env = { PATH: process.env.PATH, HOME: home, TMPDIR: home, SANDBAR_STATE: state };
let server, browser;
export let url, token;

export async function until(condition) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const result = await condition();
    if (result) return result;
    assert(Date.now() < deadline, `never true: ${condition}`);
    await sleep(50);
  }
}

export async function startServer() {
  rmSync(join(state, "url"), { force: true });
  const flags = ["--state", state, "--listen", url ? new URL(url).host : "127.0.0.1:0", "--log-level", "error", "--log-bytes", "96M"];
  server = spawn(join(programs, "sandbard"), flags, { env, stdio: ["ignore", "ignore", "inherit"] });
  await until(() => existsSync(join(state, "url")));
  url = readFileSync(join(state, "url"), "utf8").trim();
  token = readFileSync(join(state, "token"), "utf8").trim();
}

export async function killServer() {
  server.kill("SIGKILL");
  await once(server, "exit");
}

export async function sandbar(args, variables = {}) {
  return (await promisify(execFile)(join(programs, "sandbar"), args, { env: { ...env, ...variables }, cwd: home })).stdout.trim();
}

export async function start() {
  const places = process.env.PATH.split(delimiter).flatMap((directory) => ["chromium", "chromium-browser"].map((name) => join(directory, name)));
  const executablePath = places.find(existsSync);
  assert(executablePath, "there is no chromium in PATH; scripts/deps --tests installs it");
  await startServer();
  browser = await chromium.launch({
    executablePath,
    env,
    chromiumSandbox: process.getuid() !== 0,
    args: ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
  });
}

export async function stop() {
  await browser?.close();
  if (server) await sandbar(["down"]);
  rmSync(home, { recursive: true, force: true });
}

/** A `body` that is an object goes as JSON. Gives JSON, or else bytes. */
export async function api(method, path, body) {
  const reply = await fetch(`${url}/v1/${path}`, {
    method,
    headers: { authorization: `Bearer ${token}`, connection: "close" },
    body: body?.constructor === Object ? JSON.stringify(body) : body,
  });
  const bytes = Buffer.from(await reply.arrayBuffer());
  assert(reply.ok, `${method} ${path}: ${bytes}`);
  return reply.headers.get("content-type")?.startsWith("application/json") ? JSON.parse(bytes) : bytes;
}

export const create = (id, settings) => api("POST", "sandboxes", { id, ...settings });
export const run = (sandbox, command, options) => api("POST", `sandboxes/${sandbox}/processes`, { command, wait_ms: 60_000, ...options });

/** A tab of its own. Its `complaints` are script errors, breaches of the policy, and requests to other hosts. */
export async function newPage(options) {
  const page = await browser.newPage({ viewport: { width: 1200, height: 720 }, locale: "en-GB", ...options });
  page.setDefaultTimeout(PATIENCE_MS);
  page.complaints = [];
  page.on("pageerror", (error) => page.complaints.push(error.stack));
  page.on("console", (message) => /Content.Security.Policy|Trusted/i.test(message.text()) && page.complaints.push(message.text()));
  page.on("request", (request) => request.url().replace(/^blob:/, "").startsWith(`${url}/`) || page.complaints.push(request.url()));
  return page;
}

/** Logs in as `sandbar ui` does, and goes to `#/PLACE`. */
export async function open(place, { variables, ...options } = {}) {
  const page = await newPage(options);
  await page.goto((await sandbar(["ui", "--print"], variables)).replace("#/", `#/${place}`));
  return page;
}

export async function close(page) {
  await page.context().close();
  assert.deepEqual(page.complaints, []);
}
