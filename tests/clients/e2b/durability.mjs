import assert from "node:assert/strict";
import http2 from "node:http2";
import { Sandbox, ask, gate, issue, operator, output, pathOf, rest, test, until, url } from "./support.mjs";

const sandbox = await Sandbox.create({ apiKey: (await issue("user")).token });
const { commands, files } = sandbox;
const processes = `${pathOf(sandbox)}/processes`;
const resultOf = async (pid) => {
  const { exitCode, stdout, stderr } = await (await commands.connect(pid)).wait().catch((error) => error);
  return [exitCode, stdout, stderr];
};
const tagOf = async (pid) => (await commands.list()).find((each) => each.pid === pid).tag;

async function tool(name, args) {
  const reply = await fetch(`${url}${pathOf(sandbox)}/mcp`, {
    method: "POST",
    headers: {
      authorization: `Bearer ${operator}`,
      "content-type": "application/json",
      accept: "application/json",
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } }),
  });
  return (await reply.json()).result.content[0].text;
}

// One call of Substrate's ProcessService, with short texts in field 1. Gives the bytes of the reply.
async function grpc(method, ...texts) {
  const message = Buffer.concat(texts.map((text) => Buffer.from([10, text.length, ...Buffer.from(text)])));
  const session = http2.connect(url);
  const call = session.request({
    ":method": "POST",
    ":path": `/ateenv.v1alpha.ProcessService/${method}`,
    "content-type": "application/grpc",
    authorization: `Bearer ${operator}`,
    "x-env-id": sandbox.sandboxId,
  });
  call.end(Buffer.from([0, 0, 0, 0, message.length, ...message]));
  const reply = Buffer.concat(await call.toArray());
  session.close();
  return reply;
}

await test("a process of the SDK is read through REST, MCP and gRPC", async () => {
  const handle = await commands.run("cat; echo $((6 * 7))", { background: true, stdin: true });
  const id = await tagOf(handle.pid);
  await rest("POST", `${processes}/${id}/input?close=true`, "in");
  assert.equal(await rest("GET", `${processes}/${id}/output?follow=exit`), '"in"42\n');
  assert.match(await tool("read_output", { process: id }), /"in"42/);
  assert.match(String(await grpc("StreamProcessOutput", id)), /"in".*42\n/s);
  assert.equal((await handle.wait()).stdout, '"in"42\n');
});

await test("processes of REST, MCP and gRPC are read through the SDK", async () => {
  await rest("POST", processes, { id: "rest", command: `echo one; ${gate("a")}; echo two >&2; exit 3` });
  await tool("shell", { name: "mcp", command: `echo three; ${gate("a")}`, wait_ms: 0 });
  const started = await grpc("StartProcess", "sh", "-c", `echo four; ${gate("a")}`);
  const listed = await commands.list();
  assert.deepEqual(listed.slice(0, 2).map(({ tag }) => tag), ["rest", "mcp"]);
  assert.ok(started.includes(listed[2].tag));
  assert.match(listed[0].args[1], /^echo one/);
  await files.write("a", "");
  assert.deepEqual(await resultOf(listed[0].pid), [3, "one\n", "two\n"]);
  assert.deepEqual(await resultOf(listed[1].pid), [0, "three\n", ""]);
  assert.deepEqual(await resultOf(listed[2].pid), [0, "four\n", ""]);
});

let early;
await test("connect gives what nobody saw, with the same token after the server was killed", async () => {
  const command = `echo before; ${gate("b")}; sleep 0.1; seq 20000; echo after >&2; exit 5`;
  early = await commands.run(command, { background: true });
  const waiting = await commands.run("cat", { background: true, stdin: true });
  await until(() => early.stdout === "before\n");
  await early.disconnect();
  await files.write("b", "");
  await ask("crash");
  await assert.rejects(waiting.wait(), (error) => error.exitCode === undefined);

  const numbers = Array.from({ length: 20000 }, (_, index) => `${index + 1}\n`).join("");
  assert.deepEqual(await resultOf(early.pid), [5, `before\n${numbers}`, "after\n"]);
  await waiting.sendStdin("alive");
  await waiting.closeStdin();
  assert.deepEqual(await resultOf(waiting.pid), [0, "alive", ""]);
});

await test("pids stay apart across reboots, and a lost process has no exit code", async () => {
  const runs = [];
  for (const word of ["one", "two"]) {
    await sandbox.pause();
    await sandbox.connect({ onResume: "reboot" });
    const handle = await commands.run(`echo ${word}; sleep 600`, { background: true });
    await until(() => handle.stdout);
    runs.push(handle);
  }
  assert.notEqual(runs[0].pid, runs[1].pid);
  assert.equal(await runs[0].kill(), false);
  assert.deepEqual((await commands.list()).map(({ pid }) => pid), [runs[1].pid]);
  const lost = await commands.connect(runs[0].pid);
  await assert.rejects(lost.wait(), /the process was lost: sandbox_stopped/);
  assert.match(lost.stdout, /^one/);
  assert.equal((await resultOf(early.pid))[0], 5);
  assert.equal(await output(sandbox, "ls"), "a\nb\n");
  await runs[1].kill();
});

await test("output that retention dropped is reported", async () => {
  const flood = await commands.run("head -c 6000000 /dev/zero; echo end", { background: true });
  await flood.wait();
  const [, stdout, stderr] = await until(async () => {
    const result = await resultOf(flood.pid);
    return result[2] !== "" && result;
  });
  const dropped = Number(stderr.match(/\[sandbar: (\d+) bytes of output were not kept\]/)[1]);
  assert.equal(stdout.length + dropped, 6000004);
});
