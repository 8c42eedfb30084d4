import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { Sandbox, e2b, envd, issue, output, pathOf, rest, strays, test, until, url } from "./support.mjs";

const secondsLeft = async (sandbox) => ((await sandbox.getInfo()).endAt - Date.now()) / 1000;
async function assertLeft(sandbox, seconds) {
  const left = await secondsLeft(sandbox);
  assert.ok(left <= seconds && left > seconds - 30, `${left} s left, not ${seconds}`);
}
async function listed(options) {
  const ids = [];
  for (const pages = Sandbox.list(options); pages.hasNext; ) {
    ids.push(...(await pages.nextItems()).map((info) => info.sandboxId));
  }
  return ids;
}

const metadata = { job: "a b,c=d&é 100%", "the key": "1" };
const first = await Sandbox.create({ metadata, envs: { COLOUR: "red" } });

await test("the SDK reaches only the server", async () => {
  const config = new e2b.ConnectionConfig();
  assert.deepEqual([config.apiUrl, config.sandboxUrl], [url, url]);
  assert.match(first.getHost(80), /\.sandbar\.invalid$/);
  const other = net.createServer().listen(0, "127.0.0.1");
  await once(other, "listening");
  await assert.rejects(fetch(`http://127.0.0.1:${other.address().port}/`));
  assert.deepEqual(strays.splice(0), [`127.0.0.1:${other.address().port}`]);
  other.close();
});

await test("create and getInfo", async () => {
  const info = await first.getInfo();
  assert.deepEqual([info.state, info.templateId, info.name], ["running", "default", "base"]);
  assert.deepEqual(info.metadata, metadata);
  await assertLeft(first, 300);
  assert.equal(await first.isRunning(), true);
  assert.equal(await output(first, "echo $COLOUR"), "red\n");
  assert.equal((await rest("GET", pathOf(first))).labels.job, metadata.job);
  await assert.rejects(Sandbox.create("nonesuch"), /no template "nonesuch"/);
  await assert.rejects(Sandbox.create({ metadata: { n: 1 } }), /400/);
});

await test("setTimeout, and connect only prolongs", async () => {
  await first.setTimeout(100_000);
  await assertLeft(first, 100);
  await Sandbox.connect(first.sandboxId, { timeoutMs: 1000_000 });
  await assertLeft(first, 1000);
  const again = await Sandbox.connect(first.sandboxId);
  await assertLeft(first, 1000);
  assert.equal(await output(again, "echo $COLOUR"), "red\n");
  await assert.rejects(first.setTimeout(-5000), /400/);
  await assert.rejects(Sandbox.connect("nonesuch"), e2b.SandboxNotFoundError);
});

await test("pause and resume", async () => {
  const cat = await first.commands.run("cat", { background: true, stdin: true });
  assert.equal(await first.pause(), true);
  assert.equal(await first.pause(), false);
  assert.equal(await first.isRunning(), false);
  assert.equal((await first.getInfo()).state, "paused");
  await first.setTimeout(1000);
  assert.equal((await rest("GET", pathOf(first))).expires_at, null);
  await first.connect({ timeoutMs: 200_000 });
  await assertLeft(first, 200);
  assert.equal(await first.isRunning(), true);
  await cat.sendStdin("still here");
  await cat.closeStdin();
  assert.equal((await cat.wait()).stdout, "still here");
});

await test("an idle sandbox is running until it is paused", async () => {
  await rest("PATCH", pathOf(first), { idle_suspend_s: 1 });
  await until(async () => (await rest("GET", pathOf(first))).state === "suspended");
  assert.equal(await first.isRunning(), true);
  assert.equal(await first.pause({ mode: "filesystem" }), true);
  assert.equal((await first.getInfo()).state, "paused");
});

const second = await Sandbox.create({ idempotencyKey: "k", lifecycle: { onTimeout: "pause" } });
await rest("POST", "/v1/sandboxes", { id: "native" });

await test("a repeated create, and one that is not killed at its timeout", async () => {
  const again = await Sandbox.create({ idempotencyKey: "k", lifecycle: { onTimeout: "pause" } });
  assert.equal(again.sandboxId, second.sandboxId);
  await second.setTimeout(1000);
  await second.connect();
  assert.equal((await rest("GET", pathOf(second))).expires_at, null);
  assert.equal((await second.getInfo()).lifecycle.onTimeout, "pause");
});

await test("a sandbox from another API is given no timeout", async () => {
  await Sandbox.pause("native");
  const native = await Sandbox.connect("native");
  assert.equal((await rest("GET", pathOf(native))).expires_at, null);
  assert.equal(await output(native, "pwd"), "/home/user\n");
});

await test("list", async () => {
  const all = ["native", second.sandboxId, first.sandboxId];
  assert.deepEqual(await listed(), all);
  assert.deepEqual(await listed({ limit: 1 }), all);
  assert.equal((await Sandbox.list({ limit: 2 }).nextItems()).length, 2);
  assert.deepEqual(await listed({ limit: 2, order: "asc" }), [...all].reverse());
  assert.deepEqual(await listed({ query: { metadata } }), [first.sandboxId]);
  assert.deepEqual(await listed({ query: { metadata: { job: "a" } } }), []);
  assert.deepEqual(await listed({ query: { state: ["paused"] } }), [first.sandboxId]);
  assert.deepEqual(await listed({ query: { state: ["running"] } }), all.slice(0, 2));
  assert.deepEqual(await listed({ query: { template: "base" } }), all);
  assert.deepEqual(await listed({ query: { template: "other" } }), []);
  const startedAfter = (await second.getInfo()).startedAt;
  assert.deepEqual(await listed({ query: { startedAfter } }), all.slice(0, 2));
  const zoned = new Date(+startedAfter + 3600_000).toISOString().replace("Z", "000%2B01:00");
  const reply = await fetch(`${url}/v2/sandboxes?state=running&state=paused&startedAfter=${zoned}`, {
    headers: { "x-api-key": process.env.E2B_API_KEY },
  });
  assert.equal((await reply.json()).length, 2);
});

await test("the routes and defaults of earlier SDKs", async () => {
  const post = (path, body) =>
    fetch(url + path, {
      method: "POST",
      headers: { "x-api-key": process.env.E2B_API_KEY },
      body: JSON.stringify(body),
    });
  const defaults = { autoPause: false, metadata: {}, envVars: {}, secure: true, mcp: null };
  const created = await post("/sandboxes", { templateID: "base", timeout: 300, ...defaults });
  assert.equal(created.status, 201);
  const { sandboxID } = await created.json();
  const connected = await post(`/sandboxes/${sandboxID}/connect`, { timeout: 300 });
  assert.equal(connected.status, 200);
  const old = new Sandbox({ sandboxId: sandboxID, ...(await connected.json()) });
  assert.equal(await output(old, "echo old"), "old\n");
  await old.kill();
});

await test("what is not offered says so", async () => {
  const calls = {
    "template builds": () => e2b.Template.build(e2b.Template().fromBaseImage(), "mine"),
    volumes: () => e2b.Volume.create("data"),
    "volumes;": () => Sandbox.create({ volumeMounts: { "/data": "data" } }),
    "code interpreter": () => Sandbox.create("code-interpreter-v1"),
    snapshots: () => second.createSnapshot(),
    forks: () => second.fork(),
    metrics: () => second.getMetrics(),
    "network updates": () => second.updateNetwork({}),
  };
  for (const [what, call] of Object.entries(calls)) {
    await assert.rejects(call(), new RegExp(`Sandbar does not offer E2B's ${what}`));
  }
  const execute = await envd(second, "/execute", { headers: { "e2b-sandbox-port": "49999" } });
  assert.match((await execute.json()).message, /does not offer E2B's code interpreter/);
  const signed = await fetch(await second.downloadUrl("a"));
  assert.match((await signed.json()).message, /does not offer E2B's signed URLs/);
});

await test("kill and expiry", async () => {
  const running = await second.commands.run("sleep 600", { background: true });
  assert.equal(await second.kill(), true);
  assert.equal(await second.kill(), false);
  await assert.rejects(running.wait(), e2b.SandboxNotRunningError);
  assert.equal(await second.isRunning(), false);
  await assert.rejects(second.files.exists("a"), e2b.SandboxNotRunningError);
  await assert.rejects(second.commands.run("true"), e2b.SandboxNotRunningError);

  const native = await Sandbox.connect("native");
  const doomed = await native.commands.run("sleep 600", { background: true });
  await native.setTimeout(0);
  await assert.rejects(doomed.wait(), e2b.SandboxNotRunningError);
  await until(async () => !(await native.isRunning()));
  await assert.rejects(native.getInfo(), e2b.SandboxNotFoundError);
  assert.deepEqual(await listed(), [first.sandboxId]);
});

// No sandbox here connects to anything: only the rules are looked at.
await test("a template's bounds hold", async () => {
  await rest("PUT", "/v1/templates/tight", {
    backend: "bubblewrap",
    max_ttl_s: 120,
    max_timeout_ms: 500,
    egress: { allow: ["usual.invalid"] },
    max_egress: { allow: ["extra.invalid"] },
  });
  await rest("PUT", "/v1/tenants/acme", { default_template: "tight" });
  const apiKey = (await issue("user", { tenant: "acme" })).token;
  const create = (options) => Sandbox.create({ apiKey, ...options });
  const rules = async (sandbox) => (await rest("GET", pathOf(sandbox), undefined, apiKey)).egress.allow;

  const usual = await create({ allowInternetAccess: true, idempotencyKey: "k" });
  assert.equal((await create({ allowInternetAccess: true, idempotencyKey: "k" })).sandboxId, usual.sandboxId);
  assert.deepEqual(await rules(usual), ["usual.invalid"]);
  assert.deepEqual(await rules(await create({ allowInternetAccess: false })), []);
  const network = { denyOut: [e2b.ALL_TRAFFIC], allowOut: ["extra.invalid"] };
  assert.deepEqual(await rules(await create({ network })), ["extra.invalid"]);
  await assert.rejects(create({ network: { allowOut: [e2b.ALL_TRAFFIC] } }), /403/);
  await assert.rejects(create({ network: { denyOut: ["192.0.2.1"] } }), /does not offer/);

  await assertLeft(usual, 120);
  await assert.rejects(create({ timeoutMs: 121_000 }), /max_ttl_s/);
  await assert.rejects(usual.setTimeout(121_000), /max_ttl_s/);
  await usual.pause();
  await assertLeft(usual, 120);
  await usual.connect();
  await assertLeft(usual, 120);
  await assertLeft(await create({ lifecycle: { onTimeout: "pause" } }), 120);

  await assert.rejects(usual.commands.run("sleep 600"), e2b.TimeoutError);
  await usual.commands.run("sleep 600 & exit").catch((error) => assert.ok(error instanceof e2b.TimeoutError));
  const active = () => rest("GET", `${pathOf(usual)}/processes?active=true`, undefined, apiKey);
  await until(async () => (await active()).items.length === 0);
});
