-- Tenants and tokens.

-- A tenant with no row has the default settings.
CREATE TABLE tenants (
    name     TEXT PRIMARY KEY,
    settings TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE tokens (
    key         INTEGER PRIMARY KEY AUTOINCREMENT,
    id          TEXT NOT NULL UNIQUE,
    -- The SHA-256 of its text, in hex.
    hash        TEXT NOT NULL,
    tenant      TEXT NOT NULL,
    role        TEXT NOT NULL,
    name        TEXT NOT NULL,
    -- Both empty unless it is limited to one sandbox.
    sandbox     TEXT NOT NULL,
    sandbox_uid TEXT NOT NULL,
    -- The id of the token that made it, if one did.
    created_by  TEXT NOT NULL,
    created_at  INTEGER NOT NULL,
    -- 0 for never.
    expires_at  INTEGER NOT NULL
) STRICT;
