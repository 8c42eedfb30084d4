-- The latest jumps of the wall clock that a server has seen, so that they age nothing.
CREATE TABLE clock_jumps (
    key     INTEGER PRIMARY KEY,
    from_ms INTEGER NOT NULL,
    to_ms   INTEGER NOT NULL
) STRICT;
