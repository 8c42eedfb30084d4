# Written by clients/generate.py. Do not edit.
from typing import Any, Literal, NotRequired, TypedDict

Role = Literal["viewer", "user", "admin", "operator"]
SuspendMode = Literal["freeze", "memory", "disk"]


class Token(TypedDict):
    id: str | None
    token: NotRequired[str]
    tenant: str
    role: Literal["viewer", "user", "admin", "operator"]
    name: str | None
    sandbox: str | None
    sandbox_uid: str | None
    created_by: str | None
    created_at: str | None
    expires_at: str | None


class TokenList(TypedDict):
    items: list[Token]
    next_cursor: str | None


class RotatedToken(TypedDict):
    id: Literal["server"]
    token: NotRequired[str]


class Quotas(TypedDict):
    sandboxes: NotRequired[int]
    snapshots: NotRequired[int]
    log_bytes: NotRequired[int]


class Rate(TypedDict):
    requests_per_s: float
    burst: NotRequired[int]


class Tenant(TypedDict):
    name: str
    templates: list[str]
    default_template: str
    quotas: Quotas
    rate: NotRequired[Rate]
    usage: dict[str, int]


class TenantList(TypedDict):
    items: list[Tenant]
    next_cursor: str | None


class Ticket(TypedDict):
    ticket: str
    expires_at: str


class Event(TypedDict):
    seq: int
    time: str
    tenant: str
    type: str
    sandbox: str | None
    sandbox_uid: str | None
    role: str | None
    token: str | None
    digest: str
    prev: str
    hash: str
    salt: str | None
    payload: dict[str, Any] | None


class EventList(TypedDict):
    items: list[Event]
    next_cursor: str | None


class EventsHead(TypedDict):
    tenant: str
    seq: int
    hash: str


class VerificationFault(TypedDict):
    message: str
    seq: int | None
    sandbox: str | None
    process: str | None


class Verification(TypedDict):
    ok: bool
    first_seq: int
    last_seq: int
    head: str | None
    erased: int
    logs: int
    fault: VerificationFault | None


class Limits(TypedDict):
    memory_mb: NotRequired[int]
    cpus: NotRequired[float]
    pids: NotRequired[int]
    disk_mb: NotRequired[int]


class EgressForwardItem(TypedDict):
    port: int
    to: NotRequired[str]


class Egress(TypedDict):
    allow: NotRequired[list[str]]
    forward: NotRequired[list[EgressForwardItem]]
    secrets: NotRequired[list[str]]


class MountsItem(TypedDict):
    source: str
    target: NotRequired[str]
    read_only: NotRequired[bool]


class Sandbox(TypedDict):
    id: str
    uid: str
    state: str
    suspend_mode: NotRequired[str | None]
    suspend_modes: NotRequired[list[Literal["freeze", "memory", "disk"]]]
    idle_suspend_s: NotRequired[int]
    expires_at: NotRequired[str | None]
    max_ttl_s: NotRequired[int | None]
    max_timeout_ms: NotRequired[int | None]
    reason: str | None
    template: str
    backend: str
    image: NotRequired[str | None]
    limits: NotRequired[Limits]
    progress: NotRequired[str | None]
    env: dict[str, str]
    labels: dict[str, str]
    egress: Egress
    mounts: list[MountsItem]
    tools: str | None
    created_at: str


class LoginCode(TypedDict):
    code: str
    expires_at: str


class Login(TypedDict):
    token: str


class Usage(TypedDict):
    processes: int
    memory_bytes: int
    cpu_ms: int
    disk_bytes: NotRequired[int]
    disk_partial: NotRequired[bool]


class OutputMatch(TypedDict):
    offset: int
    before: str
    text: str
    after: str


class OutputMatches(TypedDict):
    items: list[OutputMatch]
    next_offset: int | None


class Health(TypedDict):
    status: Literal["ok"]
    version: str


class Backend(TypedDict):
    name: str
    available: bool
    reason: str | None
    capabilities: list[str]
    suspend_modes: NotRequired[list[Literal["freeze", "memory", "disk"]]]
    unenforced_limits: NotRequired[dict[str, str]]


class BackendList(TypedDict):
    items: list[Backend]
    next_cursor: str | None


class ToolListItemsItem(TypedDict):
    directory: str
    programs: list[str]
    shared_by_auto: bool
    reason: str | None


class ToolList(TypedDict):
    items: list[ToolListItemsItem]
    next_cursor: str | None


class TemplateStatus(TypedDict):
    setup: NotRequired[str]
    setup_error: NotRequired[str]
    warm_ready: NotRequired[int]
    warm_error: NotRequired[str]


class Template(TypedDict):
    max_limits: NotRequired[Limits]
    max_egress: NotRequired[Egress]
    record_input: NotRequired[bool]
    name: NotRequired[str]
    backend: str
    image: NotRequired[str]
    options: NotRequired[dict[str, Any]]
    env: NotRequired[dict[str, str]]
    labels: NotRequired[dict[str, str]]
    limits: NotRequired[Limits]
    egress: NotRequired[Egress]
    mounts: NotRequired[list[MountsItem]]
    tools: NotRequired[Literal["auto"]]
    setup: NotRequired[list[str]]
    setup_egress: NotRequired[Egress]
    warm: NotRequired[int]
    status: NotRequired[TemplateStatus]
    idle_suspend_s: NotRequired[int]
    ttl_s: NotRequired[int]
    max_ttl_s: NotRequired[int]
    max_timeout_ms: NotRequired[int]


class TemplateList(TypedDict):
    items: list[Template]
    next_cursor: str | None


class SandboxList(TypedDict):
    items: list[Sandbox]
    next_cursor: str | None


class DeletedSandboxes(TypedDict):
    deleted: list[str]


class RefusalListItemsItem(TypedDict):
    target: str
    reason: str
    count: int
    time: str


class RefusalList(TypedDict):
    items: list[RefusalListItemsItem]
    next_cursor: str | None


Gap = TypedDict("Gap", {"from": int, "to": int})


class Process(TypedDict):
    id: str
    sandbox: str
    command: str
    argv: NotRequired[list[str]]
    session: str | None
    session_warning: str | None
    blocked: list[str]
    tty: bool
    stdin: bool
    state: str
    pid: int | None
    number: NotRequired[int]
    exit_code: int | None
    signal: str | None
    reason: str | None
    active: bool
    output_bytes: int
    stdout_bytes: int
    stderr_bytes: int
    exit_offset: int | None
    output_open: bool
    output_cut_short: bool
    gaps: list[Gap]
    started_at: str
    ended_at: str | None
    stdout: NotRequired[str]
    stderr: NotRequired[str]
    truncated: NotRequired[bool]


class TerminalSize(TypedDict):
    rows: int
    cols: int


class ProcessList(TypedDict):
    items: list[Process]
    next_cursor: str | None


class InputResult(TypedDict):
    offset: int


class SignalResult(TypedDict):
    signalled: int


class ScreenCursor(TypedDict):
    row: int
    col: int
    visible: bool


class Screen(TypedDict):
    rows: int
    cols: int
    lines: list[str]
    cursor: ScreenCursor
    offset: int
    repaint: NotRequired[str]


class Session(TypedDict):
    name: str
    cwd: str
    state_bytes: int
    created_at: str
    updated_at: str
    variables: NotRequired[list[str]]
    unset: NotRequired[list[str]]
    functions: NotRequired[list[str]]
    state: NotRequired[dict[str, str]]
    aliases: NotRequired[list[str]]


class SessionList(TypedDict):
    items: list[Session]
    next_cursor: str | None


class WrittenFile(TypedDict):
    path: str
    size: int
    etag: str
    created: bool


class FileInfo(TypedDict):
    path: str
    type: str
    size: int
    mode: str
    modified_at: str
    uid: NotRequired[int]
    gid: NotRequired[int]
    etag: NotRequired[str]
    target: NotRequired[str]


class FileList(TypedDict):
    path: str
    items: list[FileInfo]
    next_cursor: str | None
    unreadable: int


class GlobResult(TypedDict):
    path: str
    items: list[FileInfo]
    truncated: bool
    unreadable: int
    ignored: int


class GrepItem(TypedDict):
    path: str
    line: NotRequired[int]
    text: NotRequired[str]
    match: NotRequired[bool]
    count: NotRequired[int]


class GrepResult(TypedDict):
    path: str
    items: list[GrepItem]
    truncated: bool
    files_searched: int
    binary_files: int
    unreadable: int
    ignored: int


class EditResult(TypedDict):
    path: str
    size: int
    etag: str
    replacements: int
    line: int


class ArchiveResult(TypedDict):
    path: str
    entries: int
    bytes: int
    skipped: int


class Snapshot(TypedDict):
    id: str
    sandbox: str
    sandbox_uid: str
    template: str
    backend: str
    created_at: str


class SnapshotList(TypedDict):
    items: list[Snapshot]
    next_cursor: str | None


class SecretRulesItem(TypedDict):
    methods: NotRequired[list[str]]
    path_prefix: NotRequired[str]


class Secret(TypedDict):
    name: str
    hosts: list[str]
    header: str
    env: NotRequired[str]
    rules: NotRequired[list[SecretRulesItem]]
    usable: bool
    updated_at: str


class SecretList(TypedDict):
    items: list[Secret]
    next_cursor: str | None


class Error(TypedDict):
    retry_after_s: NotRequired[int]
    code: str
    message: str
    offset: NotRequired[int]


class TokenRequest(TypedDict):
    tenant: NotRequired[str]
    role: Literal["viewer", "user", "admin", "operator"]
    name: NotRequired[str]
    sandbox: NotRequired[str]
    ttl_s: NotRequired[int]


class TenantSettings(TypedDict):
    templates: NotRequired[list[str]]
    default_template: NotRequired[str]
    quotas: NotRequired[Quotas]
    rate: NotRequired[Rate]


class EgressChange(TypedDict):
    add: NotRequired[Egress]
    remove: NotRequired[Egress]


class SandboxUpdate(TypedDict):
    env: NotRequired[dict[str, str]]
    labels: NotRequired[dict[str, str]]
    egress: NotRequired[Egress]
    idle_suspend_s: NotRequired[int]
    ttl_s: NotRequired[int]


class SandboxRequest(TypedDict):
    id: NotRequired[str]
    template: NotRequired[str]
    from_snapshot: NotRequired[str]
    idle_suspend_s: NotRequired[int]
    ttl_s: NotRequired[int]
    limits: NotRequired[Limits]
    env: NotRequired[dict[str, str]]
    labels: NotRequired[dict[str, str]]
    egress: NotRequired[Egress]
    mounts: NotRequired[list[MountsItem]]
    tools: NotRequired[Literal["auto"]]


class ProcessRequest(TypedDict):
    id: NotRequired[str]
    command: NotRequired[str]
    argv: NotRequired[list[str]]
    session: NotRequired[str]
    cwd: NotRequired[str]
    env: NotRequired[dict[str, str]]
    timeout_ends_at_exit: NotRequired[bool]
    stdin: NotRequired[bool]
    input: NotRequired[str]
    tty: NotRequired[TerminalSize]
    merge_stderr: NotRequired[bool]
    wait_for_start: NotRequired[bool]
    timeout_ms: NotRequired[int]
    wait_ms: NotRequired[int]


class SignalRequest(TypedDict):
    signal: str


class DirectoryRequest(TypedDict):
    path: str
    mode: NotRequired[str]


MoveRequest = TypedDict("MoveRequest", {"from": str, "to": str, "overwrite": NotRequired[bool]})


class EditRequest(TypedDict):
    path: str
    old_string: str
    new_string: str
    replace_all: NotRequired[bool]


ServerMessage = TypedDict("ServerMessage", {"type": str, "offset": NotRequired[int], "input_offset": NotRequired[int], "process": NotRequired[Process], "from": NotRequired[int], "to": NotRequired[int], "exit_code": NotRequired[int | None], "code": NotRequired[str], "message": NotRequired[str], "fatal": NotRequired[bool], "rows": NotRequired[int], "cols": NotRequired[int], "data": NotRequired[str]})


class ClientMessage(TypedDict):
    type: Literal["resize", "signal", "eof"]
    rows: NotRequired[int]
    cols: NotRequired[int]
    signal: NotRequired[str]


class SuspendRequest(TypedDict):
    mode: NotRequired[Literal["freeze", "memory", "disk"]]


class CopyRequest(TypedDict):
    id: NotRequired[str]


class RollbackRequest(TypedDict):
    snapshot: str


class SecretRequest(TypedDict):
    value: str
    hosts: list[str]
    header: NotRequired[str]
    env: NotRequired[str]
    rules: NotRequired[list[SecretRulesItem]]
