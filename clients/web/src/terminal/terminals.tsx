import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { ConflictError, NotFoundError, paginate } from "sandbar";
import { visible } from "../format.js";
import { linkTo, useAction, useLoad } from "../hooks.js";
import { client, mayChange } from "../session.js";
import { Empty, Problem } from "../widgets.js";
import { Screen } from "./screen.js";

const LIST_MS = 2000;
const SHELL = ["sh", "-c", "command -v bash > /dev/null && exec bash; exec sh"];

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
  /** A shell started here has its screen from the click on, and its `id` later, so that no key is lost. */
  const [fresh, setFresh] = useState<{ key: symbol; id?: string }>();
  useLayoutEffect(() => void (fresh?.id && open(fresh.id)), [fresh]);
  useLayoutEffect(() => void (fresh?.id !== chosen && setFresh(undefined)), [chosen]);
  // Only a shell is joined unasked, since joining resizes and an agent may be using the others.
  const shell = live?.find((id) => /^shell\.\d+$/.test(id));
  useLayoutEffect(() => void (!chosen && !fresh && shell && open(shell)), [chosen, fresh, shell]);

  const start = () =>
    run(async () => {
      const key = Symbol();
      setFresh({ key });
      location.replace(linkTo(sandbox, "terminal"));
      const id = await startShell(sandbox);
      setFresh((current) => (current?.key === key ? { key, id } : current));
    });
  const shown = fresh ?? (chosen ? { key: chosen, id: chosen } : undefined);
  const links = [...new Set([...(live ?? []), ...(chosen ? [chosen] : [])])].sort().map((id) => (
    <a class="chip" href={linkTo(sandbox, "terminal", id)} aria-current={id === chosen}>{visible(id)}</a>
  ));
  if (shown)
    return (
      <>
        <Problem error={error} />
        <Screen key={shown.key} sandbox={sandbox} handle={shown.id && `${sandbox}/${uid}/${encodeURIComponent(shown.id)}`}>
          {links}
          {/* A second click must not take the keyboard from the terminal. */}
          {mayChange && <button aria-busy={busy} onMouseDown={(event) => event.preventDefault()} onClick={start}>New shell</button>}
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
