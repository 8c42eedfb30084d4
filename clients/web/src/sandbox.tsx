import { Fragment, type VNode } from "preact";
import { NotFoundError, type schema } from "sandbar";
import { Commands } from "./commands.js";
import { Files } from "./files.js";
import { bytes, visible } from "./format.js";
import { linkTo, useLoad } from "./hooks.js";
import { Network } from "./network.js";
import { client } from "./session.js";
import { Terminals } from "./terminal/terminals.js";
import { USAGE_TITLES, useUsage } from "./usage.js";
import { Empty, NotRunning, Problem, SandboxState } from "./widgets.js";

const SANDBOX_MS = 2000;
const MIB = 1024 * 1024;
const TABS = { commands: "Commands", terminal: "Terminal", files: "Files", network: "Network" };

function Usage({ sandbox }: { sandbox: schema.Sandbox }): VNode {
  const { cpus, memory_mb, pids, disk_mb } = sandbox.limits ?? {};
  const limits = [cpus && `${Math.round(100 * cpus)}%`, memory_mb && bytes(memory_mb * MIB), pids, disk_mb && bytes(disk_mb * MIB)];
  return (
    <dl class="usage">
      {useUsage(sandbox).map((text, i) => (
        <div>
          <dt>{USAGE_TITLES[i]}</dt>
          <dd>{text}{!!limits[i] && <small> of {limits[i]}</small>}</dd>
        </div>
      ))}
    </dl>
  );
}

export function SandboxPage({ id, tab, detail }: { id: string; tab: string; detail?: string }): VNode {
  const { value: sandbox, error, reload } = useLoad((signal) => client.api.getSandbox({ sandbox: id }, { signal }), [], SANDBOX_MS);
  if (error instanceof NotFoundError)
    return <Empty title={`There is no sandbox "${visible(id)}"`}><a href={linkTo()}>See all sandboxes</a></Empty>;
  if (!sandbox) return <Problem error={error} />;

  const view = () => {
    if (tab === "network") return <Network sandbox={sandbox} reload={reload} />;
    if (tab !== "terminal" && tab !== "files") return <Commands sandbox={id} chosen={detail} />;
    if (sandbox.state !== "running") return <NotRunning sandbox={sandbox} reload={reload} />;
    if (tab === "terminal") return <Terminals sandbox={id} uid={sandbox.uid} chosen={detail} />;
    return <Files key={detail} sandbox={id} path={detail || "."} />;
  };
  const facts = [`template ${sandbox.template}`, sandbox.backend, sandbox.image, sandbox.progress, sandbox.reason];
  return (
    <Fragment key={sandbox.uid}>
      <div class="row heading">
        <div class="grow">
          <div class="row">
            <h1><a href={linkTo()}>Sandboxes</a> <span class="muted">/</span> {id}</h1>
            <SandboxState sandbox={sandbox} />
          </div>
          <p class="muted">{visible(facts.filter(Boolean).join(" · "))}</p>
        </div>
        <Usage sandbox={sandbox} />
      </div>
      <Problem error={error} />
      <nav class="tabs" aria-label="Views">
        {Object.entries(TABS).map(([name, title]) => <a href={linkTo(id, name)} aria-current={name === tab && "page"}>{title}</a>)}
      </nav>
      <section class="card view">{view()}</section>
    </Fragment>
  );
}
