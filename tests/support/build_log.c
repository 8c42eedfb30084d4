#include "tests/support/build_log.h"

#include "base/buf.h"

#include <inttypes.h>
#include <string.h>

#define PICK(random, list) ((list)[random_below(random, COUNT(list))])
/* A build stays in one directory for about this many lines. */
#define LINES_PER_DIRECTORY 12

static const char *const words[] = {
	"account", "adapter", "archive", "auth",    "backend",  "batch",    "buffer",  "cache",
	"channel", "client",  "codec",   "config",  "context",  "core",     "cursor",  "decoder",
	"device",  "driver",  "engine",  "event",   "filter",   "format",   "frame",   "graph",
	"handler", "header",  "index",   "layout",  "lexer",    "loader",   "matrix",  "message",
	"metrics", "model",   "network", "node",    "object",   "packet",   "parser",  "planner",
	"policy",  "pool",    "query",   "queue",   "reader",   "registry", "render",  "request",
	"router",  "runtime", "scanner", "schema",  "server",   "session",  "shader",  "socket",
	"storage", "stream",  "table",   "texture", "timeline", "token",    "utility", "worker",
};
static const char *const warnings[] = {
	"is never used [-Wunused-variable]",
	"may be used uninitialized in this function [-Wmaybe-uninitialized]",
	"is deprecated, and will be removed in the next release [-Wdeprecated-declarations]",
	"shadows a previous local [-Wshadow]",
};

struct build {
	struct random *random;
	struct buf text;
	uint64_t microseconds;
	size_t step;
	char directory[64];
};

/* Drawn ahead of each line, since the order of a call's arguments is the compiler's choice. */
struct parts {
	const char *word[3];
	size_t number[3];
	uint64_t hash;
};

static struct parts draw(struct random *random)
{
	struct parts parts = {.hash = random_next(random)};
	for (size_t i = 0; i < COUNT(parts.word); i++) {
		parts.word[i] = PICK(random, words);
		parts.number[i] = random_below(random, 2000);
	}
	return parts;
}

static void add_message(struct build *build)
{
	struct buf *text = &build->text;
	const char *directory = build->directory;
	struct parts parts = draw(build->random);
	const char *const *word = parts.word;
	const size_t *number = parts.number;
	size_t kind = random_below(build->random, 20);
	if (kind < 7)
		buf_printf(text, "INFO  [%zu/250000] Building CXX object %s/%s_%s.cc.o\n",
			   ++build->step, directory, word[0], word[1]);
	else if (kind < 11)
		buf_printf(
			text,
			"DEBUG /usr/bin/c++ -DNDEBUG -I/workspace/include -I/workspace/%s -O2 -g "
			"-std=c++20 -fPIC -Wall -Wextra -MD -o build/%s/%s_%s.cc.o -c "
			"%s/%s_%s.cc\n",
			directory, directory, word[0], word[1], directory, word[0], word[1]);
	else if (kind < 16)
		buf_printf(text, "INFO  test %s/%s_test.cc::%s_with_%s ... ok (%zu ms)\n",
			   directory, word[0], word[1], word[2], number[0]);
	else if (kind < 18)
		buf_printf(text, "WARN  %s/%s.cc:%zu:%zu: warning: '%s_%s' %s\n", directory,
			   word[0], number[0], number[1] % 80, word[1], word[2],
			   warnings[number[2] % COUNT(warnings)]);
	else
		buf_printf(text,
			   "INFO  cache %s for %s-%s 1.%zu.%zu, key %016" PRIx64 " (%zu kB)\n",
			   kind == 18 ? "hit" : "miss", word[0], word[1], number[0] % 40,
			   number[1] % 10, parts.hash, number[2]);
}

static void add_line(struct build *build)
{
	if (build->directory[0] == '\0' || random_below(build->random, LINES_PER_DIRECTORY) == 0) {
		struct parts parts = draw(build->random);
		auto_free char *directory =
			mem_printf("src/%s/%s/%s", parts.word[0], parts.word[1], parts.word[2]);
		text_copy(build->directory, sizeof build->directory, directory);
	}
	build->microseconds += random_below(build->random, 40000);
	unsigned seconds = (unsigned)(build->microseconds / 1000000);
	buf_printf(&build->text, "2025-03-14T%02u:%02u:%02u.%06uZ ", seconds / 3600 % 24,
		   seconds / 60 % 60, seconds % 60, (unsigned)(build->microseconds % 1000000));
	add_message(build);
}

void build_log_fill(struct random *random, void *bytes, size_t length)
{
	struct build build = {.random = random};
	buf_reserve(&build.text, length + KIB);
	while (build.text.length < length)
		add_line(&build);
	memcpy(bytes, build.text.data, length);
	buf_free(&build.text);
}
