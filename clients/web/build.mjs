// node build.mjs DIRECTORY: writes there the files that server/console serves.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const here = fileURLToPath(new URL(".", import.meta.url));
const licence = (name) => `/*! ${name}\n${readFileSync(`${here}node_modules/${name}/LICENSE`, "utf8")}*/\n`;

await build({
  absWorkingDir: here,
  entryPoints: { console: "src/main.tsx", index: "src/index.html", icon: "src/icon.svg" },
  loader: { ".html": "copy", ".svg": "copy" },
  outdir: resolve(process.argv[2] ?? "dist"),
  footer: { js: ["preact", "@xterm/xterm", "@xterm/addon-fit"].map(licence).join("") },
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  logLevel: "warning",
});
