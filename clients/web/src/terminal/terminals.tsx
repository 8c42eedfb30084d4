import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { ConflictError, NotFoundError, paginate } from "sandbar";
import { visible } from "../format.js";
import { linkTo, useAction, useLoad } from "../hooks.js";
import { client, mayChange } from "../session.js";
import { Empty, Problem } from "../widgets.js";
import { Attachment } from "./attachment.js";
import { clampCounts } from "./counts.js";
import { adaptStyling } from "./styles.js";

const LIST_MS = 2000;
const SHELL = ["sh", "-c", "command -v bash > /dev/null && exec bash; exec sh"];

function Screen({ sandbox, handle, children }: { sandbox: string; handle: string; children: ComponentChildren }): VNode {
  const frame = useRef<HTMLDivElement>(null);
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
    const attachment = new Attachment(sandbox, client.process(handle), terminal, setStatus);
    const observer = new ResizeObserver(() => mayChange && fit.fit());
    observer.observe(element);
    return () => {
      observer.disconnect();
      attachment.end();
      terminal.dispose();
      restoreStyling();
    };
  }, []);
  return (
    <>
      <div class="bar row">
        {children}
        <span class="muted grow" role="status">{visible(status)}</span>
        <span class="muted wide-only"><kbd>Ctrl</kbd> <kbd>]</kbd> leaves the terminal, <kbd>Enter</kbd> returns</span>
      </div>
      <div class="screen" role="group" aria-label="Terminal; Enter goes in" tabindex={0}><div ref={frame} /></div>
    </>
  );
}

/** Named as `sandbar shell` names them, so that it finds them: the first number that is unused. */
async function startShell(sandbox: string): Promise<string> {
  for (let number = 1; ; number++) {
    const id = `shell.${number}`;
    try {
      await client.api.getProcess({ sandbox, process: id });
    } catch (error) {
      if (!(error instanceof NotFoundError)) throw error;
      // Another client may have come first, and the two then share a shell.
      await client.api.startProcess({ sandbox, id, argv: SHELL, tty: { rows: 24, cols: 80 } }).catch((refusal) => {
        if (!(refusal instanceof ConflictError)) throw refusal;
      });
      return id;
    }
  }
}

async function liveTerminals(sandbox: string): Promise<string[]> {
  const ids = [];
  for await (const process of paginate((cursor) => client.api.listProcesses({ sandbox, cursor, active: true })))
    if (process.tty && !process.ended_at) ids.push(process.id);
  return ids;
}

export function Terminals({ sandbox, uid, chosen }: { sandbox: string; uid: string; chosen?: string }): VNode {
  const { value: live, reload } = useLoad(() => liveTerminals(sandbox), [], LIST_MS);
  const { run, busy, error } = useAction(reload);
  const open = (id: string) => location.replace(linkTo(sandbox, "terminal", id));
  // Only a shell is joined unasked, since joining resizes and an agent may be using the others.
  const shell = live?.find((id) => /^shell\.\d+$/.test(id));
  useEffect(() => void (!chosen && shell && open(shell)), [chosen, shell]);

  const start = () => run(async () => open(await startShell(sandbox)));
  const links = [...new Set([...(live ?? []), ...(chosen ? [chosen] : [])])].sort().map((id) => (
    <a class="chip" href={linkTo(sandbox, "terminal", id)} aria-current={id === chosen}>{visible(id)}</a>
  ));
  if (chosen)
    return (
      <>
        <Problem error={error} />
        <Screen key={chosen} sandbox={sandbox} handle={`${sandbox}/${uid}/${encodeURIComponent(chosen)}`}>
          {links}
          {mayChange && <button aria-busy={busy} onClick={start}>New shell</button>}
        </Screen>
      </>
    );
  if (!live || shell) return <></>;
  return (
    <Empty title="No shell is open">
      <p>A shell goes on when you close this page, and <code>sandbar shell {sandbox}</code> joins the same one.</p>
      {mayChange && <button class="primary" aria-busy={busy} onClick={start}>Start a shell</button>}
      {links.length > 0 && <p class="row">Or join {links}</p>}
      <Problem error={error} />
    </Empty>
  );
}
