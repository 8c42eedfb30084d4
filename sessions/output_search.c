/* Finding text in a log. A reader thread scans it a slice at a time. */
#include "base/utf8.h"
#include "sessions/handlers.h"
#include "sessions/process.h"
#include "sessions/store/store.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#define CALL_BYTES_MAX (64 * MIB)
#define CONTEXT_BYTES 120

struct search {
	struct buf needle;
	bool ignores_case;
	size_t matches_max;
	json_t *matches;
	uint64_t next; /* no match that is still to be found starts before this */
	uint64_t size; /* of the log, when the call began */
	uint64_t bytes_read;
	/* The bytes around `next`. */
	struct buf window;
	uint64_t window_start;
};

static uint64_t window_end(const struct search *search)
{
	return search->window_start + search->window.length;
}

static bool is_full(const struct search *search)
{
	return json_array_size(search->matches) == search->matches_max;
}

static void fold_case(struct buf *text)
{
	for (size_t i = 0; i < text->length; i++)
		text->data[i] = (uint8_t)tolower(text->data[i]);
}

static void add_match(struct search *search, size_t at)
{
	const uint8_t *match = search->window.data + at;
	const uint8_t *after = match + search->needle.length;
	const uint8_t *first = match - MIN(at, CONTEXT_BYTES);
	size_t rest = MIN(search->window.length - at - search->needle.length, CONTEXT_BYTES);
	const uint8_t *newline = memrchr(first, '\n', (size_t)(match - first));
	first = newline != NULL ? newline + 1
				: first + utf8_leftover_head(first, (size_t)(match - first));
	newline = memchr(after, '\n', rest);
	rest = newline != NULL ? (size_t)(newline - after)
			       : rest - utf8_unfinished_tail(after, rest);
	uint64_t offset = search->window_start + at;
	/* clang-format off */
	json_array_append_new(search->matches, json_pack("{sI so so so}",
		"offset", (json_int_t)offset,
		"before", json_from_bytes(first, (size_t)(match - first)),
		"text", json_from_bytes(match, search->needle.length),
		"after", json_from_bytes(after, rest)));
	/* clang-format on */
	search->next = offset + search->needle.length;
}

/* While more bytes follow, a match near the window's end is left for later, with its context. */
static void scan(struct search *search, bool more_follows)
{
	auto_buf struct buf folded = {0};
	if (search->ignores_case) {
		buf_append(&folded, search->window.data, search->window.length);
		fold_case(&folded);
	}
	const uint8_t *text = search->ignores_case ? folded.data : search->window.data;
	size_t held_back = more_follows ? search->needle.length + CONTEXT_BYTES : 0;
	uint64_t stop = window_end(search) - MIN(held_back, search->window.length);
	while (search->next < stop && !is_full(search)) {
		size_t from = search->next - search->window_start;
		const uint8_t *found = memmem(text + from, search->window.length - from,
					      search->needle.data, search->needle.length);
		if (found == NULL || search->window_start + (size_t)(found - text) >= stop)
			search->next = stop;
		else
			add_match(search, (size_t)(found - text));
	}
}

static void scan_slice(struct db *db, void *context)
{
	const struct call *call = context;
	struct search *search = call->state;
	struct log_slice slice = {0};
	log_read(db, call->process->row.key, STREAM_BOTH, window_end(search), search->size, &slice);
	auto_buf struct buf data = slice.data;
	search->bytes_read += data.length;
	if (slice.start > window_end(search)) {
		scan(search, false);
		if (is_full(search))
			return;
		buf_free(&search->window);
		search->window_start = slice.start;
		search->next = MAX(search->next, slice.start);
	}
	buf_append(&search->window, data.data, data.length);
	scan(search, window_end(search) < search->size);
	size_t passed = MIN(search->next - search->window_start, search->window.length);
	passed -= MIN(passed, CONTEXT_BYTES);
	buf_consume(&search->window, passed);
	search->window_start += passed;
}

static void advance(void *context, const struct error *err)
{
	struct call *call = context;
	struct search *search = call->state;
	bool has_ended = search->next >= search->size;
	if (err == NULL && !call->abandoned && !has_ended && !is_full(search) &&
	    search->bytes_read < CALL_BYTES_MAX) {
		store_read(scan_slice, advance, call);
		return;
	}
	auto_json json_t *result =
		json_pack("{s:o, s:o}", "items", search->matches, "next_offset",
			  has_ended ? json_null() : json_integer((json_int_t)search->next));
	buf_free(&search->needle);
	buf_free(&search->window);
	if (err != NULL)
		call_fail(call, err);
	else if (!call_give_up(call))
		call_succeed(call, json_incref(result));
}

void search_output(struct call *call)
{
	const json_t *text = json_object_get(call->args, "text");
	uint64_t offset = (uint64_t)json_get_int(call->args, "offset", 0);
	struct search *search = call_new_state(call, sizeof *search);
	*search = (struct search){
		.ignores_case = json_get_bool(call->args, "ignore_case"),
		.matches_max = call_page_size(call),
		.matches = json_array(),
		.next = offset,
		.size = log_offset(call->process->row.status.size, STREAM_BOTH),
		.window_start = offset - MIN(offset, CONTEXT_BYTES),
	};
	buf_append(&search->needle, json_string_value(text), json_string_length(text));
	if (search->ignores_case)
		fold_case(&search->needle);
	advance(call, NULL);
}
