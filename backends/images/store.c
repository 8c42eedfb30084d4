#include "backends/images/store.h"

#include "backends/images/digest.h"
#include "backends/mounts/path.h"
#include "backends/tree.h"
#include "backends/wait.h"
#include "base/fd.h"
#include "base/log.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define UNUSED_SECONDS_MAX (7L * 24 * 60 * 60)
#define TURN_POLL_MS 10

static pthread_mutex_t turns_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, turn) turns;

char *store_path(const struct box *box, const char *format, ...)
{
	char name[2 * IMAGE_ID_SIZE];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(name, sizeof name, format, arguments);
	va_end(arguments);
	return mem_printf("%s/images/%s", box->settings->state_dir, name);
}

static bool read_note(int directory, const char *name, char id[IMAGE_ID_SIZE])
{
	memset(id, 0, IMAGE_ID_SIZE);
	return readlinkat(directory, name, id, IMAGE_ID_SIZE - 1) > 0 && digest_is_valid(id);
}

bool store_read_note(const char *path, char id[IMAGE_ID_SIZE])
{
	return read_note(AT_FDCWD, path, id);
}

int store_write_note(const char *path, const char *id, struct error *err)
{
	auto_free char *parent = path_parent(path);
	directory_create(parent, 0700);
	unlink(path);
	auto_fd int directory = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (directory < 0 || (symlink(id, path) < 0 && errno != EEXIST) || fsync(directory) < 0)
		return fail_errno(err, "cannot write %s", path);
	return 0;
}

/* If it is taken, `progress` becomes the holder's, or NULL. */
static bool try_turn(struct turn *turn, json_t **progress)
{
	struct turn *holder;
	pthread_mutex_lock(&turns_lock);
	LIST_FOREACH(holder, &turns, entry)
	if (strcmp(holder->id, turn->id) == 0)
		break;
	if (holder == NULL)
		LIST_INSERT_HEAD(&turns, turn, entry);
	else
		*progress = box_progress(holder->box);
	pthread_mutex_unlock(&turns_lock);
	return holder == NULL;
}

int store_take_turn(struct turn *turn, struct error *err)
{
	do {
		auto_json json_t *progress = NULL;
		if (try_turn(turn, &progress))
			return 0;
		if (progress != NULL)
			box_report(turn->box, "%s", json_string_value(progress));
	} while (wait_pause(TURN_POLL_MS, err) == 0);
	return -1;
}

void store_end_turn(struct turn *turn)
{
	pthread_mutex_lock(&turns_lock);
	LIST_REMOVE(turn, entry);
	pthread_mutex_unlock(&turns_lock);
}

/* When in doubt, it has. */
static bool has_user(const struct box *box, const char *id)
{
	auto_free char *path = store_path(box, "users");
	DIR *users = opendir(path);
	if (users == NULL)
		return errno != ENOENT;
	bool found = false;
	char used[IMAGE_ID_SIZE];
	for (struct dirent *user; !found && (user = readdir(users)) != NULL;)
		found = read_note(dirfd(users), user->d_name, used) && strcmp(used, id) == 0;
	closedir(users);
	return found;
}

static int sweep_image(const struct box *box, const char *id, struct error *err)
{
	auto_free char *whole = store_path(box, "%s", id);
	auto_free char *partial = store_path(box, "%s" STORE_PARTIAL, id);
	struct stat status;
	if (tree_remove(partial, err) < 0)
		return -1;
	if (stat(whole, &status) < 0 || time(NULL) - status.st_mtime < UNUSED_SECONDS_MAX ||
	    has_user(box, id))
		return 0;
	if (rename(whole, partial) < 0)
		return fail_errno(err, "cannot remove %s", whole);
	log_info("image_removed", "id", id);
	return tree_remove(partial, err);
}

void store_sweep(const struct box *box)
{
	auto_free char *path = store_path(box, ".");
	DIR *store = opendir(path);
	if (store == NULL)
		return;
	for (struct dirent *entry; (entry = readdir(store)) != NULL;) {
		char id[IMAGE_ID_SIZE];
		text_copy(id, sizeof id, entry->d_name);
		struct turn turn = {.box = box, .id = id};
		auto_json json_t *progress = NULL;
		if (!digest_is_valid(id) || !try_turn(&turn, &progress))
			continue;
		struct error err;
		if (sweep_image(box, id, &err) < 0)
			log_warn("image_not_removed", "id", id, "error", err.message);
		store_end_turn(&turn);
	}
	closedir(store);
}
