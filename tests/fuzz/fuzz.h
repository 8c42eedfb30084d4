/* What a fuzz target is made of. docs/reliability.md lists the targets. */
#pragma once

#include "base/buf.h"

#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

struct input {
	const uint8_t *data;
	size_t length;
};

struct fuzz_target {
	const char *name;
	void (*run)(struct input input);
	unsigned short_run; /* how many inputs it gets in CI */
	/* Inputs to start from: written out, or given to fuzz_add_seed by a function. */
	const struct input *seeds;
	void (*make_seeds)(void);
	/* Optional: its dictionary, with a space between the words. */
	const char *words;
	/* Each input runs in an empty root of its own. See confinement.h. */
	bool is_confined;
};

#define FUZZ_TARGET(target_name, ...)                                                              \
	__attribute__((constructor)) static void register_##target_name(void)                      \
	{                                                                                          \
		static const struct fuzz_target target = {.name = #target_name, __VA_ARGS__};      \
		fuzz_register(&target);                                                            \
	}
/* An array of these ends with {0}. */
#define SEED(literal)                                                                              \
	{                                                                                          \
		(const uint8_t *)(literal), sizeof(literal) - 1                                    \
	}

void fuzz_register(const struct fuzz_target *target);
void fuzz_add_seed(const void *data, size_t length);
/* A directory for the run's files. */
const char *fuzz_directory(void);
/* Writes one there. Returns its path, which lasts until the next call. */
const char *fuzz_write_file(const char *name, struct input content);

#define CHECK(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
__attribute__((noreturn)) void fuzz_fail(const char *file, int line, const char *condition);

/* These take from the front of the input. At its end they give 0, or nothing. */
uint8_t take_byte(struct input *input);
struct input take_until(struct input *input, uint8_t separator);
struct input take_line(struct input *input);
/* A line as a string, up to any NUL. The caller frees it. */
char *take_text(struct input *input);

/* All of the input as a string, up to any NUL. The caller frees it. */
char *input_text(struct input input);
struct input input_of(const struct buf *buf);
bool inputs_equal(struct input one, struct input other);

/* The input in pieces, each in memory of exactly its size. */
struct pieces {
	struct input rest;
	size_t longest;
	uint32_t random;
	uint8_t *memory;
};
bool pieces_next(struct pieces *pieces, struct input *piece);

/* Reads the pieces, and notes in `seen` all that it makes of them. */
typedef void read_fn(struct pieces *pieces, struct buf *seen, const void *context);
/* Reads the input whole, and then cut up in a way that follows from its bytes. Checks that both
 * see the same. The second also returns that. */
void check_any_split(struct input input, read_fn *read, const void *context);
struct buf read_any_split(struct input input, read_fn *read, const void *context);
