// Usage: mcp_conformance.mjs URL REVISION/SCENARIO...
// Runs the official conformance tool for each scenario, and stops at the first that fails.
import fs from "node:fs";
import module from "node:module";
import { fileURLToPath } from "node:url";

const asModule = (source) => `data:text/javascript,${encodeURIComponent(source)}`;

// The tool imports fs.globSync, which came with Node.js 22 and which its server scenarios never
// call, so an older Node.js gets a stand-in.
if (!fs.globSync) {
  const extended = asModule(`
    export * from "node:fs";
    export { default } from "node:fs";
    export function globSync() { throw new Error("fs.globSync needs Node.js 22"); }`);
  module.register(
    asModule(`
      export const resolve = (specifier, context, next) =>
        next(specifier === "fs" ? ${JSON.stringify(extended)} : specifier, context);`),
  );
}

const tool = import.meta.resolve("@modelcontextprotocol/conformance/dist/index.js");
const baseline = fileURLToPath(new URL("mcp_conformance.yml", import.meta.url));
const [node, script, url, ...runs] = process.argv;
const exit = process.exit.bind(process);

// Loading the tool's dependencies takes longer than a scenario, so all share this process. A new
// query makes the tool itself run again, and its first call of process.exit is its verdict.
function run(revision, scenario) {
  process.argv = [node, script, "server", "--url", url, "--expected-failures", baseline];
  process.argv.push("--spec-version", revision, "--scenario", scenario);
  return new Promise((resolve, reject) => {
    process.exit = resolve;
    import(`${tool}?${revision}-${scenario}`).catch(reject);
  });
}

for (const name of runs) {
  const status = await run(...name.split("/"));
  if (status !== 0) exit(status);
}
exit(0);
