import type { ComponentChildren, VNode } from "preact";
import type { schema } from "sandbar";
import { visible } from "./format.js";
import { useAction } from "./hooks.js";
import { client } from "./session.js";

export function Problem({ error }: { error: unknown }): VNode | null {
  if (error === undefined) return null;
  const message = visible(error instanceof Error ? error.message : "something went wrong");
  return <p class="problem" role="alert">{message}</p>;
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function SandboxState({ sandbox: { state, reason } }: { sandbox: schema.Sandbox }): VNode {
  const tone = { running: "good", starting: "busy", suspending: "busy", failed: "bad" }[state] ?? "";
  return <span class={`badge ${tone}`} title={reason ?? undefined}>{state}</span>;
}

export function ProcessState({ process: { state, exit_code, signal, reason } }: { process: schema.Process }): VNode {
  if (state !== "exited") return <span class={`badge ${state === "lost" ? "bad" : "busy"}`}>{state}</span>;
  const text = reason === "timeout" || reason === "oom" ? reason : signal ? visible(signal) : `exit ${exit_code}`;
  return <span class={`badge ${exit_code === 0 ? "good" : "bad"}`}>{text}</span>;
}

/** Stands in for a view that would wake the sandbox. */
export function NotRunning({ sandbox, reload }: { sandbox: schema.Sandbox; reload: () => void }): VNode {
  const { run, busy, error } = useAction(reload);
  // Looking at a file wakes it too, and a viewer may do that.
  const wake = () => run(() => client.api.statFile({ sandbox: sandbox.id, path: "." }));
  return (
    <Empty title={`This sandbox is ${sandbox.state}`}>
      <p>Its commands and their output can be read without waking it.</p>
      {["suspended", "failed"].includes(sandbox.state) && <button class="primary" aria-busy={busy} onClick={wake}>Wake it</button>}
      <Problem error={error} />
    </Empty>
  );
}

/** A form's handler, which gets the text of its one field. */
export function onText(use: (text: string, form: HTMLFormElement) => void): (event: Event) => void {
  return (event) => {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    use(form.querySelector("input")?.value ?? "", form);
  };
}
