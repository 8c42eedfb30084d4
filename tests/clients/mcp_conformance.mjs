// Runs the official conformance tool, with the same arguments. It imports fs.globSync, which came
// with Node.js 22 and which its server scenarios never call, so an older Node.js gets a stand-in.
import fs from "node:fs";
import module from "node:module";

const asModule = (source) => `data:text/javascript,${encodeURIComponent(source)}`;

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
await import("@modelcontextprotocol/conformance/dist/index.js");
