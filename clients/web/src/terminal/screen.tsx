import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { visible } from "../format.js";
import { useLoad } from "../hooks.js";
import { client, mayChange } from "../session.js";
import { Attachment } from "./attachment.js";
import { clampCounts } from "./counts.js";
import { adaptStyling } from "./styles.js";

const SIZE_MS = 2000;

/** A terminal for one process. Its `handle` may come later, and keys are held until then. */
export function Screen({ sandbox, handle, children }: { sandbox: string; handle?: string; children: ComponentChildren }): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const attachment = useRef<Attachment | undefined>(undefined);
  const [status, setStatus] = useState("Connecting…");
  useLayoutEffect(() => {
    const element = frame.current!;
    const { fontFamily, color, backgroundColor } = getComputedStyle(element);
    const restoreStyling = adaptStyling();
    const terminal = new Terminal({
      fontFamily,
      fontSize: 13,
      lineHeight: 1.15,
      scrollback: 5000,
      minimumContrastRatio: 4.5,
      disableStdin: !mayChange,
      theme: { foreground: color, background: backgroundColor },
      // A sandbox's output is never a link.
      linkHandler: { activate: () => {} },
    });
    clampCounts(terminal);
    const fit = new FitAddon();
    terminal.loadAddon(fit);
    terminal.open(element);
    fit.fit();
    // The terminal takes Tab, so Tab stops only at the frame around it.
    const around = element.parentElement!;
    terminal.textarea!.tabIndex = -1;
    around.onkeydown = (event) => {
      if (event.target !== around || event.key !== "Enter") return;
      event.preventDefault();
      terminal.focus();
    };
    terminal.attachCustomKeyEventHandler((event) => {
      const leaves = event.ctrlKey && event.key === "]";
      if (leaves) around.focus();
      return !leaves;
    });
    terminal.focus();
    attachment.current = new Attachment(sandbox, terminal, setStatus);
    const observer = new ResizeObserver(() => mayChange && fit.fit());
    observer.observe(element);
    return () => {
      observer.disconnect();
      attachment.current!.leave();
      terminal.dispose();
      restoreStyling();
    };
  }, []);
  useLayoutEffect(() => void (handle && attachment.current!.join(client.process(handle))), [handle]);
  // A viewer cannot set the size, and an attachment is not told of resizes.
  const watch = async () => (handle && !mayChange ? client.process(handle).screen() : undefined);
  const { value: size } = useLoad(watch, [handle], mayChange ? undefined : SIZE_MS);
  useLayoutEffect(() => void (size && attachment.current!.adoptSize(size)), [size]);
  return (
    <>
      <div class="bar row">
        {children}
        <span class="muted grow" role="status">{handle && visible(status)}</span>
        <span class="muted wide-only"><kbd>Ctrl</kbd> <kbd>]</kbd> leaves the terminal, <kbd>Enter</kbd> returns</span>
      </div>
      <div class="screen" role="group" aria-label="Terminal; Enter goes in" tabindex={0}><div ref={frame} /></div>
    </>
  );
}
