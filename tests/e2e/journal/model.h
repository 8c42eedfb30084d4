/* What the journal should hold of a process: every byte that it wrote, and one gap. */
#pragma once

#include "tests/support/e2e.h"

enum stream {
	BOTH,
	OUT,
	ERR
};

struct range {
	size_t from, to;
};

/* The bytes of one event. The server may store it in one chunk with the one before, and retention
 * drops whole chunks. */
struct write {
	enum stream stream;
	struct range range;
	bool may_join;
};

struct model {
	const char *id;
	const char *path;
	struct buf bytes[3]; /* for each enum stream */
	struct buf writes;
	struct range gap;
	bool has_ended, is_lost, is_closed, is_finished, is_cut_short;
	int exit_code;
	size_t exit_offset;
	int64_t closed_at; /* only its order counts; 0 until the server has shown it */
	bool is_stale;     /* it closed over a day ago */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the name. */
#define each_write(write, model)                                                                   \
	for (const struct write *write = (const struct write *)(model)->writes.data;               \
	     (const uint8_t *)write != model_writes_end(model); write++)
/* NOLINTEND(bugprone-macro-parentheses) */
const uint8_t *model_writes_end(const struct model *model);

void model_write(struct model *model, enum stream stream, const void *data, size_t length,
		 bool may_join);
size_t model_size(const struct model *model);
size_t model_kept(const struct model *model);
/* How many bytes of `stream` come before this offset of the log. */
size_t model_offset_in(const struct model *model, enum stream stream, size_t offset);
struct range model_gap_in(const struct model *model, enum stream stream);
/* The members of the process that follow from its events. */
json_t *model_status(const struct model *model);
void model_free(struct model *model);

/* The seed and the step, for the messages of failures. */
extern const char *model_place;
#define expect(condition, model, ...)                                                              \
	((condition) ? (void)0                                                                     \
		     : fail_test(text("%s, %s, %s", HERE, model_place, (model)->path),             \
				 "not true: " #condition ": " __VA_ARGS__))
