/* TOML, with the place of each statement. */
#pragma once

#include "base/json.h"

struct toml_statement {
	json_t *path;       /* from the root */
	size_t table_depth; /* how much of the path its table's header gives */
	bool is_header;
	size_t start, value, end;
};

struct toml {
	json_t *root; /* dates and numbers other than plain integers are strings in it */
	struct toml_statement *statements;
	size_t count;
};

/* Free `toml` even after a failure. */
int toml_parse(struct toml *toml, const char *text, struct error *err);
void toml_free(struct toml *toml);

#define auto_toml __attribute__((cleanup(toml_free)))
