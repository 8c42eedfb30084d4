// Runs a command in the sandbox "box" over a WebSocket, and passes on its output and exit code.
import WebSocket from "ws";

const processes = `${process.env.SANDBAR_URL}/v1/sandboxes/box/processes`;
const headers = { Authorization: `Bearer ${process.env.SANDBAR_TOKEN}` };
const HEADER_SIZE = 9;

const started = await fetch(processes, {
  method: "POST",
  headers,
  body: JSON.stringify({ command: "tr a-z A-Z; exit 7", stdin: true }),
});
if (!started.ok) throw new Error(await started.text());
const { id } = await started.json();

const socket = new WebSocket(`${processes}/${id}/attach?writer=node`, { headers });
process.exitCode = 1;
socket.on("message", (data, isBinary) => {
  if (isBinary) {
    process.stdout.write(data.subarray(HEADER_SIZE));
    return;
  }
  const message = JSON.parse(data);
  if (message.type === "hello") {
    const header = Buffer.alloc(HEADER_SIZE);
    header.writeBigUInt64BE(BigInt(message.input_offset), 1);
    socket.send(Buffer.concat([header, Buffer.from("hello, sandbox\n")]));
    socket.send(JSON.stringify({ type: "eof" }));
  } else if (message.type === "exit") {
    process.exitCode = message.exit_code;
  } else if (message.type === "error") {
    throw new Error(message.message);
  }
});
socket.on("close", (code) => {
  if (code !== 1000) throw new Error(`closed with ${code}`);
});
