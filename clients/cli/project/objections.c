#include "clients/cli/project/objections.h"

#include "base/buf.h"
#include "base/tar/unpack.h"
#include "clients/cli/setup/harnesses.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

/* HFS+ skips U+200C to U+200F, U+202A to U+202E, U+206A to U+206F and U+FEFF in a name. */
static bool is_skipped(const uint8_t *text)
{
	if (text[0] == 0xef)
		return text[1] == 0xbb && text[2] == 0xbf;
	if (text[0] != 0xe2)
		return false;
	if (text[1] == 0x80)
		return (text[2] >= 0x8c && text[2] <= 0x8f) || (text[2] >= 0xaa && text[2] <= 0xae);
	return text[1] == 0x81 && text[2] >= 0xaa && text[2] <= 0xaf;
}

/* What some file system takes the name for. NTFS has streams after ":", and drops final dots and
 * spaces. APFS takes a long s for an s. */
static char *plain_name(const char *name)
{
	auto_buf struct buf plain = {0};
	for (const uint8_t *next = (const uint8_t *)name; *next != '\0' && *next != ':';) {
		if (is_skipped(next)) {
			next += 3;
		} else if (next[0] == 0xc5 && next[1] == 0xbf) {
			buf_append_u8(&plain, 's');
			next += 2;
		} else {
			buf_append_u8(&plain, (uint8_t)tolower(*next++));
		}
	}
	while (plain.length > 0 && strchr(". ", plain.data[plain.length - 1]) != NULL)
		plain.length--;
	return mem_strdup(buf_text(&plain));
}

static bool goes_through(const char *path, const char *const *names, size_t count)
{
	auto_free char *copy = mem_strdup(path);
	for (char *rest = copy, *part; (part = strsep(&rest, "/\\")) != NULL;) {
		auto_free char *plain = plain_name(part);
		for (size_t i = 0; i < count; i++)
			if (strcmp(plain, names[i]) == 0)
				return true;
	}
	return false;
}

static bool goes_through_git(const char *path)
{
	static const char *const names[] = {".git", "git~1"};
	return goes_through(path, names, COUNT(names));
}

/* The folders count whole, since agents, skills and plugins can name commands too. */
bool path_steers_harness(const char *path)
{
	static const char *const names[] = {".claude",   ".codex",        ".opencode",
					    ".mcp.json", "opencode.json", "opencode.jsonc",
					    JOURNAL_NAME};
	return goes_through(path, names, COUNT(names));
}

static bool is_temporary(const char *name)
{
	size_t prefix = strlen(TEMPORARY_PREFIX);
	return strncmp(name, TEMPORARY_PREFIX, prefix) == 0 &&
	       strlen(name) == prefix + TEMPORARY_DIGITS &&
	       strspn(name + prefix, "0123456789abcdef") == TEMPORARY_DIGITS;
}

const char *path_objection(const char *path)
{
	if (strlen(path) >= PATH_MAX)
		return "has too long a name";
	auto_free char *copy = mem_strdup(path);
	for (char *rest = copy, *part; (part = strsep(&rest, "/")) != NULL;) {
		if (part[0] == '\0' || strcmp(part, ".") == 0 || strcmp(part, "..") == 0)
			return "is not a plain path below the project";
		if (is_temporary(part))
			return "has a name that Sandbar keeps for itself";
	}
	return goes_through_git(path) ? "is in .git" : NULL;
}

/* After a name, which may be another link, there is no telling where ".." leads. */
const char *link_objection(const char *path, const char *target)
{
	static const char outside[] = "is a symbolic link that may lead out of the project";
	if (target[0] == '/')
		return outside;
	size_t depth = 0;
	for (const char *slash = path; (slash = strchr(slash, '/')) != NULL; slash++)
		depth++;
	auto_free char *copy = mem_strdup(target);
	for (char *rest = copy, *part; (part = strsep(&rest, "/")) != NULL;) {
		if (strcmp(part, "..") == 0) {
			if (depth-- == 0)
				return outside;
		} else if (part[0] != '\0' && strcmp(part, ".") != 0) {
			depth = 0;
		}
	}
	return goes_through_git(target) ? "is a symbolic link into .git" : NULL;
}
