/* known_hosts. A key passes only if a line gives it to the host, and never once it is revoked. */
#include "backends/ssh/known_hosts.h"
#include "tests/fuzz/disk.h"

#include <ctype.h>

#define PATH "/known_hosts"
#define NAME "[host]:2"
#define HASHED_NAME "|1|MDEyMzQ1Njc4OWFiY2RlZmdoaWo=|HEd/Ty+oVXe8zeCahaFISXtbsW0="
#define KEY "\0\0\0\7ssh-rsa!"
#define KEY_TEXT "AAAAB3NzaC1yc2Eh"
#define BLANKS " \t\r"

/* As OpenSSH matches. */
static bool matches(const char *pattern, const char *name)
{
	if (*pattern == '*')
		return matches(pattern + 1, name) ||
		       (pattern[1] != '*' && *name != '\0' && matches(pattern, name + 1));
	if (*pattern == '\0' || *name == '\0')
		return *pattern == *name;
	return (*pattern == '?' || tolower((uint8_t)*pattern) == *name) &&
	       matches(pattern + 1, name + 1);
}

static bool names_host(char *patterns)
{
	if (text_starts_with(patterns, "|1|"))
		return strcmp(patterns, HASHED_NAME) == 0;
	bool is_named = false;
	bool is_excluded = false;
	for (const char *pattern; (pattern = strsep(&patterns, ",")) != NULL;) {
		is_named |= matches(pattern, NAME);
		is_excluded |= pattern[0] == '!' && matches(pattern + 1, NAME);
	}
	return is_named && !is_excluded;
}

static bool passes(struct buf *file)
{
	disk_put(PATH, input_of(file));
	static const struct target target = {
		.host = "host", .known_hosts_file = PATH, .name = NAME};
	struct known_host known;
	struct error err;
	auto_buf struct buf algorithms = {0};
	CHECK(known_host_read(&known, &target, &err) == 0);
	known_host_prefer(&known, &algorithms);
	bool result = known_host_check(&known, &target, KEY, sizeof KEY - 1, &err) == 0;
	known_host_free(&known);
	return result;
}

/* The patterns of one line, and the rest of the file, which lies before it. */
static void run(struct input input)
{
	auto_free char *patterns = take_text(&input);
	patterns[strcspn(patterns, BLANKS)] = '\0';
	auto_buf struct buf file = {0};
	buf_append(&file, input.data, input.length);
	bool has_key = memmem(input.data, input.length, KEY_TEXT, strlen(KEY_TEXT)) != NULL;
	buf_printf(&file, "\n%s ssh-rsa " KEY_TEXT " comment\n", patterns);
	bool is_given = strchr("#@", patterns[0]) == NULL && names_host(patterns);
	CHECK(passes(&file) == is_given || has_key);
	buf_append_text(&file, "@revoked * ssh-rsa " KEY_TEXT "\n");
	CHECK(!passes(&file));
}

static const struct input seeds[] = {
	SEED("other,[H?st]:*,!*3\n# comment\n@cert-authority * ssh-rsa AAAA\n*\tssh-ed25519 "
	     "AAAA\r"),
	SEED(HASHED_NAME "\n@revoked\n"),
	SEED("*,![host]:2\n"),
	SEED("*\n\0"),
	SEED("other\n* ssh-rsa " KEY_TEXT),
	{0},
};

FUZZ_TARGET(known_hosts, .run = run, .short_run = 1000, .seeds = seeds,
	    .words = NAME " |1| @revoked ,! \\", .is_confined = true)
