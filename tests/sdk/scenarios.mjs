// Usage: scenarios.mjs NAME [browser]. scenarios.py has the same; scenarios.c runs them.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { openAsBlob, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import * as sdk from "sandbar";

const [name, isBrowser] = process.argv.slice(2);
const { SANDBAR_URL, SANDBAR_TOKEN } = process.env;
const connect = (options) =>
  new sdk.Sandbar({ ...(isBrowser && { url: SANDBAR_URL, token: SANDBAR_TOKEN }), ...options });
const acknowledgements = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const NUMBERS = Array.from({ length: 200000 }, (_, i) => `${i + 1}é\n`).join("");
const PRINT_NUMBERS = "seq 200000 | sed s/$/é/";

async function fault(what) {
  console.log(what);
  await acknowledgements.next();
}

async function all(items) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

const textOf = async (chunks) => (await all(chunks)).map((chunk) => chunk.text).join("");

async function until(items, isWanted) {
  for (;;) {
    const { value, done } = await items.next();
    assert.ok(!done);
    if (isWanted(value)) return value;
  }
}

const scenarios = {
  async covers_the_api() {
    const sandbar = connect();
    const box = await sandbar.create();
    const leftOut = JSON.parse(readFileSync(new URL("left_out.json", import.meta.url)));
    const methods = { ...sandbar.api, watchFiles: box.files.watch, visitPort: box.http };
    const { paths } = await sandbar.api.openapi();
    const served = Object.values(paths)
      .flatMap(Object.values)
      .flatMap((operation) => operation.operationId ?? []);
    const covered = Object.keys(methods).filter((operation) => methods[operation]);
    assert.deepEqual(served.sort(), [...covered, ...Object.keys(leftOut)].sort());

    await sandbar.api.putTenant({ name: "acme", quotas: { sandboxes: 1 } });
    const { token } = await sandbar.api.createToken({ tenant: "acme", role: "viewer" });
    assert.equal((await connect({ token }).api.whoAmI()).tenant, "acme");
    await assert.rejects(connect({ token }).create(), sdk.ForbiddenError);
    await connect({ tenant: "acme" }).create();
    await assert.rejects(connect({ tenant: "acme" }).create(), sdk.LimitReachedError);
    await sandbar.api.putTenant({ name: "acme", rate: { requests_per_s: 2, burst: 1 } });
    for (let i = 0; i < 2; i++) assert.equal((await all(connect({ token }).list())).length, 1);
    const events = await all(sdk.paginate((cursor) => sandbar.api.listEvents({ cursor, limit: 1 })));
    assert.equal(events.at(-1).seq, (await sandbar.api.getEventsHead()).seq);
    assert.match(Buffer.from(await sandbar.api.getMetrics()).toString(), /^sandbar_/m);
  },

  async works_with_files_and_processes() {
    const sandbar = connect();
    const box = await sandbar.create({ labels: { job: "a b" } });
    const odd = "d/a b+c&é#%2F?.txt";
    const changes = box.files.watch(".");
    await until(changes, (event) => event.type === "ready");
    await box.files.mkdir("d");
    assert.deepEqual((await changes.next()).value, { type: "created", path: "/workspace/d", directory: true });
    await changes.return();
    const { etag } = await box.files.write(odd, "one\n");
    await box.files.edit(odd, "one", "two", { if_match: etag });
    await assert.rejects(box.files.write(odd, "", { if_match: etag }), sdk.PreconditionFailedError);
    assert.equal((await box.run(["cat", odd])).stdout, "two\n");
    assert.equal((await box.files.grep("tw.")).items[0].path, `/workspace/${odd}`);
    await box.files.unpack("copy", await box.files.pack("d"));
    await box.files.move(odd, "moved");
    assert.equal((await box.files.glob("*.txt")).items.length, 1);
    await box.files.write("empty", "");
    assert.equal(await box.files.readText("empty"), "");
    await box.files.write("marked", "\ufeffa");
    assert.equal(await box.files.readText("marked"), "a");
    await box.run("mkdir many; cd many; touch $(seq 1200)");
    assert.equal((await all(box.files.list("many"))).length, 1200);
    await box.files.delete("many", { recursive: true });

    const { id } = await box.snapshot();
    await box.files.delete("moved");
    await box.rollback(id);
    assert.equal((await box.suspend()).state, "suspended");
    assert.equal((await box.resume()).state, "running");
    assert.equal((await (await box.fork()).files.stat("moved")).size, 4);
    assert.equal((await all(sandbar.list({ label: "job=a b", limit: 1 }))).length, 2);
    assert.deepEqual((await box.allow("a.example")).egress.allow, ["a.example"]);

    await box.run("cd d; X=1", { session: "s" });
    const result = await box.run("echo $X $PWD; echo oops >&2; exit 3", { session: "s" });
    assert.deepEqual([result.exit_code, result.stdout, result.stderr], [3, "1 /workspace/d\n", "oops\n"]);
    assert.equal(await textOf(box.process(result.id).output({ stream: "stderr", offset: -3, follow: false })), "ps\n");

    const terminal = await box.start("read -r _; stty size; sleep 600", { tty: { rows: 5, cols: 20 } });
    await terminal.resize({ rows: 6, cols: 30 });
    await terminal.write("\n");
    for await (const { text } of terminal.output()) if (text.includes("30")) break;
    assert.ok((await terminal.screen()).lines.includes("6 30"));
    assert.match(await terminal.attachUrl({ offset: 1 }), /^ws:.*\/attach\?.*ticket=/);
    await assert.rejects(terminal.wait({ signal: AbortSignal.timeout(50) }), { name: "TimeoutError" });
    assert.deepEqual(
      (await all(box.processes({ active: true }))).map((each) => each.id),
      [terminal.id],
    );
    await terminal.kill();
    assert.equal((await terminal.wait()).exit_code, 143);

    const web = await box.start("python3 -um http.server -b 127.0.0.1 8000");
    for await (const { text } of web.output()) if (text.includes("Serving")) break;
    assert.equal(Buffer.from((await box.http(8000, "/moved?a=b")).body).toString(), "two\n");
    assert.equal((await box.http(8000, "/missing")).status, 404);
    for (const name of ["Content-Length", "content-length", "Transfer-Encoding", "HOST", "Authorization"])
      assert.equal((await box.http(8000, "/moved", { headers: { [name]: "3" } })).status, 200, name);
  },

  async fails_with_typed_errors() {
    const sandbar = connect({ reconnect_s: 0.2 });
    await assert.rejects(connect({ token: "wrong" }).create(), sdk.UnauthorizedError);
    await assert.rejects(connect({ token: "a\r\nb: c" }).create(), sdk.InvalidRequestError);
    assert.throws(() => connect({ url: "ssh://box" }), sdk.InvalidRequestError);
    assert.throws(() => sandbar.process("nonsense"), sdk.InvalidRequestError);
    await assert.rejects(sandbar.get(".."), sdk.InvalidRequestError);
    await assert.rejects(sandbar.create({ id: "a b" }), sdk.InvalidRequestError);
    await assert.rejects(sandbar.get("box"), { name: "NotFoundError", code: "not_found", message: /box/ });

    const old = await sandbar.create({ id: "box" });
    await assert.rejects(sandbar.create({ id: "box", env: { A: "b" } }), sdk.ConflictError);
    await assert.rejects(old.files.write("a\udcff", ""), sdk.InvalidRequestError);
    await assert.rejects(sandbar.get("a\udcff"), sdk.InvalidRequestError);
    const sleeper = await old.start("sleep 600");
    await old.suspend("disk");
    await assert.rejects(
      sleeper.wait(),
      (error) => error instanceof sdk.ProcessLostError && error.process.reason === "sandbox_stopped",
    );
    await old.delete();
    const box = await sandbar.create({ id: "box" });
    await assert.rejects(old.run("true"), sdk.NotFoundError);
    await assert.rejects(old.files.write("big", new Uint8Array(20e6)), sdk.NotFoundError);
    await old.delete();
    assert.equal((await box.info()).state, "running");
    await fault("kill");
    await assert.rejects(box.run("true"), sdk.UnavailableError);
  },

  async changes_once_when_replies_are_lost() {
    const sandbar = connect();
    async function losing(change) {
      await fault("cut 0 2 replies");
      return change();
    }
    const box = await losing(() => sandbar.create());
    assert.equal((await all(sandbar.list())).length, 1);
    assert.equal((await losing(() => box.run("echo run >>log; cat log"))).stdout, "run\n");
    const reader = await losing(() => box.start("cat >>log", { stdin: true }));
    await losing(() => Promise.all([reader.write("in"), reader.write("put\n")]));
    await losing(() => reader.closeInput());
    await reader.wait();
    await losing(() => box.files.write("log", "end\n", { append: true }));
    await losing(() => box.files.edit("log", "end", "+end"));
    await losing(() => box.files.move("log", "moved"));
    assert.equal(await box.files.readText("moved"), "run\ninput\n+end\n");
    await losing(() => box.delete());
    assert.deepEqual(await all(sandbar.list()), []);
  },

  async transfers_through_cuts() {
    const box = await connect().create();
    const printer = await box.start(PRINT_NUMBERS);
    await fault("cut 200003 8 replies");
    assert.ok((await textOf(printer.output())) === NUMBERS);

    const reader = await box.start("cat >input", { stdin: true });
    await fault("cut 300007 4 requests");
    await reader.write(NUMBERS, { close: true });
    await reader.wait();
    writeFileSync("local", NUMBERS);
    await fault("cut 300007 2 requests");
    await box.files.write("upload", await openAsBlob("local"), { append: true });
    assert.equal((await box.run("cmp input upload")).exit_code, 0);
    await fault("cut 200003 6 replies");
    assert.ok((await box.files.readText("input")) === NUMBERS);

    await fault("cut 200003 1 replies");
    const download = box.files.stream("input");
    await download.next();
    await connect({ url: readFileSync(`${process.env.SANDBAR_STATE}/url`, "utf8").trim() }).api.writeFile({
      sandbox: box.id,
      path: "input",
      body: NUMBERS,
    });
    await assert.rejects(all(download), sdk.PreconditionFailedError);
  },

  async replaces_stalled_connections() {
    const box = await connect({ stall_s: 0.3 }).create();
    await fault("stall");
    assert.equal((await box.run("echo run >>log; sleep 0.5; cat log")).stdout, "run\n");
    const echo = await box.start("cat", { stdin: true });
    await echo.write("one");
    const output = echo.output();
    assert.equal((await output.next()).value.text, "one");
    await fault("stall");
    await echo.write("two", { close: true });
    assert.equal(await textOf(output), "two");
  },

  async outlasts_a_killed_server() {
    const box = await connect().create();
    const build = await box.start(`echo start; read -r word; echo $word; ${PRINT_NUMBERS}; exit 7`, { stdin: true });
    const output = build.output();
    const first = (await output.next()).value;
    await fault("restart");
    await build.write("go\n");
    const second = (await output.next()).value;
    await fault("restart");
    assert.ok(first.text + second.text + (await textOf(output)) === `start\ngo\n${NUMBERS}`);
    await fault("restart");
    assert.equal((await build.wait()).exit_code, 7);

    const reopen = "import sandbar, sys; print(sandbar.Sandbar().process(sys.argv[1]).wait().exit_code)";
    const env = { ...process.env, PYTHONPATH: new URL("../../clients/python", import.meta.url).pathname };
    assert.equal(String(execFileSync("python3", ["-c", reopen, build.handle], { env })), "7\n");
  },

  async reports_gaps() {
    const box = await connect().create();
    const flood = await box.start("head -c 8000000 /dev/zero");
    await flood.wait();
    while ((await flood.info()).gaps.length === 0) await sleep(20);
    await assert.rejects(all(flood.output()), (error) => error instanceof sdk.GoneError && error.offset > 0);
    let dropped = 0;
    const kept = await textOf(flood.output({ onGap: (gap) => (dropped += gap.to - gap.from) }));
    assert.ok(dropped > 0);
    assert.equal(kept.length + dropped, 8000000);
  },

  async leaks_nothing() {
    const sandbar = connect();
    await assert.rejects(
      sandbar.withSandbox(() => Promise.reject(new RangeError())),
      RangeError,
    );
    await (await sandbar.temporary())[Symbol.asyncDispose]();
    assert.deepEqual(await all(sandbar.list({ state: "all" })), []);

    const holder = spawn("node", [process.argv[1], "hold"]);
    await once(holder.stdout, "data");
    const box = await sandbar.get("held");
    const { expires_at } = await box.info();
    while ((await box.info()).expires_at === expires_at) await sleep(50);
    assert.equal((await box.info()).state, "running");
    holder.kill("SIGKILL");
    while ((await box.info()).state !== "expired") await sleep(50);
    await assert.rejects(box.run("true"), sdk.GoneError);
  },

  async holds_forks() {
    const box = await connect().temporary({ ttl_s: 3 });
    const kept = await box.fork();
    await kept.update({ ttl_s: 0 });
    const fork = await box.fork();
    const { expires_at } = await fork.info();
    for (let info = { expires_at }; info.expires_at === expires_at; await sleep(50)) {
      info = await fork.info();
      assert.equal(info.state, "running");
    }
    await box.delete();
    while ((await fork.info()).state !== "expired") await sleep(50);
    assert.equal((await kept.info()).expires_at, null);
  },

  async hold() {
    await connect().temporary({ id: "held", ttl_s: 3 });
    await fault("holding");
  },

  async ends_input_twice() {
    const box = await connect().create();
    for (const options of [{ tty: { rows: 5, cols: 20 } }, { stdin: true }]) {
      const cats = await box.start("cat; echo between; cat", options);
      await cats.closeInput();
      for await (const { text } of cats.output()) if (text.includes("between")) break;
      await cats.closeInput();
      assert.equal((await cats.wait()).exit_code, 0);
      await cats.closeInput();
    }
  },

  async renews_what_it_takes_over() {
    const sandbar = connect();
    const old = await sandbar.create({ id: "job", ttl_s: 3600 });
    const { expires_at } = await old.update({ ttl_s: 600 });
    const box = await sandbar.temporary({ id: "job", ttl_s: 3600 });
    assert.ok(box.uid === old.uid && (await box.info()).expires_at > expires_at);
  },

  async stays_patient_after_giving_up() {
    const box = await connect({ reconnect_s: 50, stall_s: 3600 }).create();
    await fault("kill");
    // Each pause takes a second of a clock of its own.
    let pauses = 0;
    const { setTimeout } = globalThis;
    performance.now = () => 1000 * pauses;
    globalThis.setTimeout = (wake, ms) => (ms <= 2000 ? setTimeout(() => wake(pauses++)) : setTimeout(wake, ms));
    const counts = [];
    for (const call of ["info", "info", "delete", "info"]) {
      pauses = 0;
      await assert.rejects(box[call](), sdk.UnavailableError);
      counts.push(pauses);
    }
    assert.deepEqual(counts, [50, 50, 3, 50]);
  },

  async stops_waiting_for_an_absent_server() {
    const failing = async () => {
      await fault("kill");
      throw new RangeError();
    };
    await assert.rejects(connect({ reconnect_s: 3600 }).withSandbox(failing), RangeError);
  },

  async obeys_signals() {
    const box = await connect().create();
    const reader = await box.start("until [ -e go ]; do sleep 0.02; done; tr -s a", { stdin: true });
    const queue = new AbortController();
    const first = reader.write("a".repeat(2e6));
    const aborted = reader.write("b", { signal: queue.signal });
    const last = reader.write("c", { close: true });
    queue.abort();
    await assert.rejects(aborted, { name: "AbortError" });
    await box.files.write("go", "");
    await Promise.all([first, last]);
    assert.equal((await reader.wait()).stdout, "ac");

    for (const command of ["echo a", "echo a; echo b >&2"]) {
      const reading = new AbortController();
      const output = box.process((await box.run(command)).id).output({ signal: reading.signal });
      await output.next();
      reading.abort();
      await assert.rejects(output.next(), { name: "AbortError" });
    }
  },

  async reaches_a_long_socket_path() {
    const state = "é".repeat(60);
    await assert.rejects(connect({ state, reconnect_s: 0 }).api.health(), /^UnavailableError.*start a server/);
    symlinkSync(process.env.SANDBAR_STATE, state);
    assert.deepEqual(await all(connect({ state }).list()), []);
    Object.defineProperty(process, "platform", { value: "darwin" });
    await assert.rejects(connect({ state }).api.health(), /^InvalidRequestError.*too long/);
  },

  async decodes_to_the_end() {
    const box = await connect().create();
    for (const [printed, length] of [
      [String.raw`caf\351`, 4],
      [String.raw`\342\202a\340\200\303\251\360\237\230`, 10],
    ]) {
      const { id, stdout } = await box.run(`printf '${printed}'`);
      for (const options of [{}, { follow: false }, { follow: false, stream: "stdout" }]) {
        const chunks = await all(box.process(id).output(options));
        assert.equal(await textOf(chunks), stdout);
        assert.equal(Buffer.concat(chunks.map((chunk) => chunk.data)).length, length);
        assert.equal(chunks.at(-1).offset + chunks.at(-1).data.length, length);
      }
    }

    const running = await box.start(String.raw`printf 'caf\303'; read -r _; printf '\251'`, { stdin: true });
    const output = running.output();
    assert.equal((await output.next()).value.text, "caf");
    assert.equal(await textOf(running.output({ follow: false })), "caf");
    await running.closeInput();
    assert.equal(await textOf(output), "é");

    // Wherever the gap is, the bytes on its two sides would make a character.
    const flood = await box.start(
      String.raw`python3 -c 'import os; os.write(1, b"\xc3" * 2000000 + b"\xa9" * 2000000)'`,
    );
    await flood.wait();
    while (!(await flood.info()).gaps.some((gap) => gap.from <= 2000000 && 2000000 <= gap.to)) await sleep(20);
    assert.ok(!(await textOf(flood.output({ onGap() {} }))).includes("é"));
  },

  async verifies_certificates() {
    assert.equal(await connect().withSandbox(async (box) => (await box.run("echo safe")).stdout), "safe\n");
    delete process.env.SANDBAR_CA;
    await assert.rejects(connect().create(), { code: "untrusted" });
  },
};

await scenarios[name]();
await fault("done");
