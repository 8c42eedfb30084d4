#include "guest/files/search/ignore.h"

#include "base/fd.h"
#include "guest/files/path.h"
#include "guest/files/search/wildcard.h"
#include "guest/files/text/lines.h"

#include <string.h>
#include <unistd.h>

#define RULE_BYTES_MAX (1 * MIB)

struct rule {
	char *pattern;
	bool negated;
	bool directories_only;
	bool anchored;
};

struct ignore_level {
	struct ignore_level *above;
	char *directory;
	bool is_repository;
	struct rule *rules;
	size_t count;
};

static void add_rule(struct ignore_level *level, const char *line, size_t length)
{
	while (length > 0 && line[length - 1] == ' ' && (length == 1 || line[length - 2] != '\\'))
		length--;
	if (length == 0 || line[0] == '#')
		return;
	struct rule rule = {.negated = line[0] == '!', .directories_only = line[length - 1] == '/'};
	line += rule.negated;
	length -= rule.negated + rule.directories_only;
	if (length == 0)
		return;
	rule.anchored = memchr(line, '/', length) != NULL;
	bool from_top = line[0] == '/';
	rule.pattern = mem_printf("%.*s", (int)length - from_top, line + from_top);
	level->rules = mem_resize(level->rules, (level->count + 1) * sizeof rule);
	level->rules[level->count++] = rule;
}

static void read_rules(struct ignore_level *level, const char *name)
{
	auto_free char *path = path_join(level->directory, name);
	struct stat status;
	struct error unreadable;
	auto_fd int fd = path_open_regular(path, &status, &unreadable);
	if (fd < 0)
		return;
	struct lines lines = {0};
	lines_start(&lines, fd);
	for (size_t bytes = 0; bytes < RULE_BYTES_MAX && lines_next(&lines);
	     bytes += lines.length + 1)
		add_rule(level, lines.text, lines.length);
	lines_free(&lines);
}

static void push_level(struct ignore *ignore, const char *directory, size_t length)
{
	struct ignore_level *level = mem_alloc(sizeof *level);
	level->above = ignore->deepest;
	level->directory = mem_printf("%.*s", (int)length, directory);
	auto_free char *git = path_join(level->directory, ".git");
	level->is_repository = access(git, F_OK) == 0;
	if (level->is_repository)
		read_rules(level, ".git/info/exclude");
	read_rules(level, ".gitignore");
	ignore->deepest = level;
}

static void pop_level(struct ignore *ignore)
{
	struct ignore_level *level = ignore->deepest;
	ignore->deepest = level->above;
	for (size_t i = 0; i < level->count; i++)
		free(level->rules[i].pattern);
	free(level->rules);
	free(level->directory);
	free(level);
}

static void move_to(struct ignore *ignore, const char *directory)
{
	while (ignore->deepest != NULL && !path_is_within(directory, ignore->deepest->directory))
		pop_level(ignore);
	if (ignore->deepest == NULL)
		push_level(ignore, "/", 1);
	for (size_t known = strlen(ignore->deepest->directory); directory[known] != '\0';) {
		known += 1 + strcspn(directory + known + 1, "/");
		push_level(ignore, directory, known);
	}
}

bool ignore_matches(struct ignore *ignore, const char *path, bool is_directory)
{
	const char *name = path_name(path);
	if (strcmp(name, ".git") == 0)
		return true;
	auto_free char *directory = path_parent(path);
	move_to(ignore, directory);
	/* The nearest file decides, and in it the last rule. */
	for (const struct ignore_level *level = ignore->deepest; level != NULL;
	     level = level->is_repository ? NULL : level->above) {
		const char *below = path + strlen(level->directory);
		below += *below == '/';
		for (size_t i = level->count; i-- > 0;) {
			const struct rule *rule = &level->rules[i];
			if ((is_directory || !rule->directories_only) &&
			    wildcard_matches(rule->pattern, rule->anchored ? below : name))
				return !rule->negated;
		}
	}
	return false;
}

void ignore_clear(struct ignore *ignore)
{
	while (ignore->deepest != NULL)
		pop_level(ignore);
}
