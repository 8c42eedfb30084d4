import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { Sandbox, e2b, envd, output, test, unary, until } from "./support.mjs";

const sandbox = await Sandbox.create();
const { files } = sandbox;
const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

await test("write and read", async () => {
  const info = await files.write("new/a.txt", "héllo");
  assert.deepEqual([info.name, info.type, info.path], ["a.txt", "file", "/home/user/new/a.txt"]);
  assert.equal(await output(sandbox, "cat new/a.txt"), "héllo");
  assert.equal(await files.read("/home/user/new/a.txt"), "héllo");
  assert.equal(await (await files.read("~/new/a.txt", { format: "blob" })).text(), "héllo");
  await files.write("empty", "");
  assert.equal(await files.read("empty"), "");
  await assert.rejects(files.read("missing"), e2b.FileNotFoundError);
  await assert.rejects(files.read("new"), e2b.InvalidArgumentError);
  await assert.rejects(files.write("/usr/x", "a"), /usr/);

  const bytes = randomBytes(3_000_000);
  for (const options of [{}, { useOctetStream: true }, { gzip: true }]) {
    bytes[0]++;
    await files.write("random", new Blob([bytes]), options);
    assert.equal(sha256(await files.read("random", { format: "bytes" })), sha256(bytes));
  }
  await assert.rejects(files.write("/usr/x", new Blob([bytes])), /usr/);
  await files.write("streamed", new Blob([bytes]).stream());
  const back = await new Response(await files.read("streamed", { format: "stream" })).arrayBuffer();
  assert.equal(sha256(Buffer.from(back)), sha256(bytes));
});

await test("several files at once, with odd names", async () => {
  const names = ['q"uote; filename=x', "é ü+%41.txt", "new\nline", "back\\slash", "deep/er/file"];
  const written = await files.write(names.map((name) => ({ path: `odd/${name}`, data: `\r\n--${name}\r\n` })));
  assert.deepEqual(written.map(({ path }) => path), names.map((name) => `/home/user/odd/${name}`));
  for (const name of names) assert.equal(await files.read(`odd/${name}`), `\r\n--${name}\r\n`);
});

await test("uploads that arrive in bits, or break off", async () => {
  const headers = { "content-type": 'multipart/form-data; boundary="b b"' };
  const part = (parameters, content) =>
    `--b b\r\nContent-Disposition: form-data; ${parameters}\r\n\r\n${content}\r\n`;
  const whole = `pre\r\n${part("name=x", "field")}${part('filename="bits"', "1\r\n--b \r")}--b b--`;
  async function* trickle() {
    for (const character of whole) yield await sleep(1, Buffer.from(character));
  }
  assert.equal((await envd(sandbox, "/files", { headers, body: trickle() })).status, 200);
  assert.equal(await files.read("bits"), "1\r\n--b \r");

  const gzip = { "content-encoding": "gzip" };
  for (const request of [
    { headers, body: part('filename="bits"', "cut short, with no delimiter after it") },
    { headers, body: `${part("name=x", "")}--b b--` },
    { headers, body: part(`filename="${"n".repeat(20000)}"`, "") },
    { headers: { "content-type": "multipart/form-data" }, body: whole },
    { headers: gzip, body: gzipSync("cut short").subarray(0, -1) },
    { headers: gzip, body: "no gzip at all" },
    { headers: gzip, body: "" },
  ]) {
    assert.equal((await envd(sandbox, "/files?path=bits", request)).status, 400);
  }
  assert.equal(await files.read("bits"), "1\r\n--b \r");
  const members = Buffer.concat([gzipSync("one "), gzipSync("two")]);
  await envd(sandbox, "/files?path=bits", { headers: gzip, body: members });
  assert.equal(await files.read("bits"), "one two");
});

await test("getInfo, exists, makeDir, list, rename and remove", async () => {
  assert.equal(await files.makeDir("tree/sub"), true);
  assert.equal(await files.makeDir("tree/sub"), false);
  await sandbox.commands.run("cd tree; printf abc >sub/f; chmod 640 sub/f; ln -s sub/f link");
  await assert.rejects(files.makeDir("tree/sub/f"), /not a directory/);
  const { modifiedTime, ...info } = await files.getInfo("tree/sub/f");
  assert.deepEqual(JSON.parse(JSON.stringify(info)), {
    name: "f",
    type: "file",
    path: "/home/user/tree/sub/f",
    size: 3,
    mode: 0o640,
    permissions: "-rw-r-----",
    owner: "user",
    group: "user",
  });
  assert.ok(Math.abs(modifiedTime - Date.now()) < 60_000);
  assert.equal((await files.getInfo("tree/link")).symlinkTarget, "sub/f");
  await assert.rejects(files.getInfo("missing"), e2b.FileNotFoundError);

  const list = async (options) => (await files.list("tree", options)).map(({ name, type }) => `${name} ${type}`);
  assert.deepEqual(await list(), ["link symlink", "sub dir"]);
  assert.deepEqual(await list({ depth: 2 }), ["link symlink", "sub dir", "f file"]);
  await assert.rejects(files.list("missing"), e2b.FileNotFoundError);
  await sandbox.commands.run("mkdir many; cd many; seq 1100 | xargs touch");
  assert.equal((await files.list("many")).length, 1100);

  await files.write("moved/g", "old");
  assert.equal((await files.rename("tree/sub/f", "moved/g")).path, "/home/user/moved/g");
  assert.equal(await files.read("moved/g"), "abc");
  await assert.rejects(files.rename("missing", "b"), e2b.FileNotFoundError);
  await assert.rejects(files.remove(""), e2b.InvalidArgumentError);
  assert.equal(await files.exists("tree"), true);
  await files.remove("tree");
  await files.remove("tree");
  assert.equal(await files.exists("tree"), false);
});

await test("watchDir", async () => {
  await files.makeDir("watched/sub");
  const [deep, shallow] = [[], []];
  const note = (events) => (event) => events.push(`${event.type} ${event.name}`);
  const handles = [
    await files.watchDir("watched", note(deep), { recursive: true }),
    await files.watchDir("/home/user/watched/", note(shallow)),
  ];
  await files.write("watched/sub/a", "1");
  await files.write("watched/b", "1");
  await files.remove("watched/b");
  await until(() => deep.includes("remove b") && shallow.includes("remove b"));
  assert.deepEqual([...new Set(shallow)], ["create b", "write b", "remove b"]);
  assert.deepEqual([...new Set(deep)], ["create sub/a", "write sub/a", "create b", "write b", "remove b"]);
  for (const handle of handles) await handle.stop();
  await assert.rejects(files.watchDir("missing", note([])), e2b.FileNotFoundError);
  await assert.rejects(files.watchDir("empty", note([])), /not a directory/);
});

await test("watching by polling, as the synchronous Python SDK does", async () => {
  const call = (method, message) => unary(sandbox, `/filesystem.Filesystem/${method}`, message);
  const watcher = await call("CreateWatcher", { path: "watched" });
  assert.deepEqual(await call("GetWatcherEvents", watcher), { events: [] });
  await files.makeDir("watched/c");
  const event = await until(async () => (await call("GetWatcherEvents", watcher)).events[0]);
  assert.deepEqual(event, { name: "c", type: "EVENT_TYPE_CREATE" });
  assert.deepEqual(await call("RemoveWatcher", watcher), {});
  assert.equal((await call("GetWatcherEvents", watcher)).code, "not_found");
  assert.equal((await call("CreateWatcher", { path: "missing" })).code, "not_found");
  assert.equal((await call("CreateWatcher", { path: "empty" })).code, "invalid_argument");

  const neglected = await call("CreateWatcher", { path: "watched" });
  let arrived = false;
  const handle = await files.watchDir("watched", ({ name }) => (arrived ||= name === "last"));
  await sandbox.commands.run("cd watched; seq -f %0200g 2000 | xargs mkdir; mkdir last");
  await until(() => arrived);
  await handle.stop();
  assert.match(await until(async () => (await call("GetWatcherEvents", neglected)).message), /too many changes/);
  // It is left open, and must not keep the server from stopping.
  await call("CreateWatcher", { path: "watched" });
});
