#include "guest/shell/session.h"

#include "base/fd.h"
#include "base/id.h"
#include "base/link.h"
#include "guest/shell/baseline.h"
#include "guest/shell/changes.h"
#include "guest/shell/dump.h"
#include "guest/shell/script.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define DUMP_BYTES_MAX (8 * MIB)

void shell_session_init(struct shell_session *session)
{
	*session = (struct shell_session){.baseline_fd = -1};
}

/* The second dump goes to a path, since a descriptor would leak into every program that the command
 * runs. The file exists only from the shell's exit until it is read. */
int shell_session_open(struct shell_session *session, json_t *request, struct error *err)
{
	const json_t *state = json_object_get(request, "state");
	if (!json_is_object(state))
		return 0;
	session->baseline_fd = memfd_create("session", MFD_CLOEXEC);
	if (session->baseline_fd < 0)
		return fail_errno(err, "cannot make room for the session's state");
	char name[ID_SIZE];
	id_random(name, ".sandbar-", 16);
	session->save_path =
		mem_printf("%s/%s", access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp", name);
	session->cwd = mem_strdup(json_get_text(state, STATE_CWD, NULL));
	session->has_own_cwd = json_object_get(request, "cwd") != NULL;
	session->inputs = baseline_inputs(request);
	session->known = baseline_recall(session->inputs);
	return 0;
}

static json_t *read_dump(int fd, off_t start)
{
	struct stat status;
	auto_buf struct buf dump = {0};
	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
	    (size_t)status.st_size > DUMP_BYTES_MAX || lseek(fd, start, SEEK_SET) < 0 ||
	    fd_read_all(fd, &dump, DUMP_BYTES_MAX) < 0)
		return NULL;
	return dump_parse(&dump);
}

static bool directory_was_gone(const struct shell_session *session)
{
	char first;
	return pread(session->baseline_fd, &first, 1, 0) == 1 && first == SCRIPT_DIRECTORY_GONE;
}

static void compare_with_last_dump(const struct shell_session *session, json_t *before,
				   json_t *changes, struct buf *warning)
{
	auto_fd int fd = open(session->save_path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
	/* As after exec. */
	if (fd < 0 && errno == ENOENT)
		return;
	auto_json json_t *after = read_dump(fd, 0);
	if (after != NULL)
		changes_find(before, after, changes, warning);
	else
		warning_add(warning,
			    "Nothing was saved: the shell's state is over 8 MiB, or could "
			    "not be written to %s.",
			    session->save_path);
}

static void close_session(struct shell_session *session)
{
	if (session->save_path != NULL)
		unlink(session->save_path);
	fd_close(&session->baseline_fd);
	free(session->save_path);
	free(session->cwd);
	json_decref(session->inputs);
	json_decref(session->known);
	shell_session_init(session);
}

json_t *shell_session_finish(struct shell_session *session, bool exited_by_itself)
{
	if (session->baseline_fd < 0)
		return NULL;
	bool was_gone = directory_was_gone(session);
	auto_json json_t *before = read_dump(session->baseline_fd, was_gone);
	if (before == NULL)
		before = json_incref(session->known);
	else if (!was_gone)
		baseline_remember(session->inputs, before);
	auto_json json_t *changes = json_object();
	auto_buf struct buf warning = {0};
	if (was_gone)
		json_object_set_new(changes, STATE_CWD, json_null());
	if (before != NULL && exited_by_itself)
		compare_with_last_dump(session, before, changes, &warning);
	if (was_gone)
		warning_add(&warning,
			    "The directory %.200s is gone or closed, so relative paths led "
			    "nowhere. The session is now in %.200s.",
			    session->cwd, json_get_text(changes, STATE_CWD, "/workspace"));
	for (const char *const *key = (const char *const[]){LINK_DIRECTORY_KEYS, NULL};
	     session->has_own_cwd && *key != NULL; key++)
		json_object_del(changes, *key);
	close_session(session);
	if (json_object_size(changes) == 0 && warning.length == 0)
		return NULL;
	return json_pack("{s:O, s:o*}", "changes", changes, "warning",
			 warning.length > 0 ? json_from_bytes(warning.data, warning.length) : NULL);
}
