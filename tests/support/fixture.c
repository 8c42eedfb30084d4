#include "tests/support/fixture.h"

#include "base/state_dir.h"
#include "tests/support/janitor.h"
#include "tests/support/paths.h"
#include "tests/support/server.h"

#include <curl/curl.h>
#include <errno.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOG_TAIL_BYTES 3000

struct fixture fixture;
static bool passed;

const char *binary_path(const char *name)
{
	auto_free char *path = path_of_binary(name);
	return text("%s", path);
}

const char *source_path(const char *relative)
{
	auto_free char *path = path_of_source(relative);
	return text("%s", path);
}

const char *state_path(const char *relative)
{
	return text("%s/%s", fixture.state, relative);
}

void refuse_sanitizer_report(const char *origin, const struct buf *output)
{
	static const char *const marks[] = {"Sanitizer:", ": runtime error: "};
	for (size_t i = 0; i < COUNT(marks) && output->length > 0; i++) {
		const char *mark = memmem(output->data, output->length, marks[i], strlen(marks[i]));
		if (mark == NULL)
			continue;
		size_t rest = output->length - (size_t)(mark - (const char *)output->data);
		fail_test(origin, "%.*s", (int)(rest < 6000 ? rest : 6000), mark);
	}
}

static void each_log(void (*visit)(const char *path, const struct buf *content))
{
	glob_t found = {0};
	glob(text("%s/%s", fixture.root, SERVER_LOG), 0, NULL, &found);
	glob(state_path(STATE_LOG), GLOB_APPEND, NULL, &found);
	glob(state_path("boxes/*/guest.log"), GLOB_APPEND, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		visit(text("%s", found.gl_pathv[i]), file_content(found.gl_pathv[i]));
	globfree(&found);
}

static void show_tail(const char *path, const struct buf *content)
{
	size_t length = content->length < LOG_TAIL_BYTES ? content->length : LOG_TAIL_BYTES;
	if (length > 0)
		fprintf(stderr, "--- %s::%s: the end of %s\n%.*s\n", criterion_current_suite->name,
			criterion_current_test->name, path, (int)length,
			content->data + content->length - length);
}

static void set_environment(void)
{
	static const char *const foreign[] = {"SANDBAR_URL",    "SANDBAR_TOKEN",   "SANDBAR_TENANT",
					      "XDG_STATE_HOME", "XDG_CONFIG_HOME", "BXFI_MAP",
					      "http_proxy",     "https_proxy",     "HTTPS_PROXY"};
	for (size_t i = 0; i < COUNT(foreign); i++)
		unsetenv(foreign[i]);
	setenv("HOME", fixture.home, 1);
	setenv("SANDBAR_STATE", fixture.state, 1);
	setenv("SANDBAR_LISTEN", "127.0.0.1:0", 1);
	setenv("no_proxy", "*", 1);
}

void fixture_begin(void)
{
	fixture.root = path_create_temporary();
	require(fixture.root != NULL, "%s", strerror(errno));
	janitor_start(fixture.root);
	fixture.home = text("%s/home", fixture.root);
	fixture.state = text("%s/state", fixture.root);
	require(mkdir(fixture.home, 0755) == 0 && chdir(fixture.root) == 0);
	set_environment();
	signal(SIGPIPE, SIG_IGN);
	curl_global_init(CURL_GLOBAL_NOTHING);
}

/* Apart from fixture_clean, since Criterion does not count a failure in a test's .fini. */
void fixture_check(void)
{
	if (server.pid > 0)
		server_stop();
	each_log(refuse_sanitizer_report);
	passed = true;
}

void fixture_clean(void)
{
	if (!passed && fixture.state != NULL)
		each_log(show_tail);
	janitor_finish();
}
