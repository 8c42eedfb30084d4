/** A transfer goes on when its view is left, so what it asks or reports names the sandbox and the path. */
import { PreconditionFailedError } from "sandbar";
import { bytes, fileCount, nameOf, visible } from "./format.js";
import { notify } from "./notices.js";
import { client, noticeFailure } from "./session.js";

const DOWNLOAD_START_MS = 60_000;

type Report = (status: string) => void;

function fail(what: string, error: unknown): void {
  noticeFailure(error);
  notify(`Could not ${what}: ${(error as Error).message}`);
}

/** A failure becomes a notice. */
export async function download(sandbox: string, path: string, report: Report): Promise<void> {
  try {
    // A browser can keep blobs on disk, which it cannot do with arrays.
    const parts = [];
    let size = 0;
    for await (const chunk of (await client.get(sandbox)).files.stream(path)) {
      parts.push(new Blob([chunk as BlobPart]));
      report(`Downloading: ${bytes((size += chunk.length))}`);
    }
    // With its own type, a page from the sandbox could be opened in our origin.
    const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: nameOf(path) }).click();
    setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_START_MS);
  } catch (error) {
    fail(`download ${path} from sandbox ${sandbox}`, error);
  }
  report("");
}

/** Returns whether it was written. A file is replaced only if the user agrees. */
async function write(sandbox: string, path: string, body: File): Promise<boolean> {
  try {
    await client.api.writeFile({ sandbox, path, body, if_none_match: "*" });
  } catch (error) {
    if (!(error instanceof PreconditionFailedError)) throw error;
    if (!confirm(visible(`In sandbox ${sandbox}, replace ${path}?`))) return false;
    await client.api.writeFile({ sandbox, path, body });
  }
  return true;
}

/** Gives how many were written. It stops at the first failure, which becomes a notice. `onEach` runs after each file. */
export async function upload(sandbox: string, directory: string, files: File[], report: Report, onEach: () => void): Promise<number> {
  let count = 0;
  for (const [i, file] of files.entries()) {
    const path = `${directory === "/" ? "" : directory}/${file.name}`;
    report(`Uploading ${visible(file.name)} (${bytes(file.size)})`);
    try {
      count += +(await write(sandbox, path, file));
    } catch (error) {
      const left = files.length - i - 1;
      fail(`upload ${path}${left > 0 ? ` and ${fileCount(left)} after it` : ""} to sandbox ${sandbox}`, error);
      break;
    }
    onEach();
  }
  return count;
}
