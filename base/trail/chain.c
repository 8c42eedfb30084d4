#include "base/trail/chain.h"

#include "base/crypto/openssl.h"
#include "base/json.h"

#include <inttypes.h>
#include <string.h>

struct missing_payload {
	int64_t seq;
	char uid[ID_SIZE];
};

void chain_sha256(char hash[CHAIN_HASH_SIZE], const char *prefix, const void *data, size_t length)
{
	SHA256_CTX state;
	uint8_t bytes[SHA256_DIGEST_LENGTH];
	SHA256_Init(&state);
	SHA256_Update(&state, prefix, strlen(prefix));
	SHA256_Update(&state, data, length);
	SHA256_Final(bytes, &state);
	hex_encode(hash, bytes, sizeof bytes);
}

void chain_hash(char hash[CHAIN_HASH_SIZE], const struct chain_event *event)
{
	auto_free char *lines =
		mem_printf("%s\n%" PRId64 "\n%s\n%s\n%s\n%s\n%s\n%s\n%s\n%s\n", event->prev,
			   event->seq, event->time, event->tenant, event->type, event->sandbox,
			   event->sandbox_uid, event->role, event->token, event->digest);
	chain_sha256(hash, "", lines, strlen(lines));
}

static int blame(struct chain_check *check, int64_t seq, const char *what, struct error *err)
{
	check->fault_seq = seq;
	return fail(err, E_CONFLICT, "event %" PRId64 " %s", seq, what);
}

static void note_hash(struct chain_check *check, const char *hash)
{
	check->saw_head |= check->wanted_head != NULL && strcmp(hash, check->wanted_head) == 0;
	text_copy(check->last_hash, sizeof check->last_hash, hash);
}

static void begin(struct chain_check *check, const struct chain_event *first)
{
	check->first_seq = first->seq;
	check->last_seq = first->seq - 1;
	check->start_is_explained = first->seq == 1;
	note_hash(check, first->seq == 1 ? CHAIN_ORIGIN : first->prev);
	text_copy(check->first_prev, sizeof check->first_prev, first->prev);
}

static void note_missing_payload(struct chain_check *check, const struct chain_event *event)
{
	struct missing_payload *missing = mem_alloc(sizeof *missing);
	missing->seq = event->seq;
	text_copy(missing->uid, sizeof missing->uid, event->sandbox_uid);
	check->erased++;
	if (map_get(&check->unexplained, TEXT_KEY(missing->uid)) == NULL)
		map_put(&check->unexplained, TEXT_KEY(missing->uid), missing);
	else
		free(missing);
}

static void forget_missing(struct chain_check *check, const char *uid)
{
	struct missing_payload *missing = map_get(&check->unexplained, TEXT_KEY(uid));
	map_remove(&check->unexplained, TEXT_KEY(uid));
	free(missing);
}

static bool explains_start(const struct chain_check *check, const struct chain_event *trim)
{
	auto_json json_t *payload = json_loadb(trim->payload, trim->payload_length, 0, NULL);
	return json_get_int(payload, "through", 0) == check->first_seq - 1 &&
	       json_text_is(payload, "hash", check->first_prev);
}

int chain_check_event(struct chain_check *check, const struct chain_event *event, struct error *err)
{
	if (event->seq < 1 || event->seq <= check->last_seq)
		return blame(check, event->seq, "is out of order", err);
	if (check->first_seq == 0)
		begin(check, event);
	if (event->seq != check->last_seq + 1)
		return blame(check, check->last_seq + 1, "is missing", err);
	char hash[CHAIN_HASH_SIZE];
	chain_hash(hash, event);
	if (strcmp(hash, event->hash) != 0)
		return blame(check, event->seq, "does not match its hash", err);
	if (strcmp(event->prev, check->last_hash) != 0)
		return blame(check, event->seq, "does not follow from the one before it", err);
	check->last_seq = event->seq;
	note_hash(check, hash);

	if (event->payload == NULL) {
		note_missing_payload(check, event);
		return 0;
	}
	chain_sha256(hash, event->salt, event->payload, event->payload_length);
	if (strlen(event->salt) != CHAIN_SALT_DIGITS || strcmp(hash, event->digest) != 0)
		return blame(check, event->seq, "has a payload that does not match its digest",
			     err);
	if (strcmp(event->type, EVENT_TYPE_PURGED) == 0 && event->sandbox_uid[0] != '\0')
		forget_missing(check, event->sandbox_uid);
	if (strcmp(event->type, EVENT_TYPE_TRIMMED) == 0 && !check->start_is_explained)
		check->start_is_explained = explains_start(check, event);
	return 0;
}

/* Empties the map. Returns 0 if it was empty. */
static int64_t take_first_unexplained(struct chain_check *check)
{
	int64_t first = 0;
	for (struct missing_payload *each; (each = map_any(&check->unexplained)) != NULL;) {
		first = first == 0 || each->seq < first ? each->seq : first;
		forget_missing(check, each->uid);
	}
	return first;
}

int chain_check_end(struct chain_check *check, struct error *err)
{
	if (check->first_seq > 0 && !check->start_is_explained)
		return blame(check, check->first_seq - 1,
			     "is missing, and no later event says that retention dropped it", err);
	int64_t unexplained = take_first_unexplained(check);
	if (unexplained != 0)
		return blame(check, unexplained,
			     "has lost its payload, and no later event says that it was purged",
			     err);
	if (check->wanted_head == NULL || check->saw_head ||
	    strcmp(check->wanted_head, CHAIN_ORIGIN) == 0)
		return 0;
	return fail(err, E_CONFLICT,
		    "no event has the hash %s: the trail, which ends at event %" PRId64
		    ", was cut short or rewritten%s",
		    check->wanted_head, check->last_seq,
		    check->first_seq > 1 ? ", unless that head is older than what retention keeps"
					 : "");
}

void chain_check_reset(struct chain_check *check)
{
	take_first_unexplained(check);
	*check = (struct chain_check){.wanted_head = check->wanted_head};
}
