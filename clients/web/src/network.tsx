import type { VNode } from "preact";
import type { schema } from "sandbar";
import { moment, visible } from "./format.js";
import { useAction, useLoad } from "./hooks.js";
import { client, mayChange } from "./session.js";
import { onText, Problem } from "./widgets.js";

const REFUSALS_MS = 2000;

export function Network({ sandbox: { id, egress }, reload }: { sandbox: schema.Sandbox; reload: () => void }): VNode {
  const { value: refusals } = useLoad((signal) => client.api.listRefusals({ sandbox: id }, { signal }), [], REFUSALS_MS);
  const { run, error } = useAction(reload);
  const change = (how: "add" | "remove", rule: string) => client.api.changeEgress({ sandbox: id, [how]: { allow: [rule] } });
  const { allow = [], forward = [] } = egress;
  const remedy = (target: string) => {
    if (allow.includes(target) || allow.includes(target.replace(/:\d+$/, ""))) return <span class="badge good">has a rule</span>;
    // The sandbox chose this text, so it must not be able to offer a pattern.
    if (!mayChange || target.includes("*")) return null;
    return <button class="primary" aria-label={`Allow ${visible(target)}`} onClick={() => run(() => change("add", target))}>Allow</button>;
  };
  const add = onText((rule, form) =>
    run(async () => {
      await change("add", rule.trim());
      form.reset();
    }),
  );
  return (
    <div class="network scrolls">
      <Problem error={error} />
      <h2>Blocked</h2>
      {refusals?.items.length === 0 && <p class="muted">Nothing has been blocked.</p>}
      <ul aria-label="Blocked">
        {refusals?.items.toSorted((a, b) => a.target.localeCompare(b.target)).map(({ target, reason, count, time }) => (
          <li key={target} class="row">
            <div class="grow">
              <code>{visible(target)}</code>
              <p class="muted">{visible(reason)} · {count === 1 ? "once, at" : `${count} times, last at`} {moment(time)}</p>
            </div>
            {remedy(target)}
          </li>
        ))}
      </ul>
      <h2>Allowed</h2>
      {allow.length + forward.length === 0 && <p class="muted">This sandbox can reach no host.</p>}
      <ul aria-label="Allowed">
        {allow.map((rule) => (
          <li key={rule} class="row">
            <code class="grow">{rule}</code>
            {mayChange && <button aria-label={`Remove ${rule}`} onClick={() => run(() => change("remove", rule))}>Remove</button>}
          </li>
        ))}
        {forward.map(({ port, to }) => <li class="row"><code>{to}</code><span class="muted">at port {port} inside</span></li>)}
      </ul>
      {mayChange && (
        <form class="row" onSubmit={add}>
          <input class="grow" aria-label="New rule" placeholder="example.com, *.example.com or example.com:443" required />
          <button>Add rule</button>
        </form>
      )}
    </div>
  );
}
