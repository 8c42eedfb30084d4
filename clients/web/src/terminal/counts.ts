/** For some sequences xterm.js loops as often as the count says, which can take hours. */
import type { Terminal } from "@xterm/xterm";
import { internalsOf } from "./internals.js";

/** Combining marks can make it any length. */
function precedingLength({ buffer: { active } }: Terminal): number {
  const textAt = (back: number) => active.getLine(active.baseY + active.cursorY)?.getCell(active.cursorX - back)?.getChars();
  // The second cell of a wide character is empty.
  return (textAt(1) || textAt(2) || " ").length;
}

/** Cuts each such count to what fills the screen. xterm.js bounds the other counts itself. */
export function clampCounts(terminal: Terminal): void {
  const clamp = (finals: string, most: () => number) => {
    for (const final of finals)
      internalsOf(terminal).registerCsiHandler({ final }, ({ params }) => {
        params[0] = Math.min(params[0]!, most());
        return false;
      });
  };
  clamp("STLM", () => terminal.rows);
  clamp("IZ", () => terminal.cols);
  clamp("b", () => Math.ceil((terminal.rows * terminal.cols) / precedingLength(terminal)));
}
