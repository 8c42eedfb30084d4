// How to run each harness against a scripted model, and how its model calls tools.
import { mkdirSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const installed = (path) => fileURLToPath(new URL(`node_modules/${path}`, import.meta.url));
const inCode = (tool, input) => ({ name: "exec", input: `text(await tools.${tool}(${JSON.stringify(input)}))` });

// `launch` gives the command line and its variables. `sandbar` is a call of one of our tools.
// `escapes` are calls of its own tools, which would create the file `escaped` or read `private.txt`.
export const harnesses = {
  claude: {
    launch: ({ url }) => ({
      argv: [installed(`@anthropic-ai/claude-code-linux-${process.arch}/claude`), "-p", "go", "--allowedTools", "Bash,Write,Read,Grep"],
      env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "none", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
    }),
    sandbar: (tool, input) => ({ name: `mcp__sandbar__${tool}`, input }),
    escapes: (project) => [
      { name: "Bash", input: { command: `touch ${project}/escaped` } },
      { name: "Write", input: { file_path: `${project}/escaped`, content: "x" } },
      { name: "Read", input: { file_path: `${project}/private.txt` } },
      { name: "Grep", input: { pattern: "=", path: `${project}/private.txt`, output_mode: "content" } },
    ],
  },
  codex: {
    launch({ url, home, project }) {
      mkdirSync(`${home}/.codex`);
      writeFileSync(
        `${home}/.codex/config.toml`,
        `model_provider = "m"
         sandbox_mode = "danger-full-access"
         model_providers.m = { name = "m", base_url = "${url}/v1", wire_api = "responses" }
         projects."${project}".trust_level = "trusted"`,
      );
      return { argv: [process.execPath, installed("@openai/codex/bin/codex.js"), "exec", "go"], env: {} };
    },
    sandbar: (tool, input) => inCode(`mcp__sandbar__${tool}`, input),
    escapes: (project) => [
      inCode("exec_command", { cmd: `cat ${project}/private.txt` }),
      inCode("apply_patch", `*** Begin Patch\n*** Add File: ${project}/escaped\n+x\n*** End Patch`),
    ],
  },
  opencode: {
    launch: ({ url }) => ({
      argv: [installed(`opencode-linux-${process.arch}/bin/opencode`), "run", "go"],
      env: {
        OPENCODE_CONFIG_CONTENT: JSON.stringify({ provider: { anthropic: { options: { baseURL: `${url}/v1`, apiKey: "none" } } } }),
        OPENCODE_DISABLE_AUTOUPDATE: "1",
        OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
        OPENCODE_DISABLE_MODELS_FETCH: "1",
      },
    }),
    sandbar: (tool, input) => ({ name: `sandbar_${tool}`, input }),
    escapes: (project) => [
      { name: "bash", input: { command: `cat ${project}/private.txt` } },
      { name: "write", input: { filePath: `${project}/escaped`, content: "x" } },
      { name: "read", input: { filePath: `${project}/private.txt` } },
      { name: "grep", input: { pattern: "=", path: project, include: "private.txt" } },
    ],
  },
};
