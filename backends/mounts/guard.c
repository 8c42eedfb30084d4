#include "backends/mounts/guard.h"

#include "backends/mounts/path.h"
#include "base/fd.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#define MOUNT_TABLE "/proc/self/mountinfo"
#define MOUNT_TABLE_MAX (64 * MIB)

static const char *const kernel_file_systems[] = {
	"proc",    "sysfs",   "devtmpfs",   "devpts", "cgroup", "cgroup2",
	"debugfs", "tracefs", "securityfs", "bpf",    "mqueue", "binfmt_misc",
};

/* A line of the mount table. */
struct host_mount {
	long id;
	const char *device;
	const char *root; /* the part of the file system that it shows */
	const char *point;
	const char *type;
};

/* Where an open file is. */
struct place {
	char path[PATH_MAX];
	const struct host_mount *mount;
};

struct guard {
	struct buf table;
	struct host_mount *mounts;
	size_t count;
	struct place state;
};

static void add_mount(struct guard *guard, char *line)
{
	char *type = strstr(line, " - ");
	char *fields[5];
	for (size_t i = 0; i < COUNT(fields); i++)
		if ((fields[i] = strsep(&line, " ")) == NULL || type == NULL)
			return;
	type += strlen(" - ");
	guard->mounts = mem_resize(guard->mounts, (guard->count + 1) * sizeof *guard->mounts);
	guard->mounts[guard->count++] = (struct host_mount){.id = strtol(fields[0], NULL, 10),
							    .device = fields[2],
							    .root = path_unescape(fields[3]),
							    .point = path_unescape(fields[4]),
							    .type = strsep(&type, " ")};
}

static int locate(const struct guard *guard, int fd, const char *name, struct place *place,
		  struct error *err)
{
	auto_free char *link = mem_printf("/proc/self/fd/%d", fd);
	auto_free char *info_path = mem_printf("/proc/self/fdinfo/%d", fd);
	auto_buf struct buf info = {0};
	*place = (struct place){0};
	if (readlink(link, place->path, sizeof place->path - 1) < 0 ||
	    file_read_all(info_path, &info, 4 * KIB) < 0) {
		fail_errno(err, "cannot tell where %s is", name);
		return -1;
	}
	const char *field = strstr(buf_text(&info), "mnt_id:");
	long id = field == NULL ? -1 : strtol(field + strlen("mnt_id:"), NULL, 10);
	for (size_t i = 0; i < guard->count; i++) {
		place->mount = &guard->mounts[i];
		if (place->mount->id == id && path_below(place->path, place->mount->point) != NULL)
			return 0;
	}
	fail(err, E_INVALID, "cannot tell where %s is: " MOUNT_TABLE " lacks its mount", name);
	return -1;
}

/* The part of `mount`'s file system that the place shows, or NULL for none. */
static char *region_of(const struct place *place, const struct host_mount *mount)
{
	if (mount != place->mount) {
		const char *below = path_below(mount->point, place->path);
		return below != NULL && *below != '\0' ? mem_strdup(mount->root) : NULL;
	}
	auto_free char *path =
		mem_printf("%s/%s", mount->root, path_below(place->path, mount->point));
	return path_normalize(path);
}

static int load(struct guard *guard, const char *state_dir, struct error *err)
{
	if (file_read_all(MOUNT_TABLE, &guard->table, MOUNT_TABLE_MAX) < 0)
		return fail_errno(err, "cannot read " MOUNT_TABLE);
	buf_text(&guard->table);
	for (char *rest = (char *)guard->table.data; rest != NULL;)
		add_mount(guard, strsep(&rest, "\n"));
	auto_fd int state = open(state_dir, O_PATH | O_CLOEXEC);
	if (state < 0)
		return fail_errno(err, "cannot find %s", state_dir);
	return locate(guard, state, state_dir, &guard->state, err);
}

struct guard *guard_new(const char *state_dir, struct error *err)
{
	struct guard *guard = mem_alloc(sizeof *guard);
	if (load(guard, state_dir, err) < 0)
		guard_free(&guard);
	return guard;
}

static int check_region(const struct guard *guard, const struct host_mount *mount,
			const char *region, const char *name, struct error *err)
{
	for (size_t i = 0; i < guard->count; i++) {
		if (strcmp(guard->mounts[i].device, mount->device) != 0)
			continue;
		auto_free char *state = region_of(&guard->state, &guard->mounts[i]);
		if (state != NULL && path_below(state, region) != NULL)
			return fail(err, E_FORBIDDEN,
				    "%s holds the server's state (%s), which no sandbox may see; "
				    "share a directory beside that",
				    name, guard->state.path);
		if (state != NULL && path_below(region, state) != NULL)
			return fail(err, E_FORBIDDEN,
				    "%s shows a part of the server's state (%s), which no sandbox "
				    "may see; share a directory outside that",
				    name, guard->state.path);
	}
	for (size_t i = 0; i < COUNT(kernel_file_systems); i++)
		if (strcmp(mount->type, kernel_file_systems[i]) == 0)
			return fail(
				err, E_FORBIDDEN,
				"%s shows the host's %s file system (at %s), which leads out of "
				"a sandbox; share a directory of ordinary files",
				name, mount->type, mount->point);
	return 0;
}

int guard_check(const struct guard *guard, int fd, const char *name, struct error *err)
{
	struct place place;
	if (locate(guard, fd, name, &place, err) < 0)
		return -1;
	auto_free char *own = region_of(&place, place.mount);
	if (check_region(guard, place.mount, own, name, err) < 0)
		return -1;
	for (size_t i = 0; i < guard->count; i++) {
		auto_free char *region = region_of(&place, &guard->mounts[i]);
		if (region != NULL && check_region(guard, &guard->mounts[i], region, name, err) < 0)
			return -1;
	}
	return 0;
}

bool guard_is_above_state(const struct guard *guard, const char *directory)
{
	return path_below(guard->state.path, directory) != NULL;
}

void guard_free(struct guard **guard)
{
	if (*guard == NULL)
		return;
	buf_free(&(*guard)->table);
	free((*guard)->mounts);
	free(*guard);
	*guard = NULL;
}
