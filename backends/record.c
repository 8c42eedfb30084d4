#include "backends/record.h"

#include "backends/box_files.h"
#include "backends/child.h"
#include "backends/wait.h"
#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define BOOT_ID_PATH "/proc/sys/kernel/random/boot_id"
#define TEXT_MAX (4 * KIB)
/* In /proc/PID/stat, counting from 0 after the program's name. */
#define START_TIME_WORD 19

/* The text from its `index`th word on; empty if there are fewer. */
static const char *from_word(const char *text, int index)
{
	text += strspn(text, " ");
	for (; index > 0; index--) {
		text += strcspn(text, " ");
		text += strspn(text, " ");
	}
	return text;
}

static long long number_at(const char *text, int index)
{
	return strtoll(from_word(text, index), NULL, 10);
}

/* In clock ticks since boot, or -1 with errno. */
static long long start_time(pid_t pid)
{
	auto_free char *path = mem_printf("/proc/%d/stat", pid);
	auto_buf struct buf status = {0};
	if (file_read_all(path, &status, TEXT_MAX) < 0)
		return -1;
	const char *name_end = strrchr(buf_text(&status), ')');
	errno = ESRCH;
	return name_end == NULL ? -1 : number_at(name_end + 1, START_TIME_WORD);
}

int record_write(const struct box *box, pid_t vital, pid_t last, struct error *err)
{
	long long vital_start = start_time(vital);
	long long last_start = vital_start < 0 ? -1 : start_time(last);
	if (last_start < 0) {
		if (errno == ESRCH)
			errno = ENOENT;
		return fail_errno(err, "cannot find the sandbox's processes in /proc");
	}
	auto_buf struct buf line = {0};
	buf_printf(&line, "%d %lld %d %lld ", vital, vital_start, last, last_start);
	if (file_read_all(BOOT_ID_PATH, &line, TEXT_MAX) < 0)
		return fail_errno(err, "cannot read " BOOT_ID_PATH);
	auto_free char *path = box_path_of(box, BOX_RECORD);
	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd < 0 || fd_write_all(fd, line.data, line.length) < 0)
		return fail_errno(err, "cannot write %s", path);
	return 0;
}

/* Pins the pid first and checks it second, so that it cannot be reused in between. */
static int open_process(pid_t pid, long long started, int *pidfd, struct error *err)
{
	auto_fd int pinned = process_open(pid);
	long long actual = pinned < 0 ? -1 : start_time(pid);
	/* EINVAL: the number now belongs to a thread. */
	if (actual < 0 && errno != ESRCH && errno != ENOENT && errno != EINVAL)
		return fail_errno(err, "cannot examine process %d", pid);
	if (actual == started && !process_has_exited(pinned))
		*pidfd = fd_take(&pinned);
	return 0;
}

/* `word` is where its pid is in the record. */
static int await_end(const char *record, int word, int signal, struct error *err)
{
	auto_fd int pidfd = -1;
	if (open_process((pid_t)number_at(record, word), number_at(record, word + 1), &pidfd, err) <
	    0)
		return -1;
	if (pidfd < 0)
		return 0;
	process_signal(pidfd, signal);
	return wait_for(pidfd, POLLIN, WAIT_SHORT_MS, "the sandbox's processes to end", err);
}

int record_stop(const struct box *box, struct error *err)
{
	auto_free char *path = box_path_of(box, BOX_RECORD);
	auto_buf struct buf line = {0};
	auto_buf struct buf boot_id = {0};
	if (file_read_all(path, &line, TEXT_MAX) < 0)
		return errno == ENOENT ? 0 : fail_errno(err, "cannot read %s", path);
	if (file_read_all(BOOT_ID_PATH, &boot_id, TEXT_MAX) < 0)
		return fail_errno(err, "cannot read " BOOT_ID_PATH);
	/* This also rejects a record that a crash cut short, whose guest never ran. */
	const char *text = buf_text(&line);
	if (strcmp(from_word(text, 4), buf_text(&boot_id)) == 0 &&
	    (await_end(text, 0, SIGKILL, err) < 0 || await_end(text, 2, 0, err) < 0))
		return -1;
	unlink(path);
	return 0;
}
