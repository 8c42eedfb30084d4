#include "backends/images/layer.h"

#include "backends/mounts/path.h"
#include "base/fd.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define WHITEOUT ".wh."
#define OPAQUE ".wh..wh..opq"
#define DEPTH_MAX 256
#define WRITTEN_MAX 5000000
#define RESOLVE_TRIES 100

static int open_in_root(int root, const char *path)
{
	struct open_how how = {.flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC,
			       .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_XDEV};
	/* A rename anywhere on the machine makes the kernel doubt a "..". */
	int fd = -1;
	errno = EAGAIN;
	for (int i = 0; i < RESOLVE_TRIES && fd < 0 && errno == EAGAIN; i++)
		fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
	return fd;
}

/* An archive need not list the directories that hold its entries. */
static int open_or_make(int root, const char *path)
{
	int fd = open_in_root(root, path);
	if (fd >= 0 || errno != ENOENT || strcmp(path, "/") == 0)
		return fd;
	auto_free char *above = path_parent(path);
	auto_fd int parent = open_or_make(root, above);
	const char *name = strrchr(path, '/') + 1;
	if (parent < 0 || mkdirat(parent, name, 0700) < 0 || fchmodat(parent, name, 0755, 0) < 0)
		return -1;
	return open_in_root(root, path);
}

static void leave_parent(struct layer *layer)
{
	const struct stat *before = &layer->parent_status;
	if (layer->parent >= 0)
		futimens(layer->parent, (struct timespec[]){before->st_atim, before->st_mtim});
	fd_close(&layer->parent);
	free(layer->parent_path);
	layer->parent_path = NULL;
}

static int enter_parent(struct layer *layer, const char *path)
{
	if (layer->parent_path != NULL && strcmp(layer->parent_path, path) == 0)
		return 0;
	leave_parent(layer);
	layer->parent_path = mem_strdup(path);
	layer->parent = open_or_make(layer->root, path);
	return layer->parent < 0 ? -1 : fstat(layer->parent, &layer->parent_status);
}

/* Symlinks give an entry many paths, but it has one directory. */
static char *key_of(int directory, const char *name)
{
	struct stat status = {0};
	fstat(directory, &status);
	return mem_printf("%llu/%s", (unsigned long long)status.st_ino, name);
}

static int remove_entry(int parent, const char *name, const struct map *spared, int depth);

static int remove_children(int parent, const char *name, const struct map *spared, int depth)
{
	errno = ENAMETOOLONG;
	auto_fd int fd = depth < DEPTH_MAX ? openat(parent, name,
						    O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
					   : -1;
	DIR *directory = fd < 0 ? NULL : fdopendir(fd);
	if (directory == NULL)
		return -1;
	int self = fd_take(&fd);
	int status = 0;
	for (struct dirent *entry; status == 0 && (entry = readdir(directory)) != NULL;)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			status = remove_entry(self, entry->d_name, spared, depth + 1);
	closedir(directory);
	return status;
}

/* Keeps what `spared` lists, and the directories that hold that. */
static int remove_entry(int parent, const char *name, const struct map *spared, int depth)
{
	struct stat status;
	if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? 0 : -1;
	if (S_ISDIR(status.st_mode) && remove_children(parent, name, spared, depth) < 0)
		return -1;
	auto_free char *key = key_of(parent, name);
	if (map_get(spared, TEXT_KEY(key)) != NULL)
		return 0;
	int flags = S_ISDIR(status.st_mode) ? AT_REMOVEDIR : 0;
	return unlinkat(parent, name, flags) == 0 || errno == ENOTEMPTY ? 0 : -1;
}

static int apply_whiteout(struct layer *layer, const char *leaf)
{
	const char *name = leaf + strlen(WHITEOUT);
	if (strcmp(leaf, OPAQUE) == 0)
		return remove_children(layer->parent, ".", &layer->written, 0);
	errno = EINVAL;
	if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
		return -1;
	return remove_entry(layer->parent, name, &layer->written, 0);
}

static int make_hard_link(const struct layer *layer, const char *target)
{
	auto_free char *absolute = mem_printf("/%s", target);
	auto_free char *path = path_normalize(absolute);
	auto_free char *above = path_parent(path);
	auto_fd int directory = open_in_root(layer->root, above);
	if (directory < 0)
		return -1;
	return linkat(directory, strrchr(path, '/') + 1, layer->parent, layer->leaf, 0);
}

static int make_new(struct layer *layer, const struct tar_header *entry)
{
	switch (entry->type) {
	case TAR_FILE:
		return layer->file = openat(layer->parent, layer->leaf,
					    O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	case TAR_DIRECTORY:
		return mkdirat(layer->parent, layer->leaf, 0700);
	case TAR_SYMLINK:
		return symlinkat(entry->target, layer->parent, layer->leaf);
	case TAR_HARD_LINK:
		return make_hard_link(layer, entry->target);
	default:
		return mkfifoat(layer->parent, layer->leaf, 0600);
	}
}

/* A directory joins one that is there. Anything else is replaced, never written to. */
static int make(struct layer *layer, const struct tar_header *entry)
{
	if (make_new(layer, entry) >= 0)
		return 0;
	struct stat status;
	if (errno != EEXIST ||
	    fstatat(layer->parent, layer->leaf, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return -1;
	if (entry->type == TAR_DIRECTORY && S_ISDIR(status.st_mode))
		return 0;
	if (remove_entry(layer->parent, layer->leaf, &(struct map){0}, 0) < 0)
		return -1;
	return make_new(layer, entry);
}

static int fail_entry(const struct tar_header *entry, struct error *err)
{
	fail_errno(err, "cannot unpack %.200s", entry->name);
	if (err->code != E_NO_SPACE)
		err->code = E_INVALID;
	return -1;
}

static int begin_entry(void *context, const struct tar_header *entry, struct error *err)
{
	struct layer *layer = context;
	free(layer->leaf);
	layer->leaf = NULL;
	if (strlen(entry->name) >= PATH_MAX || layer->written.count >= WRITTEN_MAX)
		return fail(err, E_INVALID, "it has too many files, or too long a name");
	auto_free char *absolute = mem_printf("/%s", entry->name);
	auto_free char *path = path_normalize(absolute);
	const char *leaf = strrchr(path, '/') + 1;
	if (*leaf == '\0')
		return 0;
	auto_free char *above = path_parent(path);
	if (enter_parent(layer, above) < 0)
		return fail_entry(entry, err);
	if (layer->has_whiteouts && text_starts_with(leaf, WHITEOUT))
		return apply_whiteout(layer, leaf) < 0 ? fail_entry(entry, err) : 0;
	if (entry->type == TAR_CHARACTER_DEVICE || entry->type == TAR_BLOCK_DEVICE)
		return 0;
	/* Tar links a file that it was given twice to itself. */
	if (entry->type == TAR_HARD_LINK && strcmp(entry->name, entry->target) == 0)
		return 0;
	layer->leaf = mem_strdup(leaf);
	if (layer->has_whiteouts) {
		auto_free char *key = key_of(layer->parent, leaf);
		map_put(&layer->written, TEXT_KEY(key), layer);
	}
	return make(layer, entry) < 0 ? fail_entry(entry, err) : 0;
}

static int write_content(void *context, const void *data, size_t length, struct error *err)
{
	const struct layer *layer = context;
	if (layer->file >= 0 && fd_write_all(layer->file, data, length) < 0)
		return fail_errno(err, "cannot write %s", layer->leaf);
	return 0;
}

/* An ordinary user must still be able to change its directories, and to read its files. */
static mode_t mode_of(const struct tar_header *entry)
{
	mode_t needed = entry->type == TAR_DIRECTORY ? S_IRWXU : S_IRUSR;
	return (entry->mode & ALLPERMS) | (geteuid() == 0 ? 0 : needed);
}

static int end_entry(void *context, const struct tar_header *entry, struct error *err)
{
	struct layer *layer = context;
	fd_close(&layer->file);
	/* A hard link has these already, and may be to a symlink, which chmod would follow. */
	if (layer->leaf == NULL || entry->type == TAR_HARD_LINK)
		return 0;
	int parent = layer->parent;
	if ((geteuid() == 0 &&
	     fchownat(parent, layer->leaf, entry->uid, entry->gid, AT_SYMLINK_NOFOLLOW) < 0) ||
	    (entry->type != TAR_SYMLINK && fchmodat(parent, layer->leaf, mode_of(entry), 0) < 0) ||
	    utimensat(parent, layer->leaf, (struct timespec[]){entry->modified, entry->modified},
		      AT_SYMLINK_NOFOLLOW) < 0)
		return fail_entry(entry, err);
	return 0;
}

const struct tar_visitor layer_visitor = {begin_entry, write_content, end_entry};

struct layer layer_open(int root, bool has_whiteouts)
{
	return (struct layer){
		.root = root, .has_whiteouts = has_whiteouts, .parent = -1, .file = -1};
}

void layer_close(struct layer *layer)
{
	leave_parent(layer);
	fd_close(&layer->file);
	free(layer->leaf);
	map_clear(&layer->written);
}
