import type { ComponentChildren, VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { GoneError, type schema } from "sandbar";
import { bytes, plainMatch, plainOutput } from "../format.js";
import { useLoad } from "../hooks.js";
import { onText, Problem } from "../widgets.js";
import { Matches } from "./matches.js";
import { loadPage, type Page, type Place } from "./page.js";

const BOTTOM_SLACK_PX = 30;
const RETRY_MS = 500;

function contentOf({ place, from, data }: Page): ComponentChildren {
  const text = (start: number, end?: number) => new TextDecoder().decode(data.subarray(start, end));
  if (place.at !== "match" || place.offset < from) return plainOutput(text(0));
  const start = place.offset - from;
  const [before, match, after] = plainMatch(text(0, start), text(start, start + place.length), text(start + place.length));
  return [before, <mark>{match}</mark>, after];
}

function Dropped({ gap }: { gap?: schema.Gap }): VNode | null {
  return gap ? <p class="notice">Retention has dropped {bytes(gap.to - gap.from)} here: bytes {gap.from} to {gap.to}.</p> : null;
}

/** `onGone` asks for `process` again, since it has a new gap. */
export function Log({ process, onGone }: { process: schema.Process; onGone: () => void }): VNode {
  const size = process.output_bytes;
  const [place, setPlace] = useState<Place>({ at: "end" });
  const [search, setSearch] = useState<{ text: string }>();
  /** The reader has scrolled up from the log's end, which stops the following. */
  const [isHeld, setHeld] = useState(false);
  // How much of the log the page depends on. A search can find what `process` does not yet count.
  const reach = place.at === "end" ? size : place.at === "match" ? Math.min(size, place.offset + place.length) : 0;
  const { value: page, error, reload } = useLoad(async (signal) => ({ ...(await loadPage(process, place, signal)), reach }), [place]);
  // One read for each page that arrives. On a slow link, one for each new size would never finish.
  const isStale = !isHeld && page?.place === place && page.reach !== reach;
  useEffect(() => void (isStale && reload()), [page, isStale]);
  useEffect(() => {
    if (error === undefined) return;
    if (error instanceof GoneError) onGone();
    const timer = setTimeout(reload, RETRY_MS);
    return () => clearTimeout(timer);
  }, [error]);

  const pane = useRef<HTMLDivElement>(null);
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    const element = pane.current!;
    const mark = element.querySelector("mark");
    if (mark) element.scrollTop = mark.offsetTop - element.clientHeight / 2;
    else if (!isHeld) element.scrollTop = page?.place.at === "from" ? 0 : element.scrollHeight;
  }, [page]);
  useEffect(() => {
    const focusOnSlash = (event: KeyboardEvent) => {
      if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      field.current?.focus();
    };
    addEventListener("keydown", focusOnSlash);
    return () => removeEventListener("keydown", focusOnSlash);
  }, []);

  const go = (to: Place) => {
    setHeld(false);
    setPlace(to);
  };
  const holdIfScrolledUp = () => {
    const { scrollTop, scrollHeight, clientHeight } = pane.current!;
    if (place.at === "end") setHeld(scrollTop + clientHeight < scrollHeight - BOTTOM_SLACK_PX);
  };
  const { from = 0, to = 0 } = page ?? {};
  const isPart = from > 0 || (page !== undefined && (place.at !== "end" || isHeld) && (to < size || process.output_open));
  const step = (title: string, isPossible: boolean, target: Place) => (
    <button aria-disabled={!isPossible} onClick={() => isPossible && go(target)}>{title}</button>
  );
  return (
    <>
      <form class="bar row" role="search" onSubmit={onText((text) => setSearch(text ? { text } : undefined))}>
        <input ref={field} class="grow" type="search" maxlength={256} aria-label="Search the output" placeholder="Search the whole output ( / )"
          onInput={(event) => event.currentTarget.value || setSearch(undefined)} />
        <button>Search</button>
      </form>
      {search && <Matches process={process} search={search} shown={place.at === "match" ? place.offset : undefined} show={go} />}
      <Problem error={error} />
      <div ref={pane} class="output" role="region" aria-label="Output" tabindex={0} onScroll={holdIfScrolledUp}>
        <Dropped gap={page && process.gaps.find((gap) => gap.to === from)} />
        <pre>{page && contentOf(page)}</pre>
        <Dropped gap={page && process.gaps.find((gap) => gap.from === to)} />
        {size === 0 && <p class="muted">{process.output_open ? "No output yet" : "No output"}</p>}
      </div>
      {isPart && (
        <div class="bar row pager">
          <span class="muted grow">Bytes {from.toLocaleString()} to {to.toLocaleString()} of {bytes(size)}</span>
          {step("Start", from > 0, { at: "from", offset: 0 })}
          {step("Earlier", from > 0, { at: "before", offset: from })}
          {step("Later", to < size, { at: "from", offset: to })}
          {step(process.output_open ? "Follow" : "End", place.at !== "end" || isHeld, { at: "end" })}
        </div>
      )}
    </>
  );
}
