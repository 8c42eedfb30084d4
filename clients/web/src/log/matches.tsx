/** The server does the searching, so only the matches reach the page. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { schema } from "sandbar";
import { plainMatch } from "../format.js";
import { useLoad } from "../hooks.js";
import { client } from "../session.js";
import { Problem } from "../widgets.js";
import type { Place } from "./page.js";

const MATCHES = 100;
/** So that the match is in view on a narrow screen. */
const LEAD_CHARACTERS = 32;

interface Props {
  process: schema.Process;
  /** A new object starts a new search. */
  search: { text: string };
  shown?: number;
  show: (place: Place) => void;
}

function Excerpt({ match }: { match: schema.OutputMatch }): VNode {
  const [before, text, after] = plainMatch(match.before, match.text, match.after);
  const lead = before.length > LEAD_CHARACTERS ? `…${before.slice(-LEAD_CHARACTERS)}` : before;
  const line = (part: string) => part.replaceAll("\n", " ");
  return <>{line(lead)}<mark>{line(text)}</mark>{line(after)}</>;
}

export function Matches({ process, search, shown, show }: Props): VNode {
  const [resumed, setResumed] = useState({ search, offset: 0 });
  const start = resumed.search === search ? resumed.offset : 0;
  const [found, setFound] = useState<schema.OutputMatches>({ items: [], next_offset: 0 });
  const [isDone, setDone] = useState(false);
  const placeOf = ({ offset }: schema.OutputMatch): Place => ({ at: "match", offset, length: new TextEncoder().encode(search.text).length });

  const find = async (signal: AbortSignal) => {
    const query = { sandbox: process.sandbox, process: process.id, text: search.text, ignore_case: true };
    let items: schema.OutputMatch[] = [];
    setDone(false);
    setFound({ items, next_offset: start });
    for (let offset: number | null = start; offset !== null && items.length < MATCHES; ) {
      const more: schema.OutputMatches = await client.api.searchOutput({ ...query, offset, limit: MATCHES - items.length }, { signal });
      if (items.length === 0 && more.items[0]) show(placeOf(more.items[0]));
      items = [...items, ...more.items];
      offset = more.next_offset;
      setFound({ items, next_offset: offset });
    }
    setDone(true);
  };
  const { error } = useLoad(find, [search, start]);

  const { items, next_offset } = found;
  const count = `${items.length || "No"} ${start > 0 ? "more " : ""}${items.length === 1 ? "match" : "matches"}`;
  const percent = Math.floor((100 * (next_offset ?? 0)) / Math.max(process.output_bytes, 1));
  return (
    <div class="matches">
      <div class="row">
        <span class="muted grow" role="status">{next_offset === null ? count : `${isDone ? count : "Searching"}: ${percent}% read`}</span>
        {isDone && next_offset !== null && <button onClick={() => setResumed({ search, offset: next_offset })}>Next matches</button>}
      </div>
      <Problem error={error} />
      <ol aria-label="Matches">
        {items.map((match) => (
          <li key={match.offset}>
            <button aria-current={match.offset === shown} onClick={() => show(placeOf(match))}>
              <Excerpt match={match} />
            </button>
          </li>
        ))}
      </ol>
    </div>
  );
}
