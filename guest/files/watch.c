/* Turns inotify's events into server-sent ones. While the reader is behind, the kernel's queue is
 * the only buffer, and its overflow is reported. */
#include "base/fd.h"
#include "base/map.h"
#include "base/tar/unpack.h"
#include "guest/files/files.h"
#include "guest/files/path.h"
#include "guest/files/search/walk.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/queue.h>
#include <unistd.h>

#define CHECK_MS 1000
#define CHECKS_PER_KEEPALIVE 15
#define APPEARS (IN_CREATE | IN_MOVED_TO)
#define VANISHES (IN_DELETE | IN_MOVED_FROM)
#define CHANGES (IN_MODIFY | IN_ATTRIB)
#define LEAVES (IN_DELETE_SELF | IN_MOVE_SELF | IN_UNMOUNT)

struct directory {
	int number; /* inotify's */
	char *path; /* the real one */
	LIST_ENTRY(directory) entry;
};

struct watcher {
	struct job *job;
	int fd;
	char *asked; /* as the caller spelled it */
	char *real;
	/* A file is watched through its directory, and so also after it is replaced. */
	bool is_file;
	char *top;
	struct stat top_status;
	unsigned quiet_checks;
	bool recursive;
	bool skips_ignored;
	struct ignore ignore;
	LIST_HEAD(, directory) directories;
	struct map by_number;
	struct buf latest; /* a run of equal events in one batch is sent once */
	bool ended;
};

/* Takes `data`. */
static int send_event(struct watcher *watcher, const char *type, json_t *data, struct error *err)
{
	auto_buf struct buf event = {0};
	buf_printf(&event, "event: %s\ndata: ", type);
	json_append(&event, data);
	json_decref(data);
	buf_append_text(&event, "\n\n");
	if (strcmp(buf_text(&event), buf_text(&watcher->latest)) == 0)
		return 0;
	buf_free(&watcher->latest);
	watcher->latest = buf_take(&event);
	return job_send(watcher->job, watcher->latest.data, watcher->latest.length, err);
}

static int report(struct watcher *watcher, const char *type, const char *path, bool is_directory,
		  struct error *err)
{
	const char *below = path + strlen(watcher->real);
	auto_free char *shown = path_join(watcher->asked, below + (*below == '/'));
	return send_event(
		watcher, type,
		json_pack("{s:o, s:b}", "path", path_to_json(shown), "directory", is_directory),
		err);
}

static void forget(struct watcher *watcher, struct directory *directory)
{
	map_remove(&watcher->by_number, NUMBER_KEY(directory->number));
	LIST_REMOVE(directory, entry);
	free(directory->path);
	free(directory);
}

static void unwatch_tree(struct watcher *watcher, const char *path)
{
	for (struct directory *each = LIST_FIRST(&watcher->directories), *next; each != NULL;
	     each = next) {
		next = LIST_NEXT(each, entry);
		if (path_is_within(each->path, path)) {
			inotify_rm_watch(watcher->fd, each->number);
			forget(watcher, each);
		}
	}
}

/* A directory below the top that is gone again, or closed to us, is no failure. */
static int watch_directory(struct watcher *watcher, const char *path, struct error *err)
{
	int number = inotify_add_watch(watcher->fd, path,
				       APPEARS | VANISHES | CHANGES | LEAVES | IN_ONLYDIR |
					       IN_DONT_FOLLOW | IN_EXCL_UNLINK);
	if (number < 0 && errno == ENOSPC)
		return fail(
			err, E_LIMIT_REACHED,
			"there are too many directories to watch: set skip_ignored, watch fewer, "
			"or raise fs.inotify.max_user_watches");
	if (number < 0)
		return strcmp(path, watcher->top) == 0 ? fail_errno(err, "cannot watch %s", path)
						       : 0;
	struct directory *directory = map_get(&watcher->by_number, NUMBER_KEY(number));
	if (directory != NULL)
		forget(watcher, directory);
	directory = mem_alloc(sizeof *directory);
	*directory = (struct directory){.number = number, .path = mem_strdup(path)};
	LIST_INSERT_HEAD(&watcher->directories, directory, entry);
	map_put(&watcher->by_number, NUMBER_KEY(number), directory);
	return 0;
}

/* A new directory can fill before it is watched, so what is found in one is reported too. */
static int watch_tree(struct watcher *watcher, const char *path, bool is_new, struct error *err)
{
	if (watch_directory(watcher, path, err) < 0)
		return -1;
	auto_walk struct walk walk = {0};
	if (!watcher->recursive || walk_open(&walk, path, watcher->skips_ignored, err) < 0 ||
	    strcmp(walk.real_top, path) != 0)
		return 0;
	while (walk_next(&walk)) {
		bool is_directory = S_ISDIR(walk.status->st_mode);
		if ((is_directory && watch_directory(watcher, walk.path, err) < 0) ||
		    (is_new && report(watcher, "created", walk.path, is_directory, err) < 0))
			return -1;
	}
	return 0;
}

/* One of our own, or the kernel's name for a file that has none yet: "#" and its inode number. */
static bool is_temporary(const char *path, uint32_t mask)
{
	const char *name = path_name(path);
	if (name[0] == '#' && name[1 + strspn(name + 1, "0123456789")] == '\0')
		return (mask & CHANGES) && access(path, F_OK) < 0;
	return text_starts_with(name, TEMPORARY_PREFIX);
}

static bool is_wanted(struct watcher *watcher, const char *path, bool is_directory)
{
	if (watcher->is_file)
		return strcmp(path, watcher->real) == 0;
	return !watcher->skips_ignored || !ignore_matches(&watcher->ignore, path, is_directory);
}

static int handle_change(struct watcher *watcher, const char *path, uint32_t mask,
			 struct error *err)
{
	bool is_directory = (mask & IN_ISDIR) != 0;
	if (is_directory && (mask & IN_MOVED_FROM))
		unwatch_tree(watcher, path);
	if (watcher->skips_ignored && strcmp(path_name(path), ".gitignore") == 0) {
		ignore_clear(&watcher->ignore);
		auto_free char *parent = path_parent(path);
		/* If the top is gone as well, its own event follows. */
		if (watch_tree(watcher, parent, false, err) < 0 && err->code != E_NOT_FOUND)
			return -1;
	}
	if (is_temporary(path, mask) || !is_wanted(watcher, path, is_directory))
		return 0;
	const char *type = mask & APPEARS ? "created" : mask & VANISHES ? "deleted" : "modified";
	if (report(watcher, type, path, is_directory, err) < 0)
		return -1;
	if (is_directory && (mask & APPEARS) && watcher->recursive)
		return watch_tree(watcher, path, true, err);
	return 0;
}

static int report_end(struct watcher *watcher, struct error *err)
{
	watcher->ended = true;
	return report(watcher, "deleted", watcher->real, !watcher->is_file, err);
}

static int handle_event(struct watcher *watcher, const struct inotify_event *event,
			struct error *err)
{
	if (event->mask & IN_Q_OVERFLOW)
		return watch_tree(watcher, watcher->top, false, err) < 0
			       ? -1
			       : send_event(watcher, "overflow", json_object(), err);
	struct directory *directory = map_get(&watcher->by_number, NUMBER_KEY(event->wd));
	if (directory == NULL)
		return 0;
	if (event->len > 0) {
		auto_free char *path = path_join(directory->path, event->name);
		return handle_change(watcher, path, event->mask, err);
	}
	if ((event->mask & LEAVES) && strcmp(directory->path, watcher->top) == 0)
		return report_end(watcher, err);
	if (event->mask & IN_IGNORED)
		forget(watcher, directory);
	return 0;
}

/* inotify says nothing when a directory above moves, nor of a delete while a process is in it. */
static bool is_top_gone(const struct watcher *watcher)
{
	struct stat status;
	if (stat(watcher->top, &status) < 0)
		return errno == ENOENT || errno == ENOTDIR;
	return status.st_dev != watcher->top_status.st_dev ||
	       status.st_ino != watcher->top_status.st_ino;
}

static int keep_alive(struct watcher *watcher, struct error *err)
{
	if (++watcher->quiet_checks % CHECKS_PER_KEEPALIVE != 0)
		return 0;
	return job_send(watcher->job, ":\n\n", strlen(":\n\n"), err);
}

static int handle_batch(struct watcher *watcher, struct error *err)
{
	watcher->latest.length = 0;
	bool is_gone = is_top_gone(watcher);
	struct pollfd events = {.fd = watcher->fd, .events = POLLIN};
	if (poll(&events, 1, is_gone ? 0 : CHECK_MS) <= 0)
		return is_gone ? report_end(watcher, err) : keep_alive(watcher, err);
	_Alignas(struct inotify_event) char batch[64 * KIB];
	ssize_t length = read(watcher->fd, batch, sizeof batch);
	if (length < 0)
		return fail_errno(err, "cannot watch %s", watcher->asked);
	for (size_t done = 0; done < (size_t)length && !watcher->ended;) {
		const struct inotify_event *event = (const struct inotify_event *)(batch + done);
		if (handle_event(watcher, event, err) < 0)
			return -1;
		done += sizeof *event + event->len;
	}
	return 0;
}

static int start(struct watcher *watcher, const json_t *args, struct error *err)
{
	watcher->asked = path_from_args(args, "path", err);
	if (watcher->asked == NULL)
		return -1;
	watcher->real = realpath(watcher->asked, NULL);
	struct stat status;
	if (watcher->real == NULL || stat(watcher->real, &status) < 0) {
		fail_errno(err, "cannot watch %s", watcher->asked);
		return -1;
	}
	watcher->is_file = !S_ISDIR(status.st_mode);
	watcher->top = watcher->is_file ? path_parent(watcher->real) : mem_strdup(watcher->real);
	if (stat(watcher->top, &watcher->top_status) < 0)
		return fail_errno(err, "cannot watch %s", watcher->asked);
	watcher->recursive = !watcher->is_file && json_get_bool(args, "recursive");
	watcher->skips_ignored = json_get_bool(args, "skip_ignored");
	watcher->fd = inotify_init1(IN_CLOEXEC);
	if (watcher->fd < 0)
		return fail(err, E_LIMIT_REACHED,
			    "there are too many watches: end one, or raise "
			    "fs.inotify.max_user_instances");
	if (watch_tree(watcher, watcher->top, false, err) < 0 ||
	    job_send_head(watcher->job, json_object(), err) < 0)
		return -1;
	return report(watcher, "ready", watcher->real, !watcher->is_file, err);
}

static void watcher_free(struct watcher *watcher)
{
	unwatch_tree(watcher, "/");
	fd_close(&watcher->fd);
	ignore_clear(&watcher->ignore);
	buf_free(&watcher->latest);
	free(watcher->asked);
	free(watcher->real);
	free(watcher->top);
}

json_t *file_watch(struct job *job, const json_t *args, struct error *err)
{
	__attribute__((cleanup(watcher_free))) struct watcher watcher = {.job = job, .fd = -1};
	if (start(&watcher, args, err) < 0)
		return NULL;
	while (!watcher.ended)
		if (handle_batch(&watcher, err) < 0)
			return send_event(&watcher, "error", json_from_error(err), err) < 0
				       ? NULL
				       : json_object();
	return json_object();
}
