#include "sessions/secrets/secrets.h"

#include "base/log.h"
#include "base/map.h"
#include "sessions/secrets/key.h"
#include "sessions/sessions.h"
#include "sessions/store/store.h"

#include <string.h>

#define KEY_FILE "secrets.key"

TAILQ_HEAD(secret_list, secret);

static struct map lists_by_tenant;

const struct secret *secret_first(const char *tenant)
{
	const struct secret_list *list = map_get(&lists_by_tenant, TEXT_KEY(tenant));
	return list == NULL ? NULL : TAILQ_FIRST(list);
}

const struct secret *secret_next(const struct secret *secret)
{
	return TAILQ_NEXT(secret, entry);
}

size_t secret_count(const char *tenant)
{
	size_t count = 0;
	for (const struct secret *each = secret_first(tenant); each != NULL;
	     each = secret_next(each))
		count++;
	return count;
}

const struct secret *secret_find(const char *tenant, const char *name, struct error *err)
{
	for (const struct secret *each = secret_first(tenant); each != NULL;
	     each = secret_next(each))
		if (strcmp(each->name, name) == 0)
			return each;
	fail(err, E_NOT_FOUND, "there is no secret \"%s\"; `sandbar secret` lists them", name);
	return NULL;
}

/* Whoever can write the database must not be able to lead a value to another host or tenant. */
static json_t *context_of(const struct secret_row *row)
{
	return json_pack("[s, s, O?]", row->tenant, row->name, row->definition);
}

char *secret_seal(const struct secret_row *row, const char *value)
{
	auto_json json_t *context = context_of(row);
	return key_seal(context, value);
}

static struct secret *secret_new(const struct secret_row *row)
{
	struct secret *secret = mem_alloc(sizeof *secret);
	text_copy(secret->name, sizeof secret->name, row->name);
	secret->definition = json_incref(row->definition);
	secret->updated_at = row->updated_at;
	auto_json json_t *context = context_of(row);
	secret->value = key_unseal(context, row->sealed);
	if (secret->value == NULL)
		log_error("secret_unusable", "tenant", row->tenant, "secret", row->name, "error",
			  "the key does not open it; restore the key, or set the secret again");
	return secret;
}

static void secret_free(struct secret *secret)
{
	json_decref(secret->definition);
	free(secret->value);
	free(secret);
}

void secret_set(const struct secret_row *row)
{
	struct secret_list *list = map_get(&lists_by_tenant, TEXT_KEY(row->tenant));
	if (list == NULL) {
		list = mem_alloc(sizeof *list);
		TAILQ_INIT(list);
		map_put(&lists_by_tenant, TEXT_KEY(row->tenant), list);
	}
	struct secret *place = TAILQ_FIRST(list);
	while (place != NULL && strcmp(place->name, row->name) < 0)
		place = TAILQ_NEXT(place, entry);
	struct secret *secret = row->definition != NULL ? secret_new(row) : NULL;
	if (secret != NULL && place != NULL)
		TAILQ_INSERT_BEFORE(place, secret, entry);
	else if (secret != NULL)
		TAILQ_INSERT_TAIL(list, secret, entry);
	if (place != NULL && strcmp(place->name, row->name) == 0) {
		TAILQ_REMOVE(list, place, entry);
		secret_free(place);
	}
}

static void find_any(struct db *db, void *found)
{
	*(bool *)found = secret_rows_exist(db);
}

static void load(struct db *db, void *context)
{
	secret_rows_each(db, secret_set);
}

int secrets_open(struct error *err)
{
	auto_free char *usual = mem_printf("%s/" KEY_FILE, sessions_settings->backend.state_dir);
	const char *path = sessions_settings->secrets_key;
	bool any = false;
	if (store_read_now(find_any, &any, err) < 0 ||
	    key_load(path != NULL ? path : usual, any, err) < 0)
		return -1;
	return store_read_now(load, NULL, err);
}
