/* Every tenant's secrets. They are in memory, and the journal has them sealed. */
#pragma once

#include "base/id.h"
#include "sessions/store/secret_rows.h"

#include <sys/queue.h>

/* A pointer to one is good only until the loop's next turn. */
struct secret {
	char name[ID_SIZE];
	json_t *definition; /* {hosts, header, env?, rules?} */
	char *value;        /* NULL if the key does not open it */
	int64_t updated_at;
	TAILQ_ENTRY(secret) entry;
};

/* Blocks. Loads the key and the secrets. */
int secrets_open(struct error *err);

const struct secret *secret_find(const char *tenant, const char *name, struct error *err);
/* A tenant's, in the order of their names. */
const struct secret *secret_first(const char *tenant);
const struct secret *secret_next(const struct secret *secret);
size_t secret_count(const char *tenant);

/* What goes in the row's `sealed`. The caller frees it. */
char *secret_seal(const struct secret_row *row, const char *value);
/* Follows the journal: a row with no definition is removed. */
void secret_set(const struct secret_row *row);
