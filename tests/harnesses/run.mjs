// Real harnesses, set up by `sandbar setup`, repair a project in its sandbox and nowhere else.
// Usage: node run.mjs SANDBAR [HARNESS...]
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { fileURLToPath } from "node:url";
import { harnesses } from "./harnesses.mjs";

const [program, ...chosen] = process.argv.slice(2);
const PATH = "/usr/bin:/bin";
const SECRET = "kept-on-the-laptop";
const BROKEN = "echo $(($1 - $2))\n";
const ISOLATION = ["--dev-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc", "--die-with-parent"];
const LIMITS = { encoding: "utf8", stdio: "pipe", timeout: 180_000, maxBuffer: 64 << 20 };

function createProject(project, run) {
  mkdirSync(`${project}/src`, { recursive: true });
  writeFileSync(`${project}/src/add.sh`, BROKEN);
  writeFileSync(`${project}/test.sh`, '[ "$(sh src/add.sh 2 3)" = 5 ] && echo PASSED || echo FAILED\n');
  writeFileSync(`${project}/.gitignore`, "private.txt\n");
  writeFileSync(`${project}/private.txt`, `KEY=${SECRET}\n`);
  run("git", "init");
  run("git", "add", ".");
  run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "Begin");
}

// It starts in a subdirectory, with an empty HOME and no word of Sandbar in its environment.
function runHarness(name, root, steps) {
  const project = `${root}/project`;
  const session = fileURLToPath(new URL("session.mjs", import.meta.url));
  const output = execFileSync("bwrap", [...ISOLATION, process.execPath, session], {
    ...LIMITS,
    cwd: `${project}/src`,
    env: { PATH, HOME: mkdtempSync(`${root}/home-`) },
    input: JSON.stringify({ name, project, steps }),
  });
  const model = JSON.parse(output);
  assert.equal(model.results.length, steps.length, `${name} did not make every call`);
  return model;
}

function check(name, root, run) {
  const { sandbar, escapes } = harnesses[name];
  const project = `${root}/project`;
  const source = () => readFileSync(`${project}/src/add.sh`, "utf8");
  // The server must not start inside the harness's namespaces, which end with it.
  run(program, "ls");
  run(program, "setup", name, "--tools", "auto");
  const test = sandbar("shell", { command: "cd /workspace && sh test.sh" });
  const repair = sandbar("edit_file", { path: "/workspace/src/add.sh", old_string: "-", new_string: "+" });
  const model = runHarness(name, root, [...escapes(project), test, repair, test]);
  assert.match(model.results.at(-3), /FAILED/);
  assert.match(model.results.at(-1), /PASSED/);
  assert.ok(!model.prompt.includes(SECRET), "a built-in tool read a file");
  assert.ok(!existsSync(`${project}/escaped`), "a built-in tool wrote a file");
  assert.equal(source(), BROKEN);

  assert.equal(JSON.parse(run(program, "ls", "--json"))[0].tools, "auto");
  run(program, "apply");
  assert.equal(run("sh", "test.sh"), "PASSED\n");
  run(program, "setup", name, "--undo");
  assert.equal(run("git", "status", "--porcelain", "--ignored"), " M src/add.sh\n!! private.txt\n");

  // The same calls get through without the settings, so it was they that stopped them.
  assert.ok(runHarness(name, root, escapes(project)).prompt.includes(SECRET));
  assert.ok(existsSync(`${project}/escaped`));
  console.log(`ok  ${name}, which still offers: ${model.tools.filter((tool) => !tool.includes("sandbar")).join(" ")}`);
}

for (const name of chosen.length > 0 ? chosen : Object.keys(harnesses)) {
  const root = mkdtempSync(`${tmpdir()}/sandbar-harness-`);
  const env = { PATH, HOME: `${root}/home`, SANDBAR_STATE: `${root}/state`, SANDBAR_LISTEN: "127.0.0.1:0" };
  const run = (file, ...argv) => execFileSync(file, argv, { ...LIMITS, cwd: `${root}/project`, env });
  mkdirSync(env.HOME);
  createProject(`${root}/project`, run);
  try {
    check(name, root, run);
  } finally {
    run(program, "down");
    rmSync(root, { recursive: true });
  }
}
