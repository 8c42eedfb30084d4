/* What the CLI reads in and for an export: an audit trail, and the names that a sandbox sends. */
#include "base/map.h"
#include "base/trail/chain.h"
#include "clients/cli/audit/exported.h"
#include "clients/cli/export/order.h"
#include "tests/fuzz/fuzz.h"

#define SALT "00000000000000000000000000000000"

static void add_event(struct buf *trail, int64_t seq, const char *type, const char *payload,
		      char hash[CHAIN_HASH_SIZE])
{
	char prev[CHAIN_HASH_SIZE];
	char digest[CHAIN_HASH_SIZE];
	text_copy(prev, sizeof prev, hash);
	chain_sha256(digest, SALT, payload, strlen(payload));
	chain_hash(hash, &(struct chain_event){seq, "t", "n", type, "", "u", "", "", digest, prev,
					       .hash = ""});
	buf_printf(trail,
		   "{\"seq\":%d,\"time\":\"t\",\"tenant\":\"n\",\"type\":\"%s\",\"sandbox\":null,"
		   "\"sandbox_uid\":\"u\",\"role\":null,\"token\":null,\"digest\":\"%s\",\"prev\":"
		   "\"%s\","
		   "\"hash\":\"%s\",\"salt\":\"" SALT "\",\"payload\":%s}\n",
		   (int)seq, type, digest, prev, hash, payload);
}

/* A trail with a trimmed start and a purged payload. Returns the hash of its head. */
static const char *write_trail(struct buf *trail)
{
	static char hash[CHAIN_HASH_SIZE];
	text_copy(hash, sizeof hash, CHAIN_ORIGIN);
	add_event(trail, 2, "a", "null", hash);
	add_event(trail, 3, EVENT_TYPE_PURGED, "{}", hash);
	add_event(trail, 4, EVENT_TYPE_TRIMMED, "{\"through\":1,\"hash\":\"" CHAIN_ORIGIN "\"}",
		  hash);
	return hash;
}

static void make_trail_seeds(void)
{
	auto_buf struct buf trail = {0};
	write_trail(&trail);
	fuzz_add_seed(trail.data, trail.length);
}

/* The true trail passes. One that passes has its events, and one that does not is told why. */
static void run_trail(struct input input)
{
	auto_buf struct buf trail = {0};
	const char *head = write_trail(&trail);
	struct error err;
	auto_json json_t *verdict = exported_verify(fuzz_write_file("trail", input), head, &err);
	if (json_get_bool(verdict, "ok"))
		CHECK(json_get_int(verdict, "first_seq", 0) == 2 &&
		      json_get_int(verdict, "last_seq", 0) == 4);
	else
		CHECK(!inputs_equal(input, input_of(&trail)) &&
		      json_is_object(json_object_get(verdict, "fault")));
}

/* Each line is "d" for a directory or another letter, and a name. One that is taken is new, and
 * lies in a directory that was taken. */
static void run_order(struct input input)
{
	static char directory;
	static char file;
	struct order order = {.top = "top"};
	struct map taken = {0};
	while (input.length > 0) {
		bool is_directory = take_byte(&input) == 'd';
		auto_free char *name = take_text(&input);
		if (order_place(&order, name) != PLACE_NEXT)
			continue;
		const char *slash = strrchr(name, '/');
		CHECK(map_get(&taken, TEXT_KEY(name)) == NULL);
		CHECK(slash == NULL ? strcmp(name, order.top) == 0
				    : map_get(&taken, name, (size_t)(slash - name)) == &directory &&
					      strcmp(slash, "/..") != 0);
		map_put(&taken, TEXT_KEY(name), is_directory ? &directory : &file);
		order_advance(&order, name, is_directory);
	}
	map_clear(&taken);
	free(order.last);
}

static const struct input order_seeds[] = {
	SEED("dtop\ndtop/a\nftop/a/b\nftop/a.c\nftop/a.c/d\ndtop\nftop/a/b\ndtop/z/..\n"),
	{0},
};

FUZZ_TARGET(audit_export, .run = run_trail, .short_run = 1000, .make_seeds = make_trail_seeds)
FUZZ_TARGET(export_names, .run = run_order, .short_run = 2000, .seeds = order_seeds,
	    .words = "/.. /. top/")
