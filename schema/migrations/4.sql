-- The audit trail. docs/audit.md has the format of events.

-- One for each tenant and one for the host, with its last event.
CREATE TABLE trails (
    key    INTEGER PRIMARY KEY,
    tenant TEXT NOT NULL UNIQUE,
    seq    INTEGER NOT NULL,
    hash   TEXT NOT NULL,
    bytes  INTEGER NOT NULL DEFAULT 0 -- about what its events take
) STRICT;

-- It has no index, since each would add a page to the commits of every command.
CREATE TABLE events (
    key         INTEGER PRIMARY KEY, -- (its trail's key << 40) + its seq
    time        INTEGER NOT NULL,
    type        TEXT NOT NULL,
    sandbox     TEXT NOT NULL,
    sandbox_uid TEXT NOT NULL,
    role        TEXT NOT NULL,
    token       TEXT NOT NULL,
    digest      TEXT NOT NULL,
    prev        TEXT NOT NULL,
    hash        TEXT NOT NULL,
    -- The chain covers these two through the digest only, so a purge can make them NULL.
    salt        TEXT,
    payload     TEXT
) STRICT;

-- Changes that are under way. The next server makes an event of each that is left.
CREATE TABLE intents (
    key         INTEGER PRIMARY KEY,
    tenant      TEXT NOT NULL,
    sandbox     TEXT NOT NULL,
    sandbox_uid TEXT NOT NULL,
    role        TEXT NOT NULL,
    token       TEXT NOT NULL,
    type        TEXT NOT NULL,
    payload     TEXT NOT NULL
) STRICT;

-- Sandboxes that were deleted, or whose purge was asked for.
CREATE TABLE former_sandboxes (
    uid     TEXT PRIMARY KEY,
    tenant  TEXT NOT NULL,
    id      TEXT NOT NULL,
    -- The seq of the event from which on its logs may be missing.
    event   INTEGER NOT NULL DEFAULT 0,
    purge   INTEGER NOT NULL DEFAULT 0 -- 1 asked for, 2 done
) STRICT, WITHOUT ROWID;

CREATE INDEX former_sandboxes_by_id ON former_sandboxes (tenant, id);
CREATE INDEX former_sandboxes_by_event ON former_sandboxes (tenant, event);
CREATE INDEX unfinished_purges ON former_sandboxes (purge) WHERE purge = 1;

-- The seq of the last event that describes its log. 0 if it is not audited.
ALTER TABLE processes ADD COLUMN event INTEGER NOT NULL DEFAULT 0;
-- The state of the log's SHA-256 at the end of the gap, and at the end of each chunk.
ALTER TABLE processes ADD COLUMN gap_hash BLOB;
ALTER TABLE chunks ADD COLUMN hash BLOB;
