import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { schema } from "sandbar";
import { moment, visible } from "./format.js";
import { linkTo, useLoad } from "./hooks.js";
import { client } from "./session.js";
import { USAGE_TITLES, useUsage } from "./usage.js";
import { Empty, Problem, SandboxState } from "./widgets.js";

const LIST_MS = 2000;
/** Each running one that is shown is asked for its usage. */
const ROWS = 25;

function labelsOf(sandbox: schema.Sandbox): string[] {
  return Object.entries(sandbox.labels).map(([name, value]) => visible(`${name}=${value}`));
}

function Row({ sandbox }: { sandbox: schema.Sandbox }): VNode {
  return (
    <tr>
      <th scope="row" class="fill">
        <a href={linkTo(sandbox.id)}>{sandbox.id}</a>
        {labelsOf(sandbox).map((label) => <span class="label wide-only" title={label}>{label}</span>)}
      </th>
      <td><SandboxState sandbox={sandbox} /></td>
      {useUsage(sandbox).map((text, column) => <td class={column < 2 ? "number" : "number wide-only"}>{text}</td>)}
      <td class="muted wide-only">{sandbox.template}</td>
      <td class="muted wide-only">{moment(sandbox.created_at)}</td>
    </tr>
  );
}

/** Running ones first, and then the newest. */
async function loadAll(): Promise<schema.Sandbox[]> {
  const all = [];
  for await (const sandbox of client.list({ limit: 1000 })) all.push(sandbox);
  return all.sort((a, b) => +(b.state === "running") - +(a.state === "running") || b.created_at.localeCompare(a.created_at));
}

export function SandboxList(): VNode {
  const { value: all, error } = useLoad(loadAll, [], LIST_MS);
  const [filter, setFilter] = useState("");
  const [rows, setRows] = useState(ROWS);
  const matches = (each: schema.Sandbox) =>
    [each.id, each.state, each.template, ...labelsOf(each)].join(" ").toLowerCase().includes(filter.toLowerCase());
  const chosen = all?.filter(matches) ?? [];
  return (
    <>
      <div class="row heading">
        <h1>Sandboxes</h1>
        <span class="muted grow">{all && `${all.filter((each) => each.state === "running").length} of ${all.length} running`}</span>
        <input type="search" aria-label="Filter" placeholder="Filter by name, label or state" onInput={(event) => setFilter(event.currentTarget.value)} />
      </div>
      <Problem error={error} />
      <div class="card scrolls">
        {all?.length === 0 && <Empty title="No sandboxes yet"><p>Make one with <code>sandbar create</code>, or connect a harness with <code>sandbar setup</code>.</p></Empty>}
        {!!all?.length && chosen.length === 0 && <Empty title="No sandbox matches" />}
        {chosen.length > 0 && (
          <table>
            <thead>
              <tr>
                <th>Name</th>
                <th>State</th>
                {USAGE_TITLES.map((title, column) => <th class={column < 2 ? "number" : "number wide-only"}>{title}</th>)}
                <th class="wide-only">Template</th>
                <th class="wide-only">Created</th>
              </tr>
            </thead>
            <tbody>{chosen.slice(0, rows).map((sandbox) => <Row key={sandbox.uid} sandbox={sandbox} />)}</tbody>
          </table>
        )}
        {chosen.length > rows && <button class="more" onClick={() => setRows(rows + ROWS)}>Show more</button>}
      </div>
    </>
  );
}
