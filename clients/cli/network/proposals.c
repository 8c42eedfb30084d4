#include "clients/cli/network/proposals.h"

#include "base/fd.h"
#include "base/spawn.h"

#include <ctype.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define TEXT_BYTES_MAX (64 * MIB)
#define PROPOSALS_MAX 200
#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"

/* URLs count only on lines with the word, since these files link to home pages too. */
static const struct {
	const char *pattern;
	const char *word;
} files[] = {
	{".gitmodules", "url"},      {".npmrc", "registry"},
	{".yarnrc*", "egistry"},     {"package-lock.json", "\"resolved\""},
	{"yarn.lock", "resol"},      {"pnpm-lock.yaml", "tarball"},
	{"requirements*.txt", ""},   {"pip.conf", "index-url"},
	{"pyproject.toml", "url ="}, {"Pipfile", "url ="},
	{"poetry.lock", "url ="},    {"uv.lock", "url ="},
	{"Cargo.lock", "source ="},  {".cargo/config.toml", ""},
	{"Gemfile", "source "},      {".condarc", ""},
};

/* Each tool knows the user's settings and its own default. */
static const struct {
	const char *if_present;
	const char *const *argv;
	const char *word;
} tools[] = {
	{"package.json", (const char *const[]){"npm", "config", "get", "registry", NULL}, ""},
	{"{pyproject.toml,requirements*.txt,setup.py}",
	 (const char *const[]){"pip3", "install", "--help", NULL}, "(default"},
	{"go.mod", (const char *const[]){"go", "env", "GOPROXY", NULL}, ""},
};

static void propose(json_t *found, const char *host, size_t length, long port, const char *origin)
{
	auto_free char *rule = mem_printf("%.*s:%ld", (int)length, host, port);
	for (char *letter = rule; *letter != '\0'; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	if (length > 0 && length < 256 && isalnum((unsigned char)host[0]) && port >= 1 &&
	    port <= UINT16_MAX && json_object_size(found) < PROPOSALS_MAX &&
	    json_object_get(found, rule) == NULL)
		json_object_set_new(found, rule, json_from_text(origin));
}

static long default_port(const char *line, const char *separator)
{
	static const struct {
		const char *scheme;
		long port;
	} schemes[] = {{"https", 443}, {"http", 80}, {"ssh", 22}, {"git", 9418}};
	for (size_t i = 0; i < COUNT(schemes); i++) {
		size_t length = strlen(schemes[i].scheme);
		if ((size_t)(separator - line) >= length &&
		    strncmp(separator - length, schemes[i].scheme, length) == 0)
			return schemes[i].port;
	}
	return 0;
}

/* Credentials in a URL are skipped, and never shown. */
static const char *skip_user(const char *authority)
{
	const char *host = authority;
	for (const char *at = authority; *at != '\0' && strchr("/ \t\"',", *at) == NULL; at++)
		if (*at == '@')
			host = at + 1;
	return host;
}

static void scan_line(json_t *found, const char *line, const char *origin, bool is_git)
{
	for (const char *at = line; (at = strstr(at, "://")) != NULL; at++) {
		const char *host = skip_user(at + 3);
		size_t length = strspn(host, HOST_CHARACTERS);
		propose(found, host, length,
			host[length] == ':' && isdigit((unsigned char)host[length + 1])
				? strtol(host + length + 1, NULL, 10)
				: default_port(line, at),
			origin);
	}
	/* Git's short form for SSH: [USER@]HOST:PATH */
	const char *value = line + strcspn(line, "=\t");
	const char *host = skip_user(value + strspn(value, "=\t "));
	size_t length = strspn(host, HOST_CHARACTERS);
	if (is_git && strstr(line, "://") == NULL && host[length] == ':')
		propose(found, host, length, 22, origin);
}

static void scan(json_t *found, int fd, const char *word, const char *origin)
{
	auto_buf struct buf content = {0};
	fd_read_all(fd, &content, TEXT_BYTES_MAX);
	auto_free char *text = mem_strdup(buf_text(&content));
	for (char *rest = text; rest != NULL;) {
		const char *line = strsep(&rest, "\n");
		if (strstr(line, word) != NULL && strchr("#;", line[strspn(line, " \t")]) == NULL)
			scan_line(found, line, origin, strstr(origin, "git") != NULL);
	}
}

static void scan_file(json_t *found, const char *path, const char *word)
{
	struct stat status;
	auto_fd int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		scan(found, fd, word, path);
}

static void scan_tool(json_t *found, const char *const *argv, const char *cwd, const char *word)
{
	int ends[2];
	if (pipe(ends) < 0)
		return;
	auto_fd int output = ends[0];
	struct error ignored;
	pid_t pid = spawn(
		&(struct spawn){
			.argv = argv, .cwd = cwd, .fds = (int[]){-1, ends[1]}, .fd_count = 2},
		&ignored);
	close(ends[1]);
	if (pid < 0)
		return;
	scan(found, output, word, argv[0]);
	fd_close(&output);
	waitpid(pid, NULL, 0);
}

json_t *proposals_find(void)
{
	json_t *found = json_object();
	scan_tool(found, (const char *const[]){"git", "remote", "-v", NULL}, NULL, "");
	for (size_t i = 0; i < COUNT(files); i++) {
		glob_t matches = {0};
		glob(files[i].pattern, 0, NULL, &matches);
		for (size_t j = 0; j < matches.gl_pathc; j++)
			scan_file(found, matches.gl_pathv[j], files[i].word);
		globfree(&matches);
	}
	/* Keeps pip from breaking a URL across lines. */
	setenv("COLUMNS", "1000", 1);
	for (size_t i = 0; i < COUNT(tools); i++) {
		glob_t matches = {0};
		/* Outside the project, whose files could make a tool run code. */
		if (glob(tools[i].if_present, GLOB_BRACE, NULL, &matches) == 0)
			scan_tool(found, tools[i].argv, "/", tools[i].word);
		globfree(&matches);
	}
	return found;
}
