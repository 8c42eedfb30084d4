#include "backends/mounts/uids.h"

#include "backends/box_files.h"
#include "backends/mounts/layouts.h"
#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

/* Claims are named after their uid. A range begins at a multiple of its size. */
#define ONE UIDS_CLAIMS "/"
#define RANGE UIDS_CLAIMS "/from-"
/* Single uids come from this many at the start if they can, which leaves whole ranges free. */
#define SINGLES_SPREAD (16 * UIDS_IN_RANGE)

/* A token is away while the box's disk is not mounted, as after the host has restarted, and while
 * files from a snapshot take its place. It lies one or two levels into the box's directory. */
static bool is_away(const char *claim)
{
	char path[PATH_MAX] = {0};
	if (readlink(claim, path, sizeof path - 1) < 0)
		return false;
	char *slash;
	for (int level = 0; level < 2 && (slash = strrchr(path, '/')) != NULL; level++) {
		*slash = '\0';
		auto_free char *disk = mem_printf("%s.disk", path);
		auto_free char *next = mem_printf("%s/" BOX_NEXT, path);
		if (access(disk, F_OK) == 0 || access(next, F_OK) == 0)
			return true;
	}
	return false;
}

static bool is_claimed(const char *kind, uid_t uid)
{
	auto_free char *claim = mem_printf("%s%u", kind, uid);
	struct stat status;
	return stat(claim, &status) == 0 ? status.st_uid == uid : errno != ENOENT || is_away(claim);
}

/* Searching from a random place finds a free uid at once, and rarely a recent one. */
static int lock_claims(uint32_t *random, struct error *err)
{
	if (getrandom(random, sizeof *random, 0) < 0)
		return fail_errno(err, "cannot choose a uid");
	mkdir(UIDS_CLAIMS, 0700);
	auto_fd int lock = open(UIDS_CLAIMS, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock < 0 || flock(lock, LOCK_EX) < 0)
		return fail_errno(err, "cannot lock %s, where sandboxes' uids are claimed",
				  UIDS_CLAIMS);
	return fd_take(&lock);
}

/* Closing is not enough: another thread's fork may share the descriptor. */
static void unlock_claims(int *lock)
{
	flock(*lock, LOCK_UN);
	fd_close(lock);
}

#define auto_lock __attribute__((cleanup(unlock_claims)))

static int claim(const char *kind, uid_t uid, const char *token, struct error *err)
{
	auto_free char *path = mem_printf("%s%u", kind, uid);
	unlink(path);
	if (symlink(token, path) < 0 || chown(token, uid, uid) < 0)
		return fail_errno(err,
				  "cannot give uid %u to a sandbox; choose a range that this "
				  "system maps, or run the server as an ordinary user",
				  uid);
	return 0;
}

int uids_claim_one(const char *token, const struct backend_settings *settings, uid_t *uid,
		   struct error *err)
{
	uint32_t random;
	auto_lock int lock = lock_claims(&random, err);
	if (lock < 0)
		return -1;
	for (uint64_t i = 0; i < settings->uid_count; i++) {
		*uid = settings->first_uid +
		       (uid_t)((random % SINGLES_SPREAD + i) % settings->uid_count);
		if (*uid != 0 && !is_claimed(ONE, *uid) &&
		    !is_claimed(RANGE, *uid - *uid % UIDS_IN_RANGE))
			return claim(ONE, *uid, token, err);
	}
	return fail(err, E_LIMIT_REACHED,
		    "all %u uids for sandboxes, from %u, are in use; delete a sandbox or widen the "
		    "range",
		    settings->uid_count, settings->first_uid);
}

static bool holds_single(const glob_t *singles, uid_t first)
{
	for (size_t i = 0; i < singles->gl_pathc; i++) {
		uid_t uid = (uid_t)strtoul(singles->gl_pathv[i] + strlen(ONE), NULL, 10);
		if (uid - first < UIDS_IN_RANGE && is_claimed(ONE, uid))
			return true;
	}
	return false;
}

int uids_claim_range(const char *token, const struct backend_settings *settings, uid_t *first,
		     struct error *err)
{
	uint32_t random;
	auto_lock int lock = lock_claims(&random, err);
	if (lock < 0)
		return -1;
	auto_glob glob_t singles = {0};
	glob(ONE "[0-9]*", GLOB_NOSORT, NULL, &singles);
	int64_t lowest = MAX(howmany((int64_t)settings->first_uid, UIDS_IN_RANGE), 1);
	int64_t count =
		((int64_t)settings->first_uid + settings->uid_count) / UIDS_IN_RANGE - lowest;
	for (int64_t i = 0; i < count; i++) {
		*first = (uid_t)(lowest + (random + i) % count) * UIDS_IN_RANGE;
		if (!is_claimed(RANGE, *first) && !holds_single(&singles, *first))
			return claim(RANGE, *first, token, err);
	}
	return fail(
		err, E_LIMIT_REACHED,
		"a sandbox with an image needs %u uids in a row, and the %u from %u have no such "
		"range free; delete a sandbox or raise --uid-count",
		UIDS_IN_RANGE, settings->uid_count, settings->first_uid);
}

static void release(const char *kind, uid_t uid, const char *token)
{
	auto_free char *path = mem_printf("%s%u", kind, uid);
	char holder[PATH_MAX] = {0};
	if (readlink(path, holder, sizeof holder - 1) > 0 && strcmp(holder, token) == 0)
		unlink(path);
}

void uids_release(const char *token)
{
	struct stat status;
	if (geteuid() != 0 || stat(token, &status) < 0)
		return;
	release(ONE, status.st_uid, token);
	release(RANGE, status.st_uid, token);
}
