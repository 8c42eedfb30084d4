# Written by clients/generate.py. Do not edit.
from typing import Any, Literal, cast

from .. import schema
from .._common import Body
from ._connection import Connection


class Api:
    """One method for each operation."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def who_am_i(self) -> schema.Token:
        """Describe the caller: its token, and the tenant that it works in"""
        return cast(schema.Token, self._connection.call("whoAmI", {}))

    def create_token(
        self,
        *,
        tenant: str | None = None,
        role: Literal["viewer", "user", "admin", "operator"],
        name: str | None = None,
        sandbox: str | None = None,
        ttl_s: int | None = None,
    ) -> schema.Token:
        """Make a token"""
        return cast(schema.Token, self._connection.call("createToken", {"tenant": tenant, "role": role, "name": name, "sandbox": sandbox, "ttl_s": ttl_s}))

    def list_tokens(
        self,
        *,
        tenant: str | None = None,
        cursor: str | None = None,
        limit: int | None = None,
    ) -> schema.TokenList:
        """List tokens, oldest first"""
        return cast(schema.TokenList, self._connection.call("listTokens", {"tenant": tenant, "cursor": cursor, "limit": limit}))

    def revoke_token(
        self,
        *,
        token_id: str,
    ) -> None:
        """Revoke a token, and end what is open with it"""
        self._connection.call("revokeToken", {"token_id": token_id})

    def rotate_server_token(self) -> schema.RotatedToken:
        """Replace the token in the state directory, and end what is open with the old one"""
        return cast(schema.RotatedToken, self._connection.call("rotateServerToken", {}))

    def list_tenants(self) -> schema.TenantList:
        """List the tenants that have settings, tokens or sandboxes"""
        return cast(schema.TenantList, self._connection.call("listTenants", {}))

    def get_tenant(
        self,
        *,
        name: str,
    ) -> schema.Tenant:
        """Get a tenant's settings and usage"""
        return cast(schema.Tenant, self._connection.call("getTenant", {"name": name}))

    def put_tenant(
        self,
        *,
        name: str,
        templates: list[str] | None = None,
        default_template: str | None = None,
        quotas: schema.Quotas | None = None,
        rate: schema.Rate | None = None,
    ) -> schema.Tenant:
        """Replace a tenant's settings"""
        return cast(schema.Tenant, self._connection.call("putTenant", {"name": name, "templates": templates, "default_template": default_template, "quotas": quotas, "rate": rate}))

    def delete_tenant(
        self,
        *,
        name: str,
    ) -> None:
        """Forget the settings of a tenant that has nothing left"""
        self._connection.call("deleteTenant", {"name": name})

    def create_ticket(
        self,
        *,
        sandbox: str,
        process: str,
    ) -> schema.Ticket:
        """Make a ticket, with which a browser can attach to this process once, within 30 s"""
        return cast(schema.Ticket, self._connection.call("createTicket", {"sandbox": sandbox, "process": process}))

    def list_events(
        self,
        *,
        host: bool | None = None,
        sandbox: str | None = None,
        type: str | None = None,
        since: str | None = None,
        cursor: str | None = None,
        limit: int | None = None,
        wait_ms: int | None = None,
    ) -> schema.EventList:
        """Read the tenant's audit trail, oldest first"""
        return cast(schema.EventList, self._connection.call("listEvents", {"host": host, "sandbox": sandbox, "type": type, "since": since, "cursor": cursor, "limit": limit, "wait_ms": wait_ms}))

    def get_events_head(
        self,
        *,
        host: bool | None = None,
    ) -> schema.EventsHead:
        """Get the hash of the trail's last event, once that is on disk"""
        return cast(schema.EventsHead, self._connection.call("getEventsHead", {"host": host}))

    def verify_events(
        self,
        *,
        host: bool | None = None,
        head: str | None = None,
    ) -> schema.Verification:
        """Check the trail's chain and payloads, and the tenant's stored output"""
        return cast(schema.Verification, self._connection.call("verifyEvents", {"host": host, "head": head}))

    def get_sandbox(
        self,
        *,
        sandbox: str,
        export: bool | None = None,
    ) -> schema.Sandbox:
        """Get a sandbox"""
        return cast(schema.Sandbox, self._connection.call("getSandbox", {"sandbox": sandbox, "export": export}))

    def delete_sandbox(
        self,
        *,
        sandbox: str,
        purge: bool | None = None,
    ) -> None:
        """Delete a sandbox with its processes, files and logs"""
        self._connection.call("deleteSandbox", {"sandbox": sandbox, "purge": purge})

    def update_sandbox(
        self,
        *,
        sandbox: str,
        env: dict[str, str] | None = None,
        labels: dict[str, str] | None = None,
        egress: schema.Egress | None = None,
        idle_suspend_s: int | None = None,
        ttl_s: int | None = None,
    ) -> schema.Sandbox:
        """Replace some of a sandbox's settings, at once and with no restart"""
        return cast(schema.Sandbox, self._connection.call("updateSandbox", {"sandbox": sandbox, "env": env, "labels": labels, "egress": egress, "idle_suspend_s": idle_suspend_s, "ttl_s": ttl_s}))

    def create_login(
        self,
        *,
        token: str,
    ) -> schema.LoginCode:
        """Leave a token for a browser, which can collect it once, within 2 minutes"""
        return cast(schema.LoginCode, self._connection.call("createLogin", {"token": token}))

    def redeem_login(
        self,
        *,
        code: str,
    ) -> schema.Login:
        """Collect what createLogin was given"""
        return cast(schema.Login, self._connection.call("redeemLogin", {"code": code}))

    def get_usage(
        self,
        *,
        sandbox: str,
        disk: bool | None = None,
    ) -> schema.Usage:
        """Ask a running sandbox what it uses. This neither wakes it nor keeps it awake."""
        return cast(schema.Usage, self._connection.call("getUsage", {"sandbox": sandbox, "disk": disk}))

    def search_output(
        self,
        *,
        sandbox: str,
        process: str,
        text: str,
        ignore_case: bool | None = None,
        offset: int | None = None,
        limit: int | None = None,
    ) -> schema.OutputMatches:
        """Find text in a log. One call reads at most 64 MiB."""
        return cast(schema.OutputMatches, self._connection.call("searchOutput", {"sandbox": sandbox, "process": process, "text": text, "ignore_case": ignore_case, "offset": offset, "limit": limit}))

    def health(self) -> schema.Health:
        """Check that the server answers"""
        return cast(schema.Health, self._connection.call("health", {}))

    def openapi(self) -> dict[str, Any]:
        """Get this document"""
        return cast(dict[str, Any], self._connection.call("openapi", {}))

    def list_backends(self) -> schema.BackendList:
        """Try each backend, and say why one cannot run"""
        return cast(schema.BackendList, self._connection.call("listBackends", {}))

    def list_tools(self) -> schema.ToolList:
        """List the directories on the server's PATH that a sandbox does not see by default"""
        return cast(schema.ToolList, self._connection.call("listTools", {}))

    def shutdown(self) -> None:
        """Stop every sandbox, and then the server"""
        self._connection.call("shutdown", {})

    def list_templates(self) -> schema.TemplateList:
        """List templates"""
        return cast(schema.TemplateList, self._connection.call("listTemplates", {}))

    def get_template(
        self,
        *,
        name: str,
    ) -> schema.Template:
        """Get a template"""
        return cast(schema.Template, self._connection.call("getTemplate", {"name": name}))

    def put_template(
        self,
        *,
        name: str,
        max_limits: schema.Limits | None = None,
        max_egress: schema.Egress | None = None,
        record_input: bool | None = None,
        backend: str,
        image: str | None = None,
        options: dict[str, Any] | None = None,
        env: dict[str, str] | None = None,
        labels: dict[str, str] | None = None,
        limits: schema.Limits | None = None,
        egress: schema.Egress | None = None,
        mounts: list[schema.MountsItem] | None = None,
        tools: Literal["auto"] | None = None,
        setup: list[str] | None = None,
        setup_egress: schema.Egress | None = None,
        warm: int | None = None,
        idle_suspend_s: int | None = None,
        ttl_s: int | None = None,
        max_ttl_s: int | None = None,
        max_timeout_ms: int | None = None,
    ) -> schema.Template:
        """Define or replace a template"""
        return cast(schema.Template, self._connection.call("putTemplate", {"name": name, "max_limits": max_limits, "max_egress": max_egress, "record_input": record_input, "backend": backend, "image": image, "options": options, "env": env, "labels": labels, "limits": limits, "egress": egress, "mounts": mounts, "tools": tools, "setup": setup, "setup_egress": setup_egress, "warm": warm, "idle_suspend_s": idle_suspend_s, "ttl_s": ttl_s, "max_ttl_s": max_ttl_s, "max_timeout_ms": max_timeout_ms}))

    def delete_template(
        self,
        *,
        name: str,
    ) -> None:
        """Delete a template; \"default\" goes back to the built-in one"""
        self._connection.call("deleteTemplate", {"name": name})

    def create_sandbox(
        self,
        *,
        id: str | None = None,
        template: str | None = None,
        from_snapshot: str | None = None,
        idle_suspend_s: int | None = None,
        ttl_s: int | None = None,
        limits: schema.Limits | None = None,
        env: dict[str, str] | None = None,
        labels: dict[str, str] | None = None,
        egress: schema.Egress | None = None,
        mounts: list[schema.MountsItem] | None = None,
        tools: Literal["auto"] | None = None,
    ) -> schema.Sandbox:
        """Create a sandbox, and wait until it runs"""
        return cast(schema.Sandbox, self._connection.call("createSandbox", {"id": id, "template": template, "from_snapshot": from_snapshot, "idle_suspend_s": idle_suspend_s, "ttl_s": ttl_s, "limits": limits, "env": env, "labels": labels, "egress": egress, "mounts": mounts, "tools": tools}))

    def list_sandboxes(
        self,
        *,
        label: str | None = None,
        state: Literal["all", "starting", "running", "suspending", "suspended", "deleting", "failed", "expired"] | None = None,
        cursor: str | None = None,
        limit: int | None = None,
    ) -> schema.SandboxList:
        """List sandboxes, oldest first"""
        return cast(schema.SandboxList, self._connection.call("listSandboxes", {"label": label, "state": state, "cursor": cursor, "limit": limit}))

    def delete_sandboxes(
        self,
        *,
        label: str,
    ) -> schema.DeletedSandboxes:
        """Delete every sandbox that has these labels"""
        return cast(schema.DeletedSandboxes, self._connection.call("deleteSandboxes", {"label": label}))

    def change_egress(
        self,
        *,
        sandbox: str,
        add: schema.Egress | None = None,
        remove: schema.Egress | None = None,
    ) -> schema.Sandbox:
        """Add or remove egress rules, keeping the others"""
        return cast(schema.Sandbox, self._connection.call("changeEgress", {"sandbox": sandbox, "add": add, "remove": remove}))

    def list_refusals(
        self,
        *,
        sandbox: str,
    ) -> schema.RefusalList:
        """List the 64 destinations that the sandbox was most recently refused, newest first"""
        return cast(schema.RefusalList, self._connection.call("listRefusals", {"sandbox": sandbox}))

    def start_process(
        self,
        *,
        sandbox: str,
        id: str | None = None,
        command: str | None = None,
        argv: list[str] | None = None,
        session: str | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        timeout_ends_at_exit: bool | None = None,
        stdin: bool | None = None,
        input: str | None = None,
        tty: schema.TerminalSize | None = None,
        merge_stderr: bool | None = None,
        wait_for_start: bool | None = None,
        timeout_ms: int | None = None,
        wait_ms: int | None = None,
    ) -> schema.Process:
        """Start a process"""
        return cast(schema.Process, self._connection.call("startProcess", {"sandbox": sandbox, "id": id, "command": command, "argv": argv, "session": session, "cwd": cwd, "env": env, "timeout_ends_at_exit": timeout_ends_at_exit, "stdin": stdin, "input": input, "tty": tty, "merge_stderr": merge_stderr, "wait_for_start": wait_for_start, "timeout_ms": timeout_ms, "wait_ms": wait_ms}))

    def list_processes(
        self,
        *,
        sandbox: str,
        cursor: str | None = None,
        limit: int | None = None,
        active: bool | None = None,
    ) -> schema.ProcessList:
        """List processes, newest first"""
        return cast(schema.ProcessList, self._connection.call("listProcesses", {"sandbox": sandbox, "cursor": cursor, "limit": limit, "active": active}))

    def get_process(
        self,
        *,
        sandbox: str,
        process: str,
        wait_ms: int | None = None,
    ) -> schema.Process:
        """Get a process, or wait for it"""
        return cast(schema.Process, self._connection.call("getProcess", {"sandbox": sandbox, "process": process, "wait_ms": wait_ms}))

    def read_output(
        self,
        *,
        sandbox: str,
        process: str,
        offset: int | None = None,
        limit: int | None = None,
        follow: Literal["exit", "close", "settled"] | None = None,
        stream: Literal["stdout", "stderr"] | None = None,
    ) -> bytes:
        """Read or follow the log"""
        return cast(bytes, self._connection.call("readOutput", {"sandbox": sandbox, "process": process, "offset": offset, "limit": limit, "follow": follow, "stream": stream}))

    def write_input(
        self,
        *,
        sandbox: str,
        process: str,
        writer: str | None = None,
        offset: int | None = None,
        close: bool | None = None,
        body: Body,
    ) -> schema.InputResult:
        """Write to standard input"""
        return cast(schema.InputResult, self._connection.call("writeInput", {"sandbox": sandbox, "process": process, "writer": writer, "offset": offset, "close": close, "body": body}))

    def signal_process(
        self,
        *,
        sandbox: str,
        process: str,
        signal: str,
    ) -> schema.SignalResult:
        """Signal a process and all its descendants"""
        return cast(schema.SignalResult, self._connection.call("signalProcess", {"sandbox": sandbox, "process": process, "signal": signal}))

    def resize_process(
        self,
        *,
        sandbox: str,
        process: str,
        rows: int,
        cols: int,
    ) -> None:
        """Resize a terminal"""
        self._connection.call("resizeProcess", {"sandbox": sandbox, "process": process, "rows": rows, "cols": cols})

    def get_screen(
        self,
        *,
        sandbox: str,
        process: str,
        repaint: bool | None = None,
    ) -> schema.Screen:
        """Get a terminal as a person sees it"""
        return cast(schema.Screen, self._connection.call("getScreen", {"sandbox": sandbox, "process": process, "repaint": repaint}))

    def list_sessions(
        self,
        *,
        sandbox: str,
        cursor: str | None = None,
        limit: int | None = None,
    ) -> schema.SessionList:
        """List shell sessions, oldest first"""
        return cast(schema.SessionList, self._connection.call("listSessions", {"sandbox": sandbox, "cursor": cursor, "limit": limit}))

    def get_session(
        self,
        *,
        sandbox: str,
        session: str,
        values: bool | None = None,
    ) -> schema.Session:
        """Get a shell session, with the names of what it holds"""
        return cast(schema.Session, self._connection.call("getSession", {"sandbox": sandbox, "session": session, "values": values}))

    def delete_session(
        self,
        *,
        sandbox: str,
        session: str,
    ) -> None:
        """Forget a shell session's state"""
        self._connection.call("deleteSession", {"sandbox": sandbox, "session": session})

    def read_file(
        self,
        *,
        sandbox: str,
        path: str,
        offset: int | None = None,
        length: int | None = None,
        range: str | None = None,
        if_range: str | None = None,
        if_match: str | None = None,
        if_none_match: str | None = None,
    ) -> bytes:
        """Download a file"""
        return cast(bytes, self._connection.call("readFile", {"sandbox": sandbox, "path": path, "offset": offset, "length": length, "range": range, "if_range": if_range, "if_match": if_match, "if_none_match": if_none_match}))

    def write_file(
        self,
        *,
        sandbox: str,
        path: str,
        append: bool | None = None,
        offset: int | None = None,
        keep_mode: bool | None = None,
        mode: str | None = None,
        if_match: str | None = None,
        if_none_match: str | None = None,
        body: Body,
    ) -> schema.WrittenFile:
        """Upload a file"""
        return cast(schema.WrittenFile, self._connection.call("writeFile", {"sandbox": sandbox, "path": path, "append": append, "offset": offset, "keep_mode": keep_mode, "mode": mode, "if_match": if_match, "if_none_match": if_none_match, "body": body}))

    def delete_file(
        self,
        *,
        sandbox: str,
        path: str,
        recursive: bool | None = None,
        if_match: str | None = None,
    ) -> None:
        """Delete a file, a symbolic link or a directory"""
        self._connection.call("deleteFile", {"sandbox": sandbox, "path": path, "recursive": recursive, "if_match": if_match})

    def stat_file(
        self,
        *,
        sandbox: str,
        path: str,
        follow: bool | None = None,
    ) -> schema.FileInfo:
        """Describe a file"""
        return cast(schema.FileInfo, self._connection.call("statFile", {"sandbox": sandbox, "path": path, "follow": follow}))

    def list_files(
        self,
        *,
        sandbox: str,
        path: str | None = None,
        depth: int | None = None,
        skip_ignored: bool | None = None,
        cursor: str | None = None,
        limit: int | None = None,
    ) -> schema.FileList:
        """List a directory by name, each directory before its content"""
        return cast(schema.FileList, self._connection.call("listFiles", {"sandbox": sandbox, "path": path, "depth": depth, "skip_ignored": skip_ignored, "cursor": cursor, "limit": limit}))

    def glob_files(
        self,
        *,
        sandbox: str,
        pattern: str,
        path: str | None = None,
        include_ignored: bool | None = None,
        sort: Literal["path", "modified"] | None = None,
        limit: int | None = None,
    ) -> schema.GlobResult:
        """Find files by name"""
        return cast(schema.GlobResult, self._connection.call("globFiles", {"sandbox": sandbox, "pattern": pattern, "path": path, "include_ignored": include_ignored, "sort": sort, "limit": limit}))

    def grep_files(
        self,
        *,
        sandbox: str,
        pattern: str,
        path: str | None = None,
        glob: str | None = None,
        literal: bool | None = None,
        ignore_case: bool | None = None,
        context: int | None = None,
        files_only: bool | None = None,
        include_ignored: bool | None = None,
        limit: int | None = None,
    ) -> schema.GrepResult:
        """Search a file, or the files in a directory, line by line"""
        return cast(schema.GrepResult, self._connection.call("grepFiles", {"sandbox": sandbox, "pattern": pattern, "path": path, "glob": glob, "literal": literal, "ignore_case": ignore_case, "context": context, "files_only": files_only, "include_ignored": include_ignored, "limit": limit}))

    def make_directory(
        self,
        *,
        sandbox: str,
        path: str,
        mode: str | None = None,
    ) -> schema.FileInfo:
        """Make a directory and its missing parents"""
        return cast(schema.FileInfo, self._connection.call("makeDirectory", {"sandbox": sandbox, "path": path, "mode": mode}))

    def move_file(
        self,
        *,
        sandbox: str,
        from_: str,
        to: str,
        overwrite: bool | None = None,
    ) -> schema.FileInfo:
        """Move or rename a file or a directory"""
        return cast(schema.FileInfo, self._connection.call("moveFile", {"sandbox": sandbox, "from": from_, "to": to, "overwrite": overwrite}))

    def edit_file(
        self,
        *,
        sandbox: str,
        if_match: str | None = None,
        path: str,
        old_string: str,
        new_string: str,
        replace_all: bool | None = None,
    ) -> schema.EditResult:
        """Replace exact text in a file"""
        return cast(schema.EditResult, self._connection.call("editFile", {"sandbox": sandbox, "if_match": if_match, "path": path, "old_string": old_string, "new_string": new_string, "replace_all": replace_all}))

    def read_archive(
        self,
        *,
        sandbox: str,
        path: str,
        name: str | None = None,
    ) -> bytes:
        """Download a directory's content, or one file, as tar"""
        return cast(bytes, self._connection.call("readArchive", {"sandbox": sandbox, "path": path, "name": name}))

    def write_archive(
        self,
        *,
        sandbox: str,
        path: str,
        body: Body,
    ) -> schema.ArchiveResult:
        """Unpack a tar archive into a directory"""
        return cast(schema.ArchiveResult, self._connection.call("writeArchive", {"sandbox": sandbox, "path": path, "body": body}))

    def suspend_sandbox(
        self,
        *,
        sandbox: str,
        mode: Literal["freeze", "memory", "disk"] | None = None,
    ) -> schema.Sandbox:
        """Suspend a sandbox, and wait until it is suspended"""
        return cast(schema.Sandbox, self._connection.call("suspendSandbox", {"sandbox": sandbox, "mode": mode}))

    def resume_sandbox(
        self,
        *,
        sandbox: str,
    ) -> schema.Sandbox:
        """Wake a sandbox, and wait until it runs"""
        return cast(schema.Sandbox, self._connection.call("resumeSandbox", {"sandbox": sandbox}))

    def create_snapshot(
        self,
        *,
        sandbox: str,
        id: str | None = None,
    ) -> schema.Snapshot:
        """Save a sandbox's files and sessions"""
        return cast(schema.Snapshot, self._connection.call("createSnapshot", {"sandbox": sandbox, "id": id}))

    def fork_sandbox(
        self,
        *,
        sandbox: str,
        id: str | None = None,
    ) -> schema.Sandbox:
        """Create a sandbox with a copy of this one's files, sessions and settings"""
        return cast(schema.Sandbox, self._connection.call("forkSandbox", {"sandbox": sandbox, "id": id}))

    def rollback_sandbox(
        self,
        *,
        sandbox: str,
        snapshot: str,
    ) -> schema.Sandbox:
        """Replace a sandbox's files and sessions with a snapshot's"""
        return cast(schema.Sandbox, self._connection.call("rollbackSandbox", {"sandbox": sandbox, "snapshot": snapshot}))

    def read_setup_output(
        self,
        *,
        name: str,
        offset: int | None = None,
        follow: Literal["exit", "close"] | None = None,
    ) -> bytes:
        """Read or follow the log of a template's setup"""
        return cast(bytes, self._connection.call("readSetupOutput", {"name": name, "offset": offset, "follow": follow}))

    def list_snapshots(
        self,
        *,
        sandbox: str | None = None,
        cursor: str | None = None,
        limit: int | None = None,
    ) -> schema.SnapshotList:
        """List snapshots, oldest first"""
        return cast(schema.SnapshotList, self._connection.call("listSnapshots", {"sandbox": sandbox, "cursor": cursor, "limit": limit}))

    def get_snapshot(
        self,
        *,
        snapshot: str,
    ) -> schema.Snapshot:
        """Get a snapshot"""
        return cast(schema.Snapshot, self._connection.call("getSnapshot", {"snapshot": snapshot}))

    def delete_snapshot(
        self,
        *,
        snapshot: str,
    ) -> None:
        """Delete a snapshot; sandboxes made from it are not affected"""
        self._connection.call("deleteSnapshot", {"snapshot": snapshot})

    def get_metrics(self) -> bytes:
        """Get the server's metrics, in Prometheus's text format"""
        return cast(bytes, self._connection.call("getMetrics", {}))

    def list_secrets(self) -> schema.SecretList:
        """List the tenant's secrets, without their values"""
        return cast(schema.SecretList, self._connection.call("listSecrets", {}))

    def get_secret(
        self,
        *,
        name: str,
    ) -> schema.Secret:
        """Get a secret, without its value"""
        return cast(schema.Secret, self._connection.call("getSecret", {"name": name}))

    def put_secret(
        self,
        *,
        name: str,
        value: str,
        hosts: list[str],
        header: str | None = None,
        env: str | None = None,
        rules: list[schema.SecretRulesItem] | None = None,
    ) -> schema.Secret:
        """Define or replace a secret"""
        return cast(schema.Secret, self._connection.call("putSecret", {"name": name, "value": value, "hosts": hosts, "header": header, "env": env, "rules": rules}))

    def delete_secret(
        self,
        *,
        name: str,
    ) -> None:
        """Delete a secret, and cut the requests that carry it"""
        self._connection.call("deleteSecret", {"name": name})
