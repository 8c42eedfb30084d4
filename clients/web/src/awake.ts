/** The state that the page shows can be old, so whatever would wake a sandbox unasked checks here first. */
import { client } from "./session.js";

export class NotRunningError extends Error {}

export async function requireRunning(sandbox: string, signal?: AbortSignal): Promise<void> {
  const { state } = await client.api.getSandbox({ sandbox }, { signal });
  if (state !== "running") throw new NotRunningError(`This sandbox is ${state}`);
}
