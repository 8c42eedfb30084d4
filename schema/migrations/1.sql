-- Times are milliseconds since 1970. Definitions are JSON.

CREATE TABLE templates (
    name       TEXT PRIMARY KEY,
    definition TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE sandboxes (
    key        INTEGER PRIMARY KEY AUTOINCREMENT,
    tenant     TEXT NOT NULL,
    id         TEXT NOT NULL,
    uid        TEXT NOT NULL,
    backend    TEXT NOT NULL,
    -- As the caller sent it, and that over its template.
    definition TEXT NOT NULL,
    settings   TEXT NOT NULL,
    state      TEXT NOT NULL,
    reason     TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    -- When a guest was last found to have ended, taking its memory of keyed changes with it.
    stopped_at INTEGER NOT NULL,
    -- How it is suspended, or was until it runs again.
    mode       TEXT NOT NULL,
    -- 0 for never.
    expires_at INTEGER NOT NULL,
    -- The snapshot whose files and sessions it must get before it next boots, or 0; and whether
    -- the backend has its copy of them ready.
    restoring  INTEGER NOT NULL,
    staged     INTEGER NOT NULL,
    -- A digest of the Idempotency-Key of its latest rollback.
    rollback_key TEXT NOT NULL,
    -- Members that replace those of the settings.
    changes    TEXT,
    -- What egress last refused it, oldest first: [{target, reason, count, time}].
    refusals   TEXT,
    UNIQUE (tenant, id)
) STRICT;

CREATE TABLE processes (
    key          INTEGER PRIMARY KEY,
    sandbox      INTEGER NOT NULL,
    id           TEXT NOT NULL,
    epoch        TEXT NOT NULL,
    -- The definition's hash and what listings show of it: {hash, command, tty, stdin, session?}.
    note         TEXT NOT NULL,
    started_at   INTEGER NOT NULL,
    -- A digest of the Idempotency-Key that started it, if any.
    start_key    TEXT,
    -- The number of the guest's last event that this row reflects.
    sequence     INTEGER NOT NULL DEFAULT 0,
    state        TEXT NOT NULL DEFAULT 'starting',
    active       INTEGER NOT NULL DEFAULT 1,
    pid          INTEGER NOT NULL DEFAULT 0,
    stdout_bytes INTEGER NOT NULL DEFAULT 0,
    stderr_bytes INTEGER NOT NULL DEFAULT 0,
    -- These six mean nothing until the state is 'exited' or 'lost'.
    exit_code    INTEGER NOT NULL DEFAULT 0,
    signal       INTEGER NOT NULL DEFAULT 0,
    reason       TEXT NOT NULL DEFAULT '',
    exit_stdout  INTEGER NOT NULL DEFAULT 0,
    exit_stderr  INTEGER NOT NULL DEFAULT 0,
    ended_at     INTEGER NOT NULL DEFAULT 0,
    -- 0 while the log is open.
    closed_at    INTEGER NOT NULL DEFAULT 0,
    -- It was closed without the guest's word, so its end may be missing.
    cut_short    INTEGER NOT NULL DEFAULT 0,
    -- The one range of the log that retention has dropped.
    gap_from     INTEGER NOT NULL DEFAULT 0,
    gap_to       INTEGER NOT NULL DEFAULT 0,
    -- The input offsets of its last writers, once it has exited.
    writers      TEXT,
    -- The session that it saves to. That may have been deleted since.
    session      INTEGER,
    session_warning TEXT,
    -- What egress refused while its log was open, if anything.
    blocked      TEXT,
    -- Kept only while the start may have to be sent again.
    definition   TEXT,
    UNIQUE (sandbox, id)
) STRICT;

CREATE INDEX processes_by_age ON processes (sandbox, key);
CREATE INDEX active_processes ON processes (sandbox, key) WHERE active;
CREATE UNIQUE INDEX keyed_starts ON processes (sandbox, start_key) WHERE start_key IS NOT NULL;
CREATE INDEX closed_logs ON processes (closed_at)
    WHERE closed_at > 0 AND gap_to - gap_from < stdout_bytes + stderr_bytes;
CREATE INDEX large_closed_logs ON processes (closed_at)
    WHERE closed_at > 0 AND gap_to - gap_from < stdout_bytes + stderr_bytes
    AND stdout_bytes + stderr_bytes > 1048576;

CREATE TABLE chunks (
    key           INTEGER PRIMARY KEY,
    process       INTEGER NOT NULL,
    log_offset    INTEGER NOT NULL,
    stream        INTEGER NOT NULL, -- 1 stdout, 2 stderr
    stream_offset INTEGER NOT NULL,
    time          INTEGER NOT NULL,
    size          INTEGER NOT NULL, -- once decoded
    encoding      INTEGER NOT NULL, -- 0 raw
    data          BLOB NOT NULL
) STRICT;

CREATE UNIQUE INDEX chunks_by_log_offset ON chunks (process, log_offset);
CREATE UNIQUE INDEX chunks_by_stream_offset ON chunks (process, stream, stream_offset);

-- A terminal's size from an offset on.
CREATE TABLE resizes (
    process    INTEGER NOT NULL,
    log_offset INTEGER NOT NULL,
    rows       INTEGER NOT NULL,
    cols       INTEGER NOT NULL,
    PRIMARY KEY (process, log_offset)
) STRICT, WITHOUT ROWID;

CREATE TABLE sessions (
    key        INTEGER PRIMARY KEY AUTOINCREMENT,
    sandbox    INTEGER NOT NULL,
    name       TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    -- The latest process to start of those that changed its directory.
    moved_by   INTEGER NOT NULL DEFAULT 0,
    -- An object with the entries that docs/link.md lists.
    state      TEXT NOT NULL,
    UNIQUE (sandbox, name)
) STRICT;

CREATE INDEX sessions_by_age ON sessions (sandbox, key);

-- What a process has reported of its session, until its exit merges that into the state.
CREATE TABLE session_reports (
    process INTEGER NOT NULL,
    start   INTEGER NOT NULL,
    part    BLOB NOT NULL,
    PRIMARY KEY (process, start)
) STRICT;

CREATE TABLE snapshots (
    key         INTEGER PRIMARY KEY AUTOINCREMENT,
    tenant      TEXT NOT NULL,
    -- Empty for one that only serves a fork.
    id          TEXT NOT NULL,
    uid         TEXT NOT NULL,
    sandbox_id  TEXT NOT NULL,
    sandbox_uid TEXT NOT NULL,
    -- The sandbox's, with its changes.
    settings    TEXT NOT NULL,
    -- 0 while it is being saved or deleted. A new server deletes such a one.
    whole       INTEGER NOT NULL,
    created_at  INTEGER NOT NULL
) STRICT;

CREATE TABLE snapshot_sessions (
    snapshot   INTEGER NOT NULL,
    name       TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    state      TEXT NOT NULL,
    PRIMARY KEY (snapshot, name)
) STRICT;

-- One row: the sum of the chunks' sizes.
CREATE TABLE totals (log_bytes INTEGER NOT NULL) STRICT;
INSERT INTO totals VALUES (0);

CREATE TABLE idempotency_keys (
    key         TEXT PRIMARY KEY,
    fingerprint TEXT NOT NULL,
    -- The sandbox that the first attempt found, if any.
    sandbox_uid TEXT NOT NULL,
    created_at  INTEGER NOT NULL,
    -- NULL until an attempt is known to have succeeded.
    result      TEXT
) STRICT, WITHOUT ROWID;

CREATE INDEX idempotency_keys_by_age ON idempotency_keys (created_at);
