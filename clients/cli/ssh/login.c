#include "clients/cli/ssh/login.h"

#include "base/clock.h"
#include "base/fd.h"
#include "clients/cli/ssh/greeting.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <termios.h>
#include <unistd.h>

/* Long enough to touch a security key, and for the server to start. */
#define LOGIN_MS 25000
#define PROMPTED_LOGIN_MS 300000
/* For ssh's last words. A proxy that it started may hold its standard error open. */
#define LAST_WORDS_MS 1000
#define LINE_BYTES_MAX (4 * KIB)
#define SAID_BYTES_MAX (4 * KIB)
#define QUOTED_BYTES_MAX 260
#define SHELL_EXIT_NOT_FOUND 127

struct attempt {
	const struct ssh_request *request;
	struct ssh_process *process;
	struct buf line;
	struct buf said; /* the end of its standard error */
	json_t *greeting;
	bool stream_ended;
	bool errors_ended;
	bool needs_person;
};

static bool has_ended(ssize_t got)
{
	return got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR);
}

static void read_errors(struct attempt *attempt)
{
	char text[1024];
	ssize_t got = read(attempt->process->errors, text, sizeof text);
	attempt->errors_ended = has_ended(got);
	if (got <= 0)
		return;
	if (attempt->request->prompts)
		fd_write_all(STDERR_FILENO, text, (size_t)got);
	buf_append(&attempt->said, text, (size_t)got);
	if (attempt->said.length > SAID_BYTES_MAX)
		buf_consume(&attempt->said, attempt->said.length - SAID_BYTES_MAX);
}

/* A byte at a time, since frames follow the greeting. Returns as greeting_parse does. */
static int read_stream(struct attempt *attempt, struct error *err)
{
	uint8_t byte;
	ssize_t got = read(attempt->process->stream, &byte, 1);
	attempt->stream_ended = has_ended(got);
	if (got <= 0)
		return 0;
	if (byte != '\n') {
		buf_append(&attempt->line, &byte, attempt->line.length < LINE_BYTES_MAX);
		return 0;
	}
	int parsed = greeting_parse(&attempt->line, &attempt->greeting, err);
	attempt->line.length = 0;
	return parsed < 0 ? error_wrap(err, "on %s", attempt->request->address->host) : parsed;
}

/* Returns 1 after the greeting, or 0 if ssh has ended or run out of time. */
static int await_greeting(struct attempt *attempt, struct error *err)
{
	int64_t deadline =
		clock_steady_ms() + (attempt->request->prompts ? PROMPTED_LOGIN_MS : LOGIN_MS);
	int result = 0;
	while (result == 0 && !(attempt->stream_ended && attempt->errors_ended)) {
		int64_t now = clock_steady_ms();
		if (attempt->stream_ended)
			deadline = MIN(deadline, now + LAST_WORDS_MS);
		if (now >= deadline)
			break;
		struct pollfd watched[] = {
			{attempt->errors_ended ? -1 : attempt->process->errors, POLLIN, 0},
			{attempt->stream_ended ? -1 : attempt->process->stream, POLLIN, 0}};
		poll(watched, COUNT(watched), (int)(deadline - now));
		if (watched[0].revents != 0)
			read_errors(attempt);
		if (watched[1].revents != 0)
			result = read_stream(attempt, err);
	}
	return result;
}

/* As many of its last lines as fit, on one line. */
static char *quote(const char *said)
{
	size_t length = strlen(said);
	const char *start = said + (length > QUOTED_BYTES_MAX ? length - QUOTED_BYTES_MAX : 0);
	const char *line_end = strchr(start, '\n');
	if (start != said && line_end != NULL && line_end[1] != '\0')
		start = line_end;
	auto_buf struct buf text = {0};
	while (*(start += strspn(start, "\r\n")) != '\0') {
		int line = (int)strcspn(start, "\r\n");
		buf_printf(&text, "%s%.*s", text.length > 0 ? " " : "", line, start);
		start += line;
	}
	return mem_strdup(text.length > 0 ? buf_text(&text) : "nothing");
}

static bool says(const char *said, const char *const *phrases)
{
	for (; *phrases != NULL; phrases++)
		if (strstr(said, *phrases) != NULL)
			return true;
	return false;
}

/* ssh has one exit status for all of its own failures, so its words tell which will not pass. */
static int explain_ssh_failure(struct attempt *attempt, const char *quoted, struct error *err)
{
	static const char *const refusals[] = {"Permission denied (",
					       "Host key verification failed",
					       "Too many authentication failures", NULL};
	static const char *const mistakes[] = {
		"ad configuration option", "Bad owner or permissions", "Unable to negotiate", NULL};
	const char *host = attempt->request->address->host;
	const char *said = buf_text(&attempt->said);
	attempt->needs_person = says(said, refusals);
	if (attempt->needs_person)
		return fail(err, E_FORBIDDEN,
			    "cannot log in to %s; make `ssh %s` work without a question (accept "
			    "its host key, ssh-add your key). ssh said: %s",
			    host, host, quoted);
	return fail(err, says(said, mistakes) ? E_INVALID : E_UNAVAILABLE,
		    "cannot reach %s. ssh said: %s", host, quoted);
}

static int explain(struct attempt *attempt, int status, struct error *err)
{
	const struct ssh_address *address = attempt->request->address;
	auto_free char *quoted = quote(buf_text(&attempt->said));
	if (!attempt->stream_ended)
		return fail(err, E_TIMEOUT, "no answer from %s; try `ssh %s true`. ssh said: %s",
			    address->host, address->host, quoted);
	if (status == SSH_EXIT_NO_SANDBAR && address->program != NULL)
		return fail(
			err, E_UNSUPPORTED,
			"%s has no program %s; the path in SANDBAR_URL must name sandbar itself",
			address->host, address->program);
	if (status == SSH_EXIT_NO_SANDBAR)
		return fail(
			err, E_UNSUPPORTED,
			"%s has no sandbar on its PATH for SSH commands, nor in ~/.local/bin, "
			"~/bin or /usr/local/bin; install it there, or end SANDBAR_URL with its "
			"path, as in ssh://%s/~/tools/sandbar",
			address->host, address->host);
	if (status == SHELL_EXIT_NOT_FOUND)
		return fail(err, E_UNSUPPORTED, "ssh:// needs ssh here, and sandbar on %s: %s",
			    address->host, quoted);
	if (status > 128)
		return explain_ssh_failure(attempt, quoted, err);
	return fail(err, E_UNSUPPORTED,
		    "`sandbar relay` did not start on %s (status %d); check that the account may "
		    "run commands. It said: %s",
		    address->host, status, quoted);
}

static json_t *try_login(struct ssh_process *process, const struct ssh_request *request,
			 bool *needs_person, struct error *err)
{
	if (ssh_process_start(process, request, err) < 0)
		return NULL;
	struct attempt attempt = {.request = request, .process = process};
	int result = await_greeting(&attempt, err);
	int status = result > 0 ? 0 : ssh_process_end(process);
	if (result == 0)
		explain(&attempt, status, err);
	*needs_person = attempt.needs_person;
	buf_free(&attempt.line);
	buf_free(&attempt.said);
	return attempt.greeting;
}

/* A harness gives `sandbar mcp` pipes for both input and output. */
static bool person_is_present(void)
{
	struct termios modes;
	return (isatty(STDIN_FILENO) || isatty(STDOUT_FILENO)) &&
	       tcgetattr(STDERR_FILENO, &modes) == 0 && (modes.c_lflag & ICANON) &&
	       tcgetpgrp(STDERR_FILENO) == getpgrp();
}

json_t *ssh_login(struct ssh_process *process, const struct ssh_request *request, struct error *err)
{
	struct ssh_request quiet = *request;
	quiet.prompts = false;
	bool needs_person = false;
	json_t *greeting = try_login(process, &quiet, &needs_person, err);
	if (needs_person && request->prompts && person_is_present())
		greeting = try_login(process, request, &needs_person, err);
	return greeting;
}
