import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { schema } from "sandbar";
import { bytes, duration, moment, visible, visibleLines } from "./format.js";
import { linkTo, useAction, useLoad } from "./hooks.js";
import { Log } from "./log/log.js";
import { client, mayChange } from "./session.js";
import { Empty, Problem, ProcessState } from "./widgets.js";

const TIMELINE_MS = 2000;
const FOLLOW_MS = 500;
const PAGE = 100;

function runTime({ started_at, ended_at }: schema.Process): string {
  return duration((ended_at ? Date.parse(ended_at) : Date.now()) - Date.parse(started_at));
}

function Command({ sandbox, id }: { sandbox: string; id: string }): VNode {
  const [isOver, setOver] = useState(false);
  const load = (signal: AbortSignal) => client.api.getProcess({ sandbox, process: id }, { signal });
  const { value: process, error, reload } = useLoad(load, [], isOver ? undefined : FOLLOW_MS);
  useEffect(() => setOver(!!process && !process.active && !process.output_open), [process]);
  const action = useAction(reload);
  const [signal, setSignal] = useState("TERM");
  if (!process) return <div class="command"><Problem error={error} /></div>;

  const stop = async () => {
    await client.api.signalProcess({ sandbox, process: id, signal });
    setSignal("KILL");
  };
  const facts = [id, process.session && `session ${process.session}`, runTime(process), bytes(process.output_bytes)];
  if (process.state === "lost") facts.push(process.reason);
  if (process.output_cut_short) facts.push("the output's end may be missing");
  return (
    <div class="command">
      <div class="bar">
        <pre class="command-text">{visibleLines(process.command)}</pre>
        <div class="row">
          <ProcessState process={process} />
          <span class="muted grow">{visible(facts.filter(Boolean).join(" · "))}</span>
          {process.tty && !process.ended_at && <a href={linkTo(sandbox, "terminal", id)}>Open terminal</a>}
          {process.active && mayChange && <button onClick={() => action.run(stop)}>{signal === "TERM" ? "Stop" : "Kill"}</button>}
        </div>
        {process.blocked.length > 0 && (
          <p class="notice">Blocked while it ran: {visible(process.blocked.join(", "))}. <a href={linkTo(sandbox, "network")}>Review</a></p>
        )}
        <Problem error={action.error} />
      </div>
      <Log process={process} onGone={reload} />
    </div>
  );
}

function moveByArrow(event: KeyboardEvent): void {
  const item = (event.target as Element).closest("li");
  const next = { ArrowUp: item?.previousElementSibling, ArrowDown: item?.nextElementSibling }[event.key]?.querySelector("a");
  if (!next) return;
  event.preventDefault();
  next.focus();
  location.replace(next.href);
}

export function Commands({ sandbox, chosen }: { sandbox: string; chosen?: string }): VNode {
  /** Those of the pages before this one, and its own. */
  const [cursors, setCursors] = useState<string[]>([]);
  const load = (signal: AbortSignal) => client.api.listProcesses({ sandbox, limit: PAGE, cursor: cursors.at(-1) }, { signal });
  const { value: page } = useLoad(load, [cursors], TIMELINE_MS);
  // A new command does not take the place of the one being read.
  const newestAtFirst = useRef<string | undefined>(undefined);
  newestAtFirst.current ??= page?.items[0]?.id;
  const id = chosen || newestAtFirst.current;
  if (!page) return <></>;
  if (!id) return <Empty title="No commands yet"><p>What runs in this sandbox shows here, with all its output.</p></Empty>;
  const tabStop = page.items.find((each) => each.id === id) ?? page.items[0];
  const older = page.next_cursor;
  return (
    <div class="commands">
      <nav class="timeline" aria-label="Commands, newest first">
        {cursors.length > 0 && <button class="more" onClick={() => setCursors(cursors.slice(0, -1))}>Newer</button>}
        <ol onKeyDown={moveByArrow}>
          {page.items.map((process) => (
            <li key={process.id}>
              <a href={linkTo(sandbox, "commands", process.id)} aria-current={process.id === id} tabindex={process === tabStop ? 0 : -1}>
                <code>{visible(process.command)}</code>
                <span class="row muted">
                  <ProcessState process={process} />
                  <span class="grow">{runTime(process)}</span>
                  <time dateTime={process.started_at}>{moment(process.started_at)}</time>
                </span>
              </a>
            </li>
          ))}
        </ol>
        {older && <button class="more" onClick={() => setCursors([...cursors, older])}>Older</button>}
      </nav>
      <Command key={id} sandbox={sandbox} id={id} />
    </div>
  );
}
