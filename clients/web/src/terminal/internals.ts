/** What xterm.js has no public interface for. Its version is pinned, and tests/web covers each use. */
import type { IFunctionIdentifier, Terminal } from "@xterm/xterm";

interface Internals {
  /** The next handler sees changes to `params`. The public method gives only a copy. */
  registerCsiHandler(id: IFunctionIdentifier, handler: (sequence: { params: Int32Array }) => boolean): void;
}

export function internalsOf(terminal: Terminal): Internals {
  return (terminal as unknown as { _core: Internals })._core;
}
