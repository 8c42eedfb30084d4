-- Secrets. `sealed` is the value, encrypted and bound to the tenant, the name and the definition.
CREATE TABLE secrets (
	tenant TEXT NOT NULL,
	name TEXT NOT NULL,
	definition TEXT NOT NULL,
	sealed TEXT NOT NULL,
	updated_at INTEGER NOT NULL,
	PRIMARY KEY (tenant, name)
) STRICT;
