#include "base/clock.h"
#include "sessions/handlers.h"
#include "sessions/idempotency.h"
#include "sessions/secrets/grants.h"
#include "sessions/secrets/key.h"
#include "sessions/secrets/scope.h"
#include "sessions/store/store.h"

#include <ctype.h>
#include <string.h>

#define TENANT_SECRETS_MAX 1000

static json_t *secret_to_json(const struct secret *secret)
{
	char time[TIME_TEXT_SIZE];
	json_t *result = json_pack("{s:s}", "name", secret->name);
	json_object_update(result, secret->definition);
	json_object_set_new(result, "usable", json_boolean(secret->value != NULL));
	json_object_set_new(result, "updated_at",
			    json_string(clock_format(secret->updated_at, time)));
	return result;
}

static const struct secret *named_secret(const struct call *call, struct error *err)
{
	return secret_find(call->caller.tenant, json_get_text(call->args, "name", ""), err);
}

void get_secret(struct call *call)
{
	struct error err;
	const struct secret *secret = named_secret(call, &err);
	if (secret != NULL)
		call_succeed(call, secret_to_json(secret));
	else
		call_fail(call, &err);
}

void list_secrets(struct call *call)
{
	json_t *items = json_array();
	for (const struct secret *each = secret_first(call->caller.tenant); each != NULL;
	     each = secret_next(each))
		json_array_append_new(items, secret_to_json(each));
	call_succeed_page(call, items, 0);
}

static struct secret_row row_of(const struct call *call)
{
	return (struct secret_row){.tenant = call->caller.tenant,
				   .name = json_get_text(call->args, "name", ""),
				   .definition = json_object_get(call->args, "definition"),
				   .sealed = json_get_text(call->args, "value", NULL),
				   .updated_at = clock_wall_ms()};
}

static void write_row(struct db *db, void *context)
{
	secret_row_set(db, ((struct call *)context)->state);
}

static void on_written(void *context, const struct error *err)
{
	struct call *call = context;
	const struct secret_row *row = call->state;
	if (err != NULL) {
		call_fail(call, err);
		return;
	}
	struct error absent;
	bool is_new = named_secret(call, &absent) == NULL;
	secret_set(row);
	grants_follow(row->tenant, row->name);
	const struct secret *secret = named_secret(call, &absent);
	if (secret != NULL)
		call_succeed_created(call, secret_to_json(secret), is_new);
	else
		call_succeed(call, NULL);
}

static void store_row(struct call *call)
{
	*(struct secret_row *)call_new_state(call, sizeof(struct secret_row)) = row_of(call);
	store_write(write_row, on_written, call);
}

/* No message quotes it. */
static int check_value(const char *value, struct error *err)
{
	for (const char *at = value; *at != '\0'; at++)
		if (!isprint((unsigned char)*at) || (*at == ' ' && (at == value || at[1] == '\0')))
			return fail(
				err, E_INVALID,
				"value becomes a header, so it must be one line of ASCII with no "
				"space at either end");
	return 0;
}

static int check_room(const struct call *call, struct error *err)
{
	if (secret_count(call->caller.tenant) < TENANT_SECRETS_MAX ||
	    named_secret(call, err) != NULL)
		return 0;
	return fail(err, E_LIMIT_REACHED, "there are %d secrets; delete one", TENANT_SECRETS_MAX);
}

/* The arguments become {name, definition, value}, with the value sealed, before a key is claimed: a
 * claim records their hash, against which a weak value could be guessed. */
void put_secret(struct call *call)
{
	auto_json json_t *given = call->args;
	const char *value = json_get_text(given, "value", "");
	json_t *definition =
		json_pack("{s:O, s:s, s:O*, s:O*}", "hosts", json_object_get(given, "hosts"),
			  "header", json_get_text(given, "header", "Authorization"), "env",
			  json_object_get(given, "env"), "rules", json_object_get(given, "rules"));
	call->args = json_pack("{s:O, s:o}", "name", json_object_get(given, "name"), "definition",
			       definition);
	struct error err;
	if (key_check(&err) < 0 || check_value(value, &err) < 0 ||
	    scope_check(definition, &err) < 0 || check_room(call, &err) < 0) {
		call_fail(call, &err);
		return;
	}
	struct secret_row row = row_of(call);
	auto_free char *sealed = secret_seal(&row, value);
	json_object_set_new(call->args, "value", json_string(sealed));
	if (call->key[0] != '\0')
		idempotency_claim(call, store_row);
	else
		store_row(call);
}

void delete_secret(struct call *call)
{
	struct error err;
	if (named_secret(call, &err) == NULL)
		call_fail(call, &err);
	else
		store_row(call);
}
