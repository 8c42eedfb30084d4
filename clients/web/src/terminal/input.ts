import type { Terminal } from "@xterm/xterm";
import { internalsOf } from "./internals.js";

const FOCUS_REPORTS = ["\x1b[I", "\x1b[O"];

/** Keys, pastes and the mouse are the user's. An answer is to a program's query. */
export type Source = "user" | "focus" | "answer";

/** Gives all that the terminal has to send, and where it came from. */
export function onInput(terminal: Terminal, take: (data: Uint8Array, source: Source) => void): void {
  let isUsers = false;
  internalsOf(terminal).coreService.onUserInput(() => (isUsers = true));
  terminal.onData((text) => {
    const source = isUsers ? "user" : FOCUS_REPORTS.includes(text) ? "focus" : "answer";
    isUsers = false;
    take(new TextEncoder().encode(text), source);
  });
  terminal.onBinary((text) => take(Uint8Array.from(text, (each) => each.charCodeAt(0)), "user"));
}
