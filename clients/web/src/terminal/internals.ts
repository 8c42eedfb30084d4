/** What xterm.js has no public interface for. Its version is pinned, and tests/web covers each use. */
import type { IFunctionIdentifier, Terminal } from "@xterm/xterm";

interface Internals {
  /** The next handler sees changes to `params`. The public method gives only a copy. */
  registerCsiHandler(id: IFunctionIdentifier, handler: (sequence: { params: Int32Array }) => boolean): void;
  /** It fires just before `onData`, unless the terminal itself is speaking. */
  coreService: { onUserInput(listener: () => void): void };
}

export function internalsOf(terminal: Terminal): Internals {
  return (terminal as unknown as { _core: Internals })._core;
}
