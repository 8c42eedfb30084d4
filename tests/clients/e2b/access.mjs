import assert from "node:assert/strict";
import { Sandbox, e2b, envd, frame, issue, output, pathOf, rest, stream, test, unary, until, url } from "./support.mjs";

await rest("PUT", "/v1/tenants/acme", {});
const owner = await issue("user");
const viewer = (await issue("viewer")).token;
const stranger = (await issue("admin", { tenant: "acme" })).token;
const sandbox = await Sandbox.create({ apiKey: owner.token });
const neighbour = await Sandbox.create({ apiKey: owner.token });
const foreign = await Sandbox.create({ apiKey: stranger });
const limited = (await issue("user", { sandbox: neighbour.sandboxId })).token;
const id = sandbox.sandboxId;

await sandbox.files.write("file", "content");
const ended = await sandbox.commands.run("true", { background: true });
const terminal = await sandbox.pty.create({ cols: 80, rows: 24, onData() {} });
const watcher = await unary(sandbox, "/filesystem.Filesystem/CreateWatcher", { path: "." });

await test("the control plane", async () => {
  const routes = [
    ["POST", "/sandboxes"],
    ["POST", "/v2/sandboxes"],
    ["GET", "/v2/sandboxes"],
    ["GET", `/sandboxes/${id}`],
    ["DELETE", `/sandboxes/${id}`],
    ["POST", `/sandboxes/${id}/connect`],
    ["POST", `/v2/sandboxes/${id}/connect`],
    ["POST", `/sandboxes/${id}/resume`],
    ["POST", `/sandboxes/${id}/pause`],
    ["POST", `/sandboxes/${id}/timeout`],
  ];
  for (const [method, path] of routes) {
    async function expect(token, status, headers) {
      const body = method === "POST" ? '{"timeout": 1}' : undefined;
      headers = { ...(token && { "x-api-key": token }), ...headers };
      const reply = await fetch(url + path, { method, body, headers });
      const text = await reply.text();
      assert.equal(reply.status, status, `${method} ${path}: ${text}`);
      if (status >= 400) assert.equal(JSON.parse(text).code, status);
      assert.doesNotMatch(text, /envdAccessToken/);
      return text;
    }
    await expect(undefined, 401);
    await expect("wrong", 401);
    await expect(sandbox.envdAccessToken, 401);
    await expect(neighbour.envdAccessToken, 401);
    await expect(owner.token, 403, { origin: "http://page.invalid" });
    await expect(viewer, method === "GET" ? 200 : 403);
    for (const token of [stranger, limited]) {
      if (path.includes(id)) await expect(token, 404);
      else if (method === "GET") assert.ok(!(await expect(token, 200)).includes(id));
      else if (token === limited) await expect(token, 403);
    }
  }
  assert.equal((await fetch(`${url}/volumes`)).status, 401);
});

await test("the routes into a sandbox", async () => {
  const process = { pid: terminal.pid };
  const input = { pty: btoa("exit\n") };
  const codes = { 401: "unauthenticated", 403: "permission_denied", 502: "unavailable" };
  const plain = (method, path) => async (as) => {
    const reply = await envd(as, path, { method, body: method === "POST" ? "changed" : undefined });
    return reply.ok ? "ok" : codes[(await reply.json()).code];
  };
  const call = (method, message) => async (as) => (await unary(as, method, message)).code ?? "ok";
  const streamed = (method, ...messages) => async (as) =>
    (await stream(as, method, Buffer.concat(messages.map(frame)))).at(-1).error?.code ?? "ok";
  const [P, F] = ["/process.Process/", "/filesystem.Filesystem/"];
  const denied = "permission_denied";
  // With what a viewer gets.
  const routes = [
    [plain("GET", "/health"), "ok"],
    [plain("GET", "/files?path=file"), "ok"],
    [plain("POST", "/files?path=file"), denied],
    [streamed(`${P}Start`, { process: { cmd: "true" } }), denied],
    [streamed(`${P}Connect`, { process: { pid: ended.pid } }), "ok"],
    [streamed(`${P}StreamInput`, { start: { process } }, { data: { input } }), denied],
    [call(`${P}List`, {}), "ok"],
    [call(`${P}SendInput`, { process, input }), denied],
    [call(`${P}CloseStdin`, { process }), denied],
    [call(`${P}SendSignal`, { process, signal: "SIGNAL_SIGKILL" }), denied],
    [call(`${P}Update`, { process, pty: { size: { rows: 1, cols: 1 } } }), denied],
    [call(`${F}Stat`, { path: "file" }), "ok"],
    [call(`${F}ListDir`, { path: "." }), "ok"],
    [call(`${F}MakeDir`, { path: "made" }), denied],
    [call(`${F}Move`, { source: "file", destination: "moved" }), denied],
    [call(`${F}Remove`, { path: "file" }), denied],
    [streamed(`${F}WatchDir`, { path: "missing" }), "not_found"],
    [call(`${F}CreateWatcher`, { path: "." }), "ok"],
    [call(`${F}GetWatcherEvents`, watcher), "not_found"],
    [call(`${F}RemoveWatcher`, watcher), "not_found"],
  ];
  const token = sandbox.envdAccessToken;
  const altered = token.slice(0, -1) + (token.endsWith("0") ? "1" : "0");
  for (const [index, [route, forViewer]] of routes.entries()) {
    const answer = (envdAccessToken) => route({ sandboxId: id, envdAccessToken });
    for (const wrong of [undefined, "wrong", "sbe_00", altered, neighbour.envdAccessToken, foreign.envdAccessToken]) {
      assert.equal(await answer(wrong), "unauthenticated", `route ${index}`);
    }
    assert.equal(await answer(stranger), "unavailable", `route ${index}`);
    assert.equal(await answer(limited), "unavailable", `route ${index}`);
    assert.equal(await answer(viewer), forViewer, `route ${index}`);
  }
  assert.equal(await output(sandbox, "ls; cat file"), "file\ncontent");
  assert.equal((await sandbox.commands.list()).length, 1);
});

await test("an access token opens nothing else", async () => {
  const token = sandbox.envdAccessToken;
  await assert.rejects(rest("GET", pathOf(sandbox), undefined, token), /unauthorized/);
  assert.ok(!JSON.stringify(await rest("GET", "/v1/events?limit=1000")).includes(token));

  await rest("POST", "/v1/sandboxes", { id: "reused" });
  const earlier = await Sandbox.connect("reused");
  await earlier.kill();
  await rest("POST", "/v1/sandboxes", { id: "reused" });
  await assert.rejects(earlier.commands.run("true"), e2b.SandboxNotRunningError);
});

await test("a limited token cannot prolong its sandbox's life", async () => {
  const { endAt } = await neighbour.getInfo();
  await Sandbox.pause(neighbour.sandboxId, { apiKey: limited });
  const same = await Sandbox.connect(neighbour.sandboxId, { apiKey: limited, timeoutMs: 9000_000 });
  await assert.rejects(same.setTimeout(9000_000), /403/);
  assert.deepEqual((await same.getInfo()).endAt, endAt);
});

await test("an operator's access token stays in the tenant that it named", async () => {
  const same = await Sandbox.connect(foreign.sandboxId, { apiHeaders: { "Sandbar-Tenant": "acme" } });
  assert.equal(await output(same, "echo in"), "in\n");
});

await test("the tenant's rate counts requests, and never stops a kill", async () => {
  await rest("PUT", "/v1/tenants/acme", { rate: { requests_per_s: 0.01, burst: 2 } });
  const running = await foreign.commands.run("sleep 600", { background: true });
  await foreign.files.makeDir("a");
  await assert.rejects(foreign.files.list("."), e2b.RateLimitError);
  await assert.rejects(Sandbox.getInfo(foreign.sandboxId, { apiKey: stranger, retries: 0 }), e2b.RateLimitError);
  assert.equal(await running.kill(), true);
  assert.equal(await foreign.kill(), true);
});

await test("the audit trail names the caller's token", async () => {
  const { items } = await rest("GET", `/v1/events?sandbox=${id}&limit=1000`);
  for (const type of ["createSandbox", "writeFile", "process.started"]) {
    assert.equal(items.find((event) => event.type === type).token, owner.id, type);
  }
  assert.match(await rest("GET", "/metrics"), /^sandbar_failed_logins_total \d{3}/m);
  await until(async () => (await rest("GET", "/v1/events?host=true&type=login.failed")).items.length > 0);
});

await test("an access token ends with its caller's token", async () => {
  const operators = await Sandbox.connect(id);
  const headers = { "content-type": "application/connect+json" };
  const start = frame({ start: { process: { pid: terminal.pid } } });
  const typed = frame({ data: { input: { pty: btoa("touch typed\n") } } });
  const body = new ReadableStream({ start: (open) => open.enqueue(Buffer.concat([start, typed])) });
  const silent = envd(sandbox, "/process.Process/StreamInput", { headers, body });
  await until(() => sandbox.files.exists("typed"));
  await rest("DELETE", `/v1/tokens/${owner.id}`);
  assert.match(await (await silent).text(), /unauthenticated/);
  await assert.rejects(terminal.wait(), e2b.AuthenticationError);
  await assert.rejects(sandbox.files.read("file"), e2b.AuthenticationError);

  const brief = await Sandbox.connect(id, { apiKey: (await issue("user", { ttl_s: 3 })).token });
  await assert.rejects(brief.commands.run("sleep 600"), /expired/);

  assert.equal(await operators.files.read("file"), "content");
  await rest("POST", "/v1/tokens/server/rotate");
  await assert.rejects(operators.files.read("file"), e2b.AuthenticationError);
});
