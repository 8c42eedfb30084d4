-- What a sandbox's inactive processes keep of their logs, so that a tenant's usage takes no scan of
-- its past. Active ones are left out, or each commit of output would write this row's page too.
ALTER TABLE sandboxes ADD COLUMN log_bytes INTEGER NOT NULL DEFAULT 0;

UPDATE sandboxes SET log_bytes = (
    SELECT coalesce(sum(stdout_bytes + stderr_bytes - (gap_to - gap_from)), 0)
    FROM processes WHERE sandbox = sandboxes.key AND NOT active
);

-- A process is inserted active, and is deleted only with its sandbox and after its log.
CREATE TRIGGER count_log_bytes AFTER UPDATE OF active, gap_from, gap_to ON processes
WHEN NOT (old.active AND new.active) AND new.stdout_bytes + new.stderr_bytes > 0
BEGIN
    UPDATE sandboxes SET log_bytes = log_bytes
        + iif(new.active, 0, new.stdout_bytes + new.stderr_bytes - (new.gap_to - new.gap_from))
        - iif(old.active, 0, old.stdout_bytes + old.stderr_bytes - (old.gap_to - old.gap_from))
    WHERE key = new.sandbox;
END;
