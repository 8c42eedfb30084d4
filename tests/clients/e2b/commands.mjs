import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Sandbox, e2b, frame, gate, output, pathOf, rest, stream, test, unary, until } from "./support.mjs";

const sandbox = await Sandbox.create();
const { commands, files, pty } = sandbox;
const background = (command, options) => commands.run(command, { background: true, ...options });

await test("foreground", async () => {
  const result = await commands.run("echo out; echo é >&2");
  assert.deepEqual([result.exitCode, result.stdout, result.stderr], [0, "out\n", "é\n"]);
  await assert.rejects(commands.run("echo no >&2; exit 7"), {
    name: "CommandExitError",
    exitCode: 7,
    stderr: "no\n",
    error: "exit status 7",
  });
  assert.equal(await output(sandbox, "cat; echo $A", { envs: { A: "b c" } }), "b c\n");
  const large = await output(sandbox, "seq 500000 | tee numbers");
  const digest = createHash("sha256").update(large).digest("hex");
  assert.equal(await output(sandbox, "sha256sum <numbers"), `${digest}  -\n`);
});

await test("what a command's children write after its exit", async () => {
  assert.equal(await output(sandbox, "exec > >(sleep 0.1; tee log); echo copied"), "copied\n");
  const parent = await background(`(${gate("speak")}; echo late; sleep 600) & echo early`);
  assert.equal((await parent.wait()).stdout, "early\n");
  await files.write("speak", "");
  await until(async () => (await (await commands.connect(parent.pid)).wait()).stdout === "early\nlate\n");
  await parent.kill();
});

await test("/home/user and users", async () => {
  assert.equal(await output(sandbox, "pwd; echo ~; mkdir sub"), "/home/user\n/home/user\n");
  assert.equal(await output(sandbox, "pwd", { cwd: "sub", user: "user" }), "/home/user/sub\n");
  assert.equal(await output(sandbox, "pwd", { cwd: "~/sub", user: "root" }), "/home/user/sub\n");
  assert.equal(await output(sandbox, "pwd", { cwd: "/tmp" }), "/tmp\n");
  await assert.rejects(commands.run("true", { cwd: "missing" }), (error) => /missing/.test(error.stderr));
  await assert.rejects(commands.run("true", { user: "postgres" }), /one account/);
});

await test("background, list and kill", async () => {
  let seen = "";
  const command = "echo 'it is' up; sleep 600";
  const handle = await background(command, { onStdout: (text) => (seen += text) });
  await until(() => seen === "it is up\n");
  const [{ pid, cmd, args }, ...others] = await commands.list();
  assert.deepEqual([pid, cmd, args, others], [handle.pid, "/bin/bash", ["-l", "-c", command], []]);
  assert.equal(await commands.kill(pid), true);
  await assert.rejects(handle.wait(), { exitCode: -1, error: "signal: killed" });
  assert.equal(await commands.kill(pid), false);
  assert.equal(await commands.kill(pid + 1000), false);
  assert.equal(await commands.kill(1), false);
  assert.deepEqual(await commands.list(), []);
  await assert.rejects(commands.connect(pid + 1000), e2b.NotFoundError);
});

await test("stdin", async () => {
  const cat = await background("cat", { stdin: true });
  await commands.sendStdin(cat.pid, "a");
  await cat.sendStdin(new TextEncoder().encode("bc"));
  await cat.sendStdin("");
  const input = commands.streamInput(cat.pid);
  await input.send("d".repeat(300_000));
  await input.send("e");
  await input.close();
  await commands.closeStdin(cat.pid);
  assert.equal((await cat.wait()).stdout, `abc${"d".repeat(300_000)}e`);
  await assert.rejects(cat.sendStdin("late"), e2b.NotFoundError);

  const deaf = await background("sleep 600");
  await assert.rejects(deaf.sendStdin("a"), /input/);
  await deaf.kill();
});

await test("a timeout kills the command, but not what a finished one left", async () => {
  await commands.run(`(${gate("go")}; touch survived) >/dev/null 2>&1 &`, { timeoutMs: 1500 });
  const slow = await background("sleep 600", { timeoutMs: 1600 });
  await assert.rejects(slow.wait(), e2b.TimeoutError);
  await assert.rejects((await commands.connect(slow.pid)).wait(), { exitCode: -1 });
  await files.write("go", "");
  await until(() => files.exists("survived"));
});

await test("terminals", async () => {
  let screen = "";
  const onData = (bytes) => (screen += Buffer.from(bytes));
  const terminal = await pty.create({ cols: 100, rows: 30, onData, envs: { A: "b" } });
  const type = (text) => pty.sendInput(terminal.pid, new TextEncoder().encode(text));
  await type("echo $A $PWD $(stty size)\n");
  await until(() => screen.includes("b /home/user 30 100"));
  await pty.resize(terminal.pid, { cols: 50, rows: 10 });
  await terminal.disconnect();
  await type("stty size; exit 3\n");
  screen = "";
  await assert.rejects((await pty.connect(terminal.pid, { onData })).wait(), { exitCode: 3 });
  assert.match(screen, /10 50/);

  const other = await pty.create({ cols: 80, rows: 24, onData });
  assert.equal(await pty.kill(other.pid), true);
  await assert.rejects(other.wait(), { exitCode: -1 });
});

await test("keepalives, and a deadline that only the server keeps", async () => {
  const handle = await background("cat", { stdin: true });
  const selector = { process: { pid: handle.pid } };
  const headers = { "keepalive-ping-interval": "1", "connect-timeout-ms": "1200" };
  const following = stream(sandbox, "/process.Process/Connect", frame(selector), headers);
  const input = commands.streamInput(handle.pid);
  const messages = await following;
  assert.deepEqual(messages[1], { event: { keepalive: {} } });
  assert.equal(messages.at(-1).error.code, "deadline_exceeded");
  await sleep(100); // the input has now been silent for longer than --read-timeout
  await input.send("after a silence");
  await input.close();
  await handle.closeStdin();
  assert.equal((await handle.wait()).stdout, "after a silence");
});

await test("bad messages", async () => {
  const start = async (body, headers) =>
    (await stream(sandbox, "/process.Process/Start", body, headers)).at(-1).error;
  const good = frame({ process: { cmd: "true" } });
  assert.equal(await start(good), undefined);
  const before = await rest("GET", `${pathOf(sandbox)}/processes`);
  for (const body of [
    "",
    "{}",
    good.subarray(0, 3),
    good.subarray(0, -1),
    Buffer.from([0, 0, 0, 0, 1, 120]),
    Buffer.from([0, 255, 255, 255, 255]),
    frame([]),
    frame({ process: { cmd: 1 } }),
    frame({ process: { cmd: "true", args: [1] } }),
    frame({ process: { cmd: "true", args: "-x" } }),
    frame({ process: { cmd: "true", cwd: 1 } }),
    frame({ process: { cmd: "true", envs: { "A=": "b" } } }),
    frame({ process: { cmd: "true", envs: [] } }),
    frame({ process: { cmd: "true" }, pty: { size: { rows: -1 } } }),
  ]) {
    assert.equal((await start(body))?.code, "invalid_argument", String(body));
  }
  assert.equal((await start(good, { "content-type": "application/connect+proto" })).code, "unimplemented");
  assert.deepEqual(await rest("GET", `${pathOf(sandbox)}/processes`), before);

  const { pid } = await background("cat", { stdin: true });
  for (const [method, message] of [
    ["SendInput", { process: { pid }, input: { stdin: "!" } }],
    ["SendInput", { process: { pid }, input: { stdin: "YQ==YQ==" } }],
    ["SendInput", { process: { pid } }],
    ["SendSignal", { process: { pid }, signal: "SIGNAL_UNSPECIFIED" }],
    ["CloseStdin", { process: { pid: "x" } }],
    ["Update", { process: { pid } }],
    ["List", []],
  ]) {
    assert.equal((await unary(sandbox, `/process.Process/${method}`, message)).code, "invalid_argument");
  }
  assert.equal((await unary(sandbox, "/process.Process/Dance", {})).code, "unimplemented");
});
await sandbox.kill();
