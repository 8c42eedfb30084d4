// Written by clients/generate.py. Do not edit.

export type Error = {
  /** With a tenant's quota or rate: as the header Retry-After */
  retry_after_s?: number;
  code: string;
  message: string;
  /** Where to continue */
  offset?: number;
};

/** A sandbox's own env, labels and limits are merged over the template's, its mounts are added, and its egress and
 * tools replace the template's */
export type Template = {
  /** How far users may raise each of limits. By default they can only lower them. */
  max_limits?: Limits;
  /** What users may allow besides egress. By default they can only narrow it. */
  max_egress?: Egress;
  /** The audit trail also keeps what is sent to processes' input */
  record_input?: boolean;
  name?: Id;
  backend: string;
  /** host, dir:PATH, tar:PATH, oci:PATH, or a registry's reference */
  image?: string;
  /** The backend's own; see docs/backends.md */
  options?: Record<string, unknown>;
  env?: Environment;
  labels?: Labels;
  limits?: Limits;
  egress?: Egress;
  mounts?: Mounts;
  tools?: "auto";
  /** Shell commands that run once, in order. Each sandbox starts with the files that they leave. */
  setup?: Array<string>;
  /** What they may reach; nothing by default */
  setup_egress?: Egress;
  /** Keep this many unused sandboxes running */
  warm?: number;
  status?: {
    setup?: string;
    setup_error?: string;
    warm_ready?: number;
    warm_error?: string;
  };
  idle_suspend_s?: Seconds;
  ttl_s?: Seconds;
  /** No sandbox lives longer than this from its creation */
  max_ttl_s?: number;
  /** No process runs longer than this */
  max_timeout_ms?: number;
};

export type Role = "viewer" | "user" | "admin" | "operator";

export type TokenRequest = {
  /** By default, the caller's */
  tenant?: Id;
  role: Role;
  name?: string;
  /** Limits it to this sandbox, which must exist */
  sandbox?: Id;
  /** It never outlasts the expiry of the token that makes it */
  ttl_s?: number;
};

export type Token = {
  /** Null for a caller that needs no token */
  id: string | null;
  /** Only when it is made */
  token?: string;
  tenant: Id;
  role: Role;
  name: string | null;
  sandbox: string | null;
  sandbox_uid: string | null;
  /** The id of the token that made it */
  created_by: string | null;
  created_at: string | null;
  expires_at: string | null;
};

export type TokenList = {
  items: Array<Token>;
  next_cursor: NextCursor;
};

export type RotatedToken = {
  id: "server";
  /** Absent from a repeat with the same Idempotency-Key */
  token?: string;
};

export type Ticket = {
  ticket: string;
  expires_at: Time;
};

export type Quotas = {
  /** Expired ones do not count */
  sandboxes?: number;
  snapshots?: number;
  log_bytes?: number;
};

export type Rate = {
  requests_per_s: number;
  /** By default, one second's worth */
  burst?: number;
};

export type TenantSettings = {
  /** Those that it may use. By default, only default_template. */
  templates?: Array<Id>;
  /** By default, the first of templates, or else default */
  default_template?: Id;
  quotas?: Quotas;
  rate?: Rate;
};

export type Tenant = {
  name: Id;
  templates: Names;
  default_template: Id;
  quotas: Quotas;
  rate?: Rate;
  /** sandboxes, snapshots and tokens; from getTenant, log_bytes too */
  usage: Record<string, number>;
};

export type TenantList = {
  items: Array<Tenant>;
  next_cursor: NextCursor;
};

/** docs/audit.md has the types, and how the hashes are made */
export type Event = {
  seq: number;
  time: Time;
  tenant: string;
  type: string;
  sandbox: string | null;
  sandbox_uid: string | null;
  /** The caller's; null for what the server or a sandbox did */
  role: string | null;
  /** The id of the caller's token */
  token: string | null;
  digest: string;
  prev: string;
  hash: string;
  salt: string | null;
  /** Null once it is purged */
  payload: Record<string, unknown> | null;
};

export type EventList = {
  items: Array<Event>;
  next_cursor: NextCursor;
};

export type EventsHead = {
  tenant: string;
  seq: number;
  hash: string;
};

export type Verification = {
  ok: boolean;
  first_seq: number;
  last_seq: number;
  /** The hash of the event at last_seq */
  head: string | null;
  /** Events whose payloads were purged */
  erased: number;
  logs: number;
  fault: {
    message: string;
    seq: number | null;
    sandbox: string | null;
    process: string | null;
  } | null;
};

export type Login = {
  token: string;
};

export type LoginCode = {
  code: string;
  expires_at: Time;
};

export type Usage = {
  /** Those of the workload */
  processes: number;
  /** The sum of their resident sizes, so a shared page counts for each */
  memory_bytes: number;
  /** CPU time since the sandbox booted */
  cpu_ms: number;
  /** With disk: the space that /workspace takes, without mounts below it */
  disk_bytes?: number;
  /** There was too much to count in half a second, so it takes more */
  disk_partial?: boolean;
};

export type OutputMatch = {
  offset: number;
  /** Up to 120 bytes of its line */
  before: string;
  text: string;
  /** Likewise */
  after: string;
};

export type OutputMatches = {
  items: Array<OutputMatch>;
  /** Where to continue, or null at the log's present end */
  next_offset: number | null;
};

export type Id = string;

/** A relative path starts at /workspace. A byte of a name that is not UTF-8 is written as U+FFFD and two hex digits. */
export type Path = string;

export type Time = string;

/** Wait this long for the exit, and include stdout and stderr. The process goes on when the wait ends. */
export type Wait = number;

export type Environment = Record<string, string>;

export type Labels = Record<string, string>;

/** Null on the last page */
export type NextCursor = string | null;

export type Health = {
  status: "ok";
  version: string;
};

export type Backend = {
  name: string;
  available: boolean;
  /** Why not, and the remedy */
  reason: string | null;
  capabilities: Array<string>;
  /** On oci, memory needs gVisor */
  suspend_modes?: Array<SuspendMode>;
  /** For a backend whose sandboxes run on the server's machine: each limit that the machine has no means for, with the
   * reason and the remedy */
  unenforced_limits?: Record<string, string>;
};

export type BackendList = {
  items: Array<Backend>;
  next_cursor: NextCursor;
};

/** What the sandbox may reach; nothing by default */
export type Egress = {
  /** host, *.host, an IP address, or * for the public internet; each with an optional :port */
  allow?: Array<string>;
  /** Ports on the sandbox's loopback that lead outside */
  forward?: Array<{
    port: number;
    /** host:port; not needed in a removal */
    to?: string;
  }>;
  /** Secrets that the proxy sets on requests to their hosts. Those hosts must be allowed too */
  secrets?: Array<Id>;
};

export type EgressChange = {
  add?: Egress;
  remove?: Egress;
};

export type RefusalList = {
  items: Array<{
    /** host:port */
    target: string;
    reason: string;
    count: number;
    time: Time;
  }>;
  next_cursor: NextCursor;
};

export type SandboxUpdate = {
  env?: Environment;
  labels?: Labels;
  egress?: Egress;
  /** Suspend it to disk after this long with no process and no call; 300 by default, and 0 for never */
  idle_suspend_s?: Seconds;
  /** End it and remove its files this long from now; 0 for never */
  ttl_s?: Seconds;
};

/** One that cannot be enforced is an error */
export type Limits = {
  memory_mb?: number;
  cpus?: number;
  pids?: number;
  disk_mb?: number;
};

export type TemplateList = {
  items: Array<Template>;
  next_cursor: NextCursor;
};

/** Directories of the server's machine; never one that holds the server's state */
export type Mounts = Array<{
  source: string;
  /** Where it is inside; by default, at the same path */
  target?: string;
  read_only?: boolean;
}>;

export type ToolList = {
  items: Array<{
    directory: string;
    /** Some of them */
    programs: Names;
    shared_by_auto: boolean;
    /** Why not */
    reason: string | null;
  }>;
  next_cursor: NextCursor;
};

export type SandboxRequest = {
  id?: Id;
  /** "default" unless given */
  template?: Id;
  /** Start with its files, sessions and settings, in place of a template's */
  from_snapshot?: Id;
  /** Suspend it to disk after this long with no process and no call; 300 by default, and 0 for never */
  idle_suspend_s?: Seconds;
  /** End it and remove its files this long from now; 0 for never */
  ttl_s?: Seconds;
  limits?: Limits;
  /** For every process */
  env?: Environment;
  labels?: Labels;
  egress?: Egress;
  mounts?: Mounts;
  /** Share the toolchains on the server's PATH, read-only */
  tools?: "auto";
};

export type Sandbox = {
  id: Id;
  /** Never reused */
  uid: string;
  /** A call that needs a suspended or failed sandbox wakes it */
  state: string;
  /** While it is suspending or suspended */
  suspend_mode?: string | null;
  /** Those that it can use */
  suspend_modes?: Array<SuspendMode>;
  idle_suspend_s?: number;
  expires_at?: string | null;
  max_ttl_s?: number | null;
  max_timeout_ms?: number | null;
  /** Why it is suspended or failed */
  reason: string | null;
  template: string;
  backend: string;
  image?: string | null;
  limits?: Limits;
  /** What a slow start is doing */
  progress?: string | null;
  env: Environment;
  labels: Labels;
  egress: Egress;
  mounts: Mounts;
  tools: string | null;
  created_at: Time;
};

export type SandboxList = {
  items: Array<Sandbox>;
  next_cursor: NextCursor;
};

export type TerminalSize = {
  rows: number;
  cols: number;
};

/** Give either command or argv */
export type ProcessRequest = {
  /** An id runs at most once in a sandbox's life */
  id?: Id;
  /** Shell text of up to 1 MiB, run by bash, or sh without it */
  command?: string;
  argv?: Array<string>;
  /** Start from this session's shell state, and save what the command changes. Only with command. */
  session?: Id;
  cwd?: Path;
  env?: Environment;
  /** Spare what it leaves running if it exits in time, unless the template has max_timeout_ms */
  timeout_ends_at_exit?: boolean;
  /** Keep standard input open; otherwise it is empty */
  stdin?: boolean;
  /** The first bytes of standard input, up to 4 MiB */
  input?: string;
  /** Run on a terminal, whose input is always open */
  tty?: TerminalSize;
  /** One pipe for both streams, which keeps their exact order */
  merge_stderr?: boolean;
  /** Answer only once it has a pid, or has failed to start */
  wait_for_start?: boolean;
  /** Kill it and its descendants after this long; never by default */
  timeout_ms?: number;
  wait_ms?: Wait;
};

/** Bytes that retention dropped, from the first up to and not including the second */
export type Gap = {
  from: number;
  to: number;
};

export type Process = {
  id: Id;
  sandbox: Id;
  /** For display: the command or the quoted argv, cut at 1 KiB */
  command: string;
  /** If it was started with one of up to 2 KiB */
  argv?: Names;
  session: string | null;
  /** What shell state was set aside, and why */
  session_warning: string | null;
  /** Each host:port whose latest refusal to the sandbox came while this ran */
  blocked: Names;
  tty: boolean;
  /** Whether it was started with its input open */
  stdin: boolean;
  state: string;
  /** Inside the sandbox */
  pid: number | null;
  /** Higher for each later process of the sandbox. As a cursor, it lists the earlier ones. */
  number?: number;
  /** 128+n after signal n; null unless it exited */
  exit_code: number | null;
  signal: string | null;
  reason: string | null;
  /** It, or something that it started, still runs */
  active: boolean;
  output_bytes: number;
  stdout_bytes: number;
  stderr_bytes: number;
  /** The log's length when it exited or was lost */
  exit_offset: number | null;
  /** The log can still grow */
  output_open: boolean;
  /** The sandbox ended before it had delivered the whole log, so bytes may be missing from the end */
  output_cut_short: boolean;
  gaps: Array<Gap>;
  started_at: Time;
  ended_at: string | null;
  /** With wait_ms: valid UTF-8; past 1 MiB, its head and tail around a line that says what is left out */
  stdout?: string;
  stderr?: string;
  /** With wait_ms: something is left out of stdout or stderr */
  truncated?: boolean;
};

export type ProcessList = {
  items: Array<Process>;
  next_cursor: NextCursor;
};

export type Screen = {
  rows: number;
  cols: number;
  /** One for each row, without trailing blanks */
  lines: Array<string>;
  /** Counted from 0 */
  cursor: {
    row: number;
    col: number;
    visible: boolean;
  };
  /** The log up to here is drawn */
  offset: number;
  /** Text with escape sequences that puts a terminal of this size in this state */
  repaint?: string;
};

export type Names = Array<string>;

/** A list leaves out the names */
export type Session = {
  name: Id;
  cwd: string;
  state_bytes: number;
  created_at: Time;
  updated_at: Time;
  variables?: Names;
  /** Variables that a command has unset */
  unset?: Names;
  functions?: Names;
  /** With values: the entries that docs/link.md lists */
  state?: Record<string, string>;
  aliases?: Names;
};

export type SessionList = {
  items: Array<Session>;
  next_cursor: NextCursor;
};

export type InputResult = {
  /** The writer's next offset; without a writer, the bytes taken */
  offset: number;
};

export type SignalRequest = {
  signal: string;
};

export type SignalResult = {
  /** How many processes got it; 0 if none was left, also when an unanswered try with the same key ended them */
  signalled: number;
};

/** Permissions in octal, such as 0644 */
export type Mode = string;

export type FileInfo = {
  /** Absolute */
  path: string;
  type: string;
  size: number;
  mode: Mode;
  modified_at: Time;
  uid?: number;
  gid?: number;
  /** Of a regular file, with its quotes */
  etag?: string;
  /** Of a symbolic link */
  target?: string;
};

export type FileList = {
  /** The directory */
  path: string;
  items: Array<FileInfo>;
  next_cursor: NextCursor;
  /** Files and directories that could not be read to their end */
  unreadable: number;
};

export type GlobResult = {
  /** The directory */
  path: string;
  items: Array<FileInfo>;
  /** A limit on the count, the size or the time was reached, so there may be more */
  truncated: boolean;
  /** Files and directories that could not be read to their end */
  unreadable: number;
  /** Paths that .gitignore left out; a directory counts once */
  ignored: number;
};

export type GrepItem = {
  /** Absolute */
  path: string;
  /** Counted from 1 */
  line?: number;
  /** The line as UTF-8, without its end; of a long one, about 500 bytes around the match, with … for the rest */
  text?: string;
  /** False for a line of context */
  match?: boolean;
  /** With files_only, instead of line, text and match: the lines that match */
  count?: number;
};

export type GrepResult = {
  /** What was searched */
  path: string;
  items: Array<GrepItem>;
  /** A limit on the count, the size or the time was reached, so there may be more */
  truncated: boolean;
  files_searched: number;
  /** Skipped */
  binary_files: number;
  /** Files and directories that could not be read to their end */
  unreadable: number;
  /** Paths that .gitignore left out; a directory counts once */
  ignored: number;
};

export type DirectoryRequest = {
  path: Path;
  mode?: Mode;
};

export type MoveRequest = {
  from: Path;
  /** The new path itself, not a directory to move into */
  to: Path;
  /** Replace a file or an empty directory that is there */
  overwrite?: boolean;
};

export type EditRequest = {
  path: Path;
  old_string: string;
  new_string: string;
  /** Otherwise old_string must be there exactly once */
  replace_all?: boolean;
};

export type EditResult = {
  path: string;
  size: number;
  etag: string;
  replacements: number;
  /** Of the first replacement, counted from 1 */
  line: number;
};

export type WrittenFile = {
  path: string;
  /** Of the whole file */
  size: number;
  etag: string;
  /** There was no such file before */
  created: boolean;
};

export type ArchiveResult = {
  path: string;
  /** Files, directories and links */
  entries: number;
  bytes: number;
  /** FIFOs and devices, which are not made */
  skipped: number;
};

/** hello comes first, with the offset where output starts, the writer's input_offset and the process. input_ack has the
 * offset up to which the sandbox has the writer's input. gap has from and to. repaint has rows, cols and the data that
 * draws the screen as of offset. exit has all the members of the process, and is sent when exit_offset is reached;
 * exit_code is null if it was lost. end says that the log closed, and the server then closes the connection. error has
 * code and message; if it is fatal the server closes the connection, and after the code unavailable the client should
 * attach again. */
export type ServerMessage = {
  type: string;
  offset?: number;
  input_offset?: number;
  process?: Process;
  from?: number;
  to?: number;
  exit_code?: number | null;
  code?: string;
  message?: string;
  fatal?: boolean;
  rows?: number;
  cols?: number;
  data?: string;
};

/** resize has rows and cols, and signal has signal. eof ends the input after all that was sent before it. */
export type ClientMessage = {
  type: "resize" | "signal" | "eof";
  rows?: number;
  cols?: number;
  signal?: string;
};

export type Seconds = number;

/** name=value, or a name for any value. Separate several with commas; all must match. */
export type LabelSelector = string;

export type SuspendMode = "freeze" | "memory" | "disk";

export type SuspendRequest = {
  /** On kubernetes, disk by default. Elsewhere, the best that keeps its running processes */
  mode?: SuspendMode;
};

export type CopyRequest = {
  id?: Id;
};

export type RollbackRequest = {
  snapshot: Id;
};

export type DeletedSandboxes = {
  deleted: Array<Id>;
};

export type Snapshot = {
  id: Id;
  /** The sandbox that it was taken of, which may be gone */
  sandbox: string;
  sandbox_uid: string;
  template: string;
  backend: string;
  created_at: Time;
};

export type SnapshotList = {
  items: Array<Snapshot>;
  next_cursor: NextCursor;
};

/** host, *.host or an IP address; each with an optional :port */
export type SecretHosts = Array<string>;

/** If given, only a request that matches one of these gets the secret */
export type SecretRules = Array<{
  methods?: Array<string>;
  /** Whole segments, of which * stands for any one */
  path_prefix?: string;
}>;

export type SecretRequest = {
  /** The header's whole value, such as Bearer and a token */
  value: string;
  hosts: SecretHosts;
  /** Its name; Authorization by default */
  header?: string;
  /** A variable to set to a placeholder, for programs that insist on a key */
  env?: string;
  rules?: SecretRules;
};

export type Secret = {
  name: Id;
  hosts: SecretHosts;
  header: string;
  env?: string;
  rules?: SecretRules;
  /** False if the server's key does not open it; set it again */
  usable: boolean;
  updated_at: Time;
};

export type SecretList = {
  items: Array<Secret>;
  next_cursor: NextCursor;
};
