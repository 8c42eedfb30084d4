// Transfers that are larger than the memory that the C side lets the server use.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Sandbox, test } from "./support.mjs";

const size = 96 << 20;
const sandbox = await Sandbox.create();

await test("large transfers", async () => {
  const zeros = new Blob([Buffer.alloc(size)]);
  for (const options of [{}, { gzip: true }]) {
    await sandbox.files.remove("large");
    await sandbox.files.write("large", zeros, options);
    assert.equal((await sandbox.files.getInfo("large")).size, size);
  }
  const download = await sandbox.files.read("large", { format: "stream" });
  await sleep(300); // a reader that stalls
  let received = 0;
  for await (const piece of download) received += piece.length;
  assert.equal(received, size);
});
