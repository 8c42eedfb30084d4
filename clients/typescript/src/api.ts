// Written by clients/generate.py. Do not edit.
import type * as schema from "./schema.js";
import type { Body, Bytes, CallOptions, Route } from "./transport.js";

/** One method for each operation. Its path, query, header and body arguments share one object. */
export interface Api {
  /** Describe the caller: its token, and the tenant that it works in */
  whoAmI(args?: Record<string, never>, options?: CallOptions): Promise<schema.Token>;
  /** Make a token */
  createToken(args: {
    /** By default, the caller's */
    tenant?: schema.Id;
    role: schema.Role;
    name?: string;
    /** Limits it to this sandbox, which must exist */
    sandbox?: schema.Id;
    /** It never outlasts the expiry of the token that makes it */
    ttl_s?: number;
  }, options?: CallOptions): Promise<schema.Token>;
  /** List tokens, oldest first */
  listTokens(args?: {
    tenant?: schema.Id;
    cursor?: string;
    limit?: number;
  }, options?: CallOptions): Promise<schema.TokenList>;
  /** Revoke a token, and end what is open with it */
  revokeToken(args: {
    token_id: schema.Id;
  }, options?: CallOptions): Promise<void>;
  /** Replace the token in the state directory, and end what is open with the old one */
  rotateServerToken(args?: Record<string, never>, options?: CallOptions): Promise<schema.RotatedToken>;
  /** List the tenants that have settings, tokens or sandboxes */
  listTenants(args?: Record<string, never>, options?: CallOptions): Promise<schema.TenantList>;
  /** Get a tenant's settings and usage */
  getTenant(args: {
    name: schema.Id;
  }, options?: CallOptions): Promise<schema.Tenant>;
  /** Replace a tenant's settings */
  putTenant(args: {
    name: schema.Id;
    /** Those that it may use. By default, only default_template. */
    templates?: Array<schema.Id>;
    /** By default, the first of templates, or else default */
    default_template?: schema.Id;
    quotas?: schema.Quotas;
    rate?: schema.Rate;
  }, options?: CallOptions): Promise<schema.Tenant>;
  /** Forget the settings of a tenant that has nothing left */
  deleteTenant(args: {
    name: schema.Id;
  }, options?: CallOptions): Promise<void>;
  /** Make a ticket, with which a browser can attach to this process once, within 30 s */
  createTicket(args: {
    sandbox: schema.Id;
    process: schema.Id;
  }, options?: CallOptions): Promise<schema.Ticket>;
  /** Read the tenant's audit trail, oldest first */
  listEvents(args?: {
    host?: boolean;
    sandbox?: schema.Id;
    type?: schema.Id;
    since?: string;
    cursor?: string;
    limit?: number;
    wait_ms?: number;
  }, options?: CallOptions): Promise<schema.EventList>;
  /** Get the hash of the trail's last event, once that is on disk */
  getEventsHead(args?: {
    host?: boolean;
  }, options?: CallOptions): Promise<schema.EventsHead>;
  /** Check the trail's chain and payloads, and the tenant's stored output */
  verifyEvents(args?: {
    host?: boolean;
    head?: string;
  }, options?: CallOptions): Promise<schema.Verification>;
  /** Get a sandbox */
  getSandbox(args: {
    sandbox: schema.Id;
    export?: boolean;
  }, options?: CallOptions): Promise<schema.Sandbox>;
  /** Delete a sandbox with its processes, files and logs */
  deleteSandbox(args: {
    sandbox: schema.Id;
    purge?: boolean;
  }, options?: CallOptions): Promise<void>;
  /** Replace some of a sandbox's settings, at once and with no restart */
  updateSandbox(args: {
    sandbox: schema.Id;
    env?: schema.Environment;
    labels?: schema.Labels;
    egress?: schema.Egress;
    /** Suspend it to disk after this long with no process and no call; 300 by default, and 0 for never */
    idle_suspend_s?: schema.Seconds;
    /** End it and remove its files this long from now; 0 for never */
    ttl_s?: schema.Seconds;
  }, options?: CallOptions): Promise<schema.Sandbox>;
  /** Leave a token for a browser, which can collect it once, within 2 minutes */
  createLogin(args: {
    token: string;
  }, options?: CallOptions): Promise<schema.LoginCode>;
  /** Collect what createLogin was given */
  redeemLogin(args: {
    code: string;
  }, options?: CallOptions): Promise<schema.Login>;
  /** Ask a running sandbox what it uses. This neither wakes it nor keeps it awake. */
  getUsage(args: {
    sandbox: schema.Id;
    disk?: boolean;
  }, options?: CallOptions): Promise<schema.Usage>;
  /** Find text in a log. One call reads at most 64 MiB. */
  searchOutput(args: {
    sandbox: schema.Id;
    process: schema.Id;
    text: string;
    ignore_case?: boolean;
    offset?: number;
    limit?: number;
  }, options?: CallOptions): Promise<schema.OutputMatches>;
  /** Check that the server answers */
  health(args?: Record<string, never>, options?: CallOptions): Promise<schema.Health>;
  /** Get this document */
  openapi(args?: Record<string, never>, options?: CallOptions): Promise<Record<string, unknown>>;
  /** Try each backend, and say why one cannot run */
  listBackends(args?: Record<string, never>, options?: CallOptions): Promise<schema.BackendList>;
  /** List the directories on the server's PATH that a sandbox does not see by default */
  listTools(args?: Record<string, never>, options?: CallOptions): Promise<schema.ToolList>;
  /** Stop every sandbox, and then the server */
  shutdown(args?: Record<string, never>, options?: CallOptions): Promise<void>;
  /** List templates */
  listTemplates(args?: Record<string, never>, options?: CallOptions): Promise<schema.TemplateList>;
  /** Get a template */
  getTemplate(args: {
    name: schema.Id;
  }, options?: CallOptions): Promise<schema.Template>;
  /** Define or replace a template */
  putTemplate(args: {
    name: schema.Id;
    /** How far users may raise each of limits. By default they can only lower them. */
    max_limits?: schema.Limits;
    /** What users may allow besides egress. By default they can only narrow it. */
    max_egress?: schema.Egress;
    /** The audit trail also keeps what is sent to processes' input */
    record_input?: boolean;
    backend: string;
    /** host, dir:PATH, tar:PATH, oci:PATH, or a registry's reference */
    image?: string;
    /** The backend's own; see docs/backends.md */
    options?: Record<string, unknown>;
    env?: schema.Environment;
    labels?: schema.Labels;
    limits?: schema.Limits;
    egress?: schema.Egress;
    mounts?: schema.Mounts;
    tools?: "auto";
    /** Shell commands that run once, in order. Each sandbox starts with the files that they leave. */
    setup?: Array<string>;
    /** What they may reach; nothing by default */
    setup_egress?: schema.Egress;
    /** Keep this many unused sandboxes running */
    warm?: number;
    idle_suspend_s?: schema.Seconds;
    ttl_s?: schema.Seconds;
    /** No sandbox lives longer than this from its creation */
    max_ttl_s?: number;
    /** No process runs longer than this */
    max_timeout_ms?: number;
  }, options?: CallOptions): Promise<schema.Template>;
  /** Delete a template; "default" goes back to the built-in one */
  deleteTemplate(args: {
    name: schema.Id;
  }, options?: CallOptions): Promise<void>;
  /** Create a sandbox, and wait until it runs */
  createSandbox(args?: {
    id?: schema.Id;
    /** "default" unless given */
    template?: schema.Id;
    /** Start with its files, sessions and settings, in place of a template's */
    from_snapshot?: schema.Id;
    /** Suspend it to disk after this long with no process and no call; 300 by default, and 0 for never */
    idle_suspend_s?: schema.Seconds;
    /** End it and remove its files this long from now; 0 for never */
    ttl_s?: schema.Seconds;
    limits?: schema.Limits;
    /** For every process */
    env?: schema.Environment;
    labels?: schema.Labels;
    egress?: schema.Egress;
    mounts?: schema.Mounts;
    /** Share the toolchains on the server's PATH, read-only */
    tools?: "auto";
  }, options?: CallOptions): Promise<schema.Sandbox>;
  /** List sandboxes, oldest first */
  listSandboxes(args?: {
    label?: schema.LabelSelector;
    state?: "all" | "starting" | "running" | "suspending" | "suspended" | "deleting" | "failed" | "expired";
    cursor?: string;
    limit?: number;
  }, options?: CallOptions): Promise<schema.SandboxList>;
  /** Delete every sandbox that has these labels */
  deleteSandboxes(args: {
    label: schema.LabelSelector;
  }, options?: CallOptions): Promise<schema.DeletedSandboxes>;
  /** Add or remove egress rules, keeping the others */
  changeEgress(args: {
    sandbox: schema.Id;
    add?: schema.Egress;
    remove?: schema.Egress;
  }, options?: CallOptions): Promise<schema.Sandbox>;
  /** List the 64 destinations that the sandbox was most recently refused, newest first */
  listRefusals(args: {
    sandbox: schema.Id;
  }, options?: CallOptions): Promise<schema.RefusalList>;
  /** Start a process */
  startProcess(args: {
    sandbox: schema.Id;
    /** An id runs at most once in a sandbox's life */
    id?: schema.Id;
    /** Shell text of up to 1 MiB, run by bash, or sh without it */
    command?: string;
    argv?: Array<string>;
    /** Start from this session's shell state, and save what the command changes. Only with command. */
    session?: schema.Id;
    cwd?: schema.Path;
    env?: schema.Environment;
    /** Spare what it leaves running if it exits in time, unless the template has max_timeout_ms */
    timeout_ends_at_exit?: boolean;
    /** Keep standard input open; otherwise it is empty */
    stdin?: boolean;
    /** The first bytes of standard input, up to 4 MiB */
    input?: string;
    /** Run on a terminal, whose input is always open */
    tty?: schema.TerminalSize;
    /** One pipe for both streams, which keeps their exact order */
    merge_stderr?: boolean;
    /** Answer only once it has a pid, or has failed to start */
    wait_for_start?: boolean;
    /** Kill it and its descendants after this long; never by default */
    timeout_ms?: number;
    wait_ms?: schema.Wait;
  }, options?: CallOptions): Promise<schema.Process>;
  /** List processes, newest first */
  listProcesses(args: {
    sandbox: schema.Id;
    cursor?: string;
    limit?: number;
    active?: boolean;
  }, options?: CallOptions): Promise<schema.ProcessList>;
  /** Get a process, or wait for it */
  getProcess(args: {
    sandbox: schema.Id;
    process: schema.Id;
    wait_ms?: schema.Wait;
  }, options?: CallOptions): Promise<schema.Process>;
  /** Read or follow the log */
  readOutput(args: {
    sandbox: schema.Id;
    process: schema.Id;
    offset?: number;
    limit?: number;
    follow?: "exit" | "close" | "settled";
    stream?: "stdout" | "stderr";
  }, options?: CallOptions): Promise<Bytes>;
  /** Write to standard input */
  writeInput(args: {
    sandbox: schema.Id;
    process: schema.Id;
    writer?: schema.Id;
    offset?: number;
    close?: boolean;
    body: Body;
  }, options?: CallOptions): Promise<schema.InputResult>;
  /** Signal a process and all its descendants */
  signalProcess(args: {
    sandbox: schema.Id;
    process: schema.Id;
    signal: string;
  }, options?: CallOptions): Promise<schema.SignalResult>;
  /** Resize a terminal */
  resizeProcess(args: {
    sandbox: schema.Id;
    process: schema.Id;
    rows: number;
    cols: number;
  }, options?: CallOptions): Promise<void>;
  /** Get a terminal as a person sees it */
  getScreen(args: {
    sandbox: schema.Id;
    process: schema.Id;
    repaint?: boolean;
  }, options?: CallOptions): Promise<schema.Screen>;
  /** List shell sessions, oldest first */
  listSessions(args: {
    sandbox: schema.Id;
    cursor?: string;
    limit?: number;
  }, options?: CallOptions): Promise<schema.SessionList>;
  /** Get a shell session, with the names of what it holds */
  getSession(args: {
    sandbox: schema.Id;
    session: schema.Id;
    values?: boolean;
  }, options?: CallOptions): Promise<schema.Session>;
  /** Forget a shell session's state */
  deleteSession(args: {
    sandbox: schema.Id;
    session: schema.Id;
  }, options?: CallOptions): Promise<void>;
  /** Download a file */
  readFile(args: {
    sandbox: schema.Id;
    path: schema.Path;
    offset?: number;
    length?: number;
    range?: string;
    if_range?: string;
    if_match?: string;
    if_none_match?: string;
  }, options?: CallOptions): Promise<Bytes>;
  /** Upload a file */
  writeFile(args: {
    sandbox: schema.Id;
    path: schema.Path;
    append?: boolean;
    offset?: number;
    keep_mode?: boolean;
    mode?: schema.Mode;
    if_match?: string;
    if_none_match?: string;
    body: Body;
  }, options?: CallOptions): Promise<schema.WrittenFile>;
  /** Delete a file, a symbolic link or a directory */
  deleteFile(args: {
    sandbox: schema.Id;
    path: schema.Path;
    recursive?: boolean;
    if_match?: string;
  }, options?: CallOptions): Promise<void>;
  /** Describe a file */
  statFile(args: {
    sandbox: schema.Id;
    path: schema.Path;
    follow?: boolean;
  }, options?: CallOptions): Promise<schema.FileInfo>;
  /** List a directory by name, each directory before its content */
  listFiles(args: {
    sandbox: schema.Id;
    path?: schema.Path;
    depth?: number;
    skip_ignored?: boolean;
    cursor?: string;
    limit?: number;
  }, options?: CallOptions): Promise<schema.FileList>;
  /** Find files by name */
  globFiles(args: {
    sandbox: schema.Id;
    pattern: string;
    path?: schema.Path;
    include_ignored?: boolean;
    sort?: "path" | "modified";
    limit?: number;
  }, options?: CallOptions): Promise<schema.GlobResult>;
  /** Search a file, or the files in a directory, line by line */
  grepFiles(args: {
    sandbox: schema.Id;
    pattern: string;
    path?: schema.Path;
    glob?: string;
    literal?: boolean;
    ignore_case?: boolean;
    context?: number;
    files_only?: boolean;
    include_ignored?: boolean;
    limit?: number;
  }, options?: CallOptions): Promise<schema.GrepResult>;
  /** Make a directory and its missing parents */
  makeDirectory(args: {
    sandbox: schema.Id;
    path: schema.Path;
    mode?: schema.Mode;
  }, options?: CallOptions): Promise<schema.FileInfo>;
  /** Move or rename a file or a directory */
  moveFile(args: {
    sandbox: schema.Id;
    from: schema.Path;
    /** The new path itself, not a directory to move into */
    to: schema.Path;
    /** Replace a file or an empty directory that is there */
    overwrite?: boolean;
  }, options?: CallOptions): Promise<schema.FileInfo>;
  /** Replace exact text in a file */
  editFile(args: {
    sandbox: schema.Id;
    if_match?: string;
    path: schema.Path;
    old_string: string;
    new_string: string;
    /** Otherwise old_string must be there exactly once */
    replace_all?: boolean;
  }, options?: CallOptions): Promise<schema.EditResult>;
  /** Download a directory's content, or one file, as tar */
  readArchive(args: {
    sandbox: schema.Id;
    path: schema.Path;
    name?: string;
  }, options?: CallOptions): Promise<Bytes>;
  /** Unpack a tar archive into a directory */
  writeArchive(args: {
    sandbox: schema.Id;
    path: schema.Path;
    body: Body;
  }, options?: CallOptions): Promise<schema.ArchiveResult>;
  /** Suspend a sandbox, and wait until it is suspended */
  suspendSandbox(args: {
    sandbox: schema.Id;
    /** On kubernetes, disk by default. Elsewhere, the best that keeps its running processes */
    mode?: schema.SuspendMode;
  }, options?: CallOptions): Promise<schema.Sandbox>;
  /** Wake a sandbox, and wait until it runs */
  resumeSandbox(args: {
    sandbox: schema.Id;
  }, options?: CallOptions): Promise<schema.Sandbox>;
  /** Save a sandbox's files and sessions */
  createSnapshot(args: {
    sandbox: schema.Id;
    id?: schema.Id;
  }, options?: CallOptions): Promise<schema.Snapshot>;
  /** Create a sandbox with a copy of this one's files, sessions and settings */
  forkSandbox(args: {
    sandbox: schema.Id;
    id?: schema.Id;
  }, options?: CallOptions): Promise<schema.Sandbox>;
  /** Replace a sandbox's files and sessions with a snapshot's */
  rollbackSandbox(args: {
    sandbox: schema.Id;
    snapshot: schema.Id;
  }, options?: CallOptions): Promise<schema.Sandbox>;
  /** Read or follow the log of a template's setup */
  readSetupOutput(args: {
    name: schema.Id;
    offset?: number;
    follow?: "exit" | "close";
  }, options?: CallOptions): Promise<Bytes>;
  /** List snapshots, oldest first */
  listSnapshots(args?: {
    sandbox?: schema.Id;
    cursor?: string;
    limit?: number;
  }, options?: CallOptions): Promise<schema.SnapshotList>;
  /** Get a snapshot */
  getSnapshot(args: {
    snapshot: schema.Id;
  }, options?: CallOptions): Promise<schema.Snapshot>;
  /** Delete a snapshot; sandboxes made from it are not affected */
  deleteSnapshot(args: {
    snapshot: schema.Id;
  }, options?: CallOptions): Promise<void>;
  /** Get the server's metrics, in Prometheus's text format */
  getMetrics(args?: Record<string, never>, options?: CallOptions): Promise<Bytes>;
  /** List the tenant's secrets, without their values */
  listSecrets(args?: Record<string, never>, options?: CallOptions): Promise<schema.SecretList>;
  /** Get a secret, without its value */
  getSecret(args: {
    name: schema.Id;
  }, options?: CallOptions): Promise<schema.Secret>;
  /** Define or replace a secret */
  putSecret(args: {
    name: schema.Id;
    /** The header's whole value, such as Bearer and a token */
    value: string;
    hosts: schema.SecretHosts;
    /** Its name; Authorization by default */
    header?: string;
    /** A variable to set to a placeholder, for programs that insist on a key */
    env?: string;
    rules?: schema.SecretRules;
  }, options?: CallOptions): Promise<schema.Secret>;
  /** Delete a secret, and cut the requests that carry it */
  deleteSecret(args: {
    name: schema.Id;
  }, options?: CallOptions): Promise<void>;
}

export const routes = {
  whoAmI: {"method": "GET", "path": "/v1/whoami", "gives_json": true},
  createToken: {"method": "POST", "path": "/v1/tokens", "sends": "application/json", "gives_json": true},
  listTokens: {"method": "GET", "path": "/v1/tokens", "query": ["tenant", "cursor", "limit"], "gives_json": true},
  revokeToken: {"method": "DELETE", "path": "/v1/tokens/{token_id}"},
  rotateServerToken: {"method": "POST", "path": "/v1/tokens/server/rotate", "gives_json": true},
  listTenants: {"method": "GET", "path": "/v1/tenants", "gives_json": true},
  getTenant: {"method": "GET", "path": "/v1/tenants/{name}", "gives_json": true},
  putTenant: {"method": "PUT", "path": "/v1/tenants/{name}", "sends": "application/json", "gives_json": true},
  deleteTenant: {"method": "DELETE", "path": "/v1/tenants/{name}"},
  createTicket: {"method": "POST", "path": "/v1/sandboxes/{sandbox}/processes/{process}/tickets", "gives_json": true},
  listEvents: {"method": "GET", "path": "/v1/events", "query": ["host", "sandbox", "type", "since", "cursor", "limit", "wait_ms", "format", "follow"], "gives_json": true},
  getEventsHead: {"method": "GET", "path": "/v1/events/head", "query": ["host"], "gives_json": true},
  verifyEvents: {"method": "GET", "path": "/v1/events/verify", "query": ["host", "head"], "gives_json": true},
  getSandbox: {"method": "GET", "path": "/v1/sandboxes/{sandbox}", "query": ["export"], "gives_json": true},
  deleteSandbox: {"method": "DELETE", "path": "/v1/sandboxes/{sandbox}", "query": ["purge"]},
  updateSandbox: {"method": "PATCH", "path": "/v1/sandboxes/{sandbox}", "sends": "application/json", "gives_json": true},
  createLogin: {"method": "POST", "path": "/v1/logins", "sends": "application/json", "gives_json": true},
  redeemLogin: {"method": "POST", "path": "/v1/logins/redeem", "query": ["code"], "gives_json": true},
  getUsage: {"method": "GET", "path": "/v1/sandboxes/{sandbox}/usage", "query": ["disk"], "gives_json": true},
  searchOutput: {"method": "GET", "path": "/v1/sandboxes/{sandbox}/processes/{process}/output/search", "query": ["text", "ignore_case", "offset", "limit"], "gives_json": true},
  health: {"method": "GET", "path": "/healthz", "gives_json": true},
  openapi: {"method": "GET", "path": "/v1/openapi.json", "gives_json": true},
  listBackends: {"method": "GET", "path": "/v1/backends", "gives_json": true},
  listTools: {"method": "GET", "path": "/v1/tools", "gives_json": true},
  shutdown: {"method": "POST", "path": "/v1/shutdown"},
  listTemplates: {"method": "GET", "path": "/v1/templates", "gives_json": true},
  getTemplate: {"method": "GET", "path": "/v1/templates/{name}", "gives_json": true},
  putTemplate: {"method": "PUT", "path": "/v1/templates/{name}", "sends": "application/json", "gives_json": true},
  deleteTemplate: {"method": "DELETE", "path": "/v1/templates/{name}"},
  createSandbox: {"method": "POST", "path": "/v1/sandboxes", "sends": "application/json", "gives_json": true},
  listSandboxes: {"method": "GET", "path": "/v1/sandboxes", "query": ["label", "state", "cursor", "limit"], "gives_json": true},
  deleteSandboxes: {"method": "DELETE", "path": "/v1/sandboxes", "query": ["label"], "gives_json": true},
  changeEgress: {"method": "POST", "path": "/v1/sandboxes/{sandbox}/egress", "sends": "application/json", "gives_json": true},
  listRefusals: {"method": "GET", "path": "/v1/sandboxes/{sandbox}/refusals", "gives_json": true},
  visitPort: {"method": "GET", "path": "/v1/sandboxes/{sandbox}/ports/{port}/{rest}"},
  connectPort: {"method": "GET", "path": "/v1/sandboxes/{sandbox}/tunnels/{port}"},
  startProcess: {"method": "POST", "path": "/v1/sandboxes/{sandbox}/processes", "sends": "application/json", "gives_json": true},
  listProcesses: {"method": "GET", "path": "/v1/sandboxes/{sandbox}/processes", "query": ["cursor", "limit", "active"], "gives_json": true},
  getProcess: {"method": "GET", "path": "/v1/sandboxes/{sandbox}/processes/{process}", "query": ["wait_ms"], "gives_json": true},
  readOutput: {"method": "GET", "path": "/v1/sandboxes/{sandbox}/processes/{process}/output", "query": ["offset", "limit", "follow", "stream"]},
  attach: {"method": "GET", "path": "/v1/sandboxes/{sandbox}/processes/{process}/attach", "query": ["offset", "writer", "ticket", "repaint"]},
  writeInput: {"method": "POST", "path": "/v1/sandboxes/{sandbox}/processes/{process}/input", "query": ["writer", "offset", "close"], "sends": "application/octet-stream", "gives_json": true},
  signalProcess: {"method": "POST", "path": "/v1/sandboxes/{sandbox}/processes/{process}/signal", "sends": "application/json", "gives_json": true},
  resizeProcess: {"method": "POST", "path": "/v1/sandboxes/{sandbox}/processes/{process}/resize", "sends": "application/json"},
  getScreen: {"method": "GET", "path": "/v1/sandboxes/{sandbox}/processes/{process}/screen", "query": ["repaint"], "gives_json": true},
  listSessions: {"method": "GET", "path": "/v1/sandboxes/{sandbox}/sessions", "query": ["cursor", "limit"], "gives_json": true},
  getSession: {"method": "GET", "path": "/v1/sandboxes/{sandbox}/sessions/{session}", "query": ["values"], "gives_json": true},
  deleteSession: {"method": "DELETE", "path": "/v1/sandboxes/{sandbox}/sessions/{session}"},
  readFile: {"method": "GET", "path": "/v1/sandboxes/{sandbox}/files", "query": ["path", "offset", "length"], "headers": {"range": "Range", "if_range": "If-Range", "if_match": "If-Match", "if_none_match": "If-None-Match"}},
  writeFile: {"method": "PUT", "path": "/v1/sandboxes/{sandbox}/files", "query": ["path", "append", "offset", "keep_mode", "mode"], "headers": {"if_match": "If-Match", "if_none_match": "If-None-Match"}, "sends": "application/octet-stream", "gives_json": true},
  deleteFile: {"method": "DELETE", "path": "/v1/sandboxes/{sandbox}/files", "query": ["path", "recursive"], "headers": {"if_match": "If-Match"}},
  statFile: {"method": "GET", "path": "/v1/sandboxes/{sandbox}/files/stat", "query": ["path", "follow"], "gives_json": true},
  listFiles: {"method": "GET", "path": "/v1/sandboxes/{sandbox}/files/list", "query": ["path", "depth", "skip_ignored", "cursor", "limit"], "gives_json": true},
  globFiles: {"method": "GET", "path": "/v1/sandboxes/{sandbox}/files/glob", "query": ["pattern", "path", "include_ignored", "sort", "limit"], "gives_json": true},
  grepFiles: {"method": "GET", "path": "/v1/sandboxes/{sandbox}/files/grep", "query": ["pattern", "path", "glob", "literal", "ignore_case", "context", "files_only", "include_ignored", "limit"], "gives_json": true},
  watchFiles: {"method": "GET", "path": "/v1/sandboxes/{sandbox}/files/watch", "query": ["path", "recursive", "skip_ignored"]},
  makeDirectory: {"method": "POST", "path": "/v1/sandboxes/{sandbox}/files/mkdir", "sends": "application/json", "gives_json": true},
  moveFile: {"method": "POST", "path": "/v1/sandboxes/{sandbox}/files/move", "sends": "application/json", "gives_json": true},
  editFile: {"method": "POST", "path": "/v1/sandboxes/{sandbox}/files/edit", "headers": {"if_match": "If-Match"}, "sends": "application/json", "gives_json": true},
  readArchive: {"method": "GET", "path": "/v1/sandboxes/{sandbox}/files/archive", "query": ["path", "name"]},
  writeArchive: {"method": "PUT", "path": "/v1/sandboxes/{sandbox}/files/archive", "query": ["path"], "sends": "application/x-tar", "gives_json": true},
  mcp: {"method": "POST", "path": "/mcp", "sends": "application/json"},
  sandboxMcp: {"method": "POST", "path": "/v1/sandboxes/{sandbox}/mcp", "sends": "application/json"},
  suspendSandbox: {"method": "POST", "path": "/v1/sandboxes/{sandbox}/suspend", "sends": "application/json", "gives_json": true},
  resumeSandbox: {"method": "POST", "path": "/v1/sandboxes/{sandbox}/resume", "gives_json": true},
  createSnapshot: {"method": "POST", "path": "/v1/sandboxes/{sandbox}/snapshots", "sends": "application/json", "gives_json": true},
  forkSandbox: {"method": "POST", "path": "/v1/sandboxes/{sandbox}/fork", "sends": "application/json", "gives_json": true},
  rollbackSandbox: {"method": "POST", "path": "/v1/sandboxes/{sandbox}/rollback", "sends": "application/json", "gives_json": true},
  readSetupOutput: {"method": "GET", "path": "/v1/templates/{name}/setup/output", "query": ["offset", "follow"]},
  listSnapshots: {"method": "GET", "path": "/v1/snapshots", "query": ["sandbox", "cursor", "limit"], "gives_json": true},
  getSnapshot: {"method": "GET", "path": "/v1/snapshots/{snapshot}", "gives_json": true},
  deleteSnapshot: {"method": "DELETE", "path": "/v1/snapshots/{snapshot}"},
  getMetrics: {"method": "GET", "path": "/metrics"},
  listSecrets: {"method": "GET", "path": "/v1/secrets", "gives_json": true},
  getSecret: {"method": "GET", "path": "/v1/secrets/{name}", "gives_json": true},
  putSecret: {"method": "PUT", "path": "/v1/secrets/{name}", "sends": "application/json", "gives_json": true},
  deleteSecret: {"method": "DELETE", "path": "/v1/secrets/{name}"},
} satisfies Record<string, Route>;

export const routesWithoutMethod = ["attach", "connectPort", "mcp", "sandboxMcp", "visitPort", "watchFiles"];
