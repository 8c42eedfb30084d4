// One run of a harness with its model. run.mjs starts this in a network namespace of its own.
// Reads {name, project, steps}, and prints what the model saw.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { json } from "node:stream/consumers";
import { harnesses } from "./harnesses.mjs";
import { startModel } from "./model.mjs";

const { name, project, steps } = await json(process.stdin);
const model = await startModel(steps);
const { argv, env } = harnesses[name].launch({ url: model.url, home: process.env.HOME, project });
const harness = spawn(argv[0], argv.slice(1), { env: { ...process.env, ...env }, stdio: ["ignore", 2, 2] });
[process.exitCode] = await once(harness, "exit");
console.log(JSON.stringify(model));
