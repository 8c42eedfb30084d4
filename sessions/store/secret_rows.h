#pragma once

#include "base/json.h"

struct db;

/* It owns nothing. */
struct secret_row {
	const char *tenant;
	const char *name;
	json_t *definition; /* {hosts, header, env?, rules?} */
	const char *sealed;
	int64_t updated_at;
};

void secret_rows_each(struct db *db, void (*visit)(const struct secret_row *row));
bool secret_rows_exist(struct db *db);
/* A row with no definition is deleted. */
void secret_row_set(struct db *db, const struct secret_row *row);
