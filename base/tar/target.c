#include "base/tar/target.h"

#include "base/fd.h"
#include "base/tar/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIRECTORY_BYTES_MAX (128 * MIB)
#define DIRECTORY_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

struct unsettled {
	SLIST_ENTRY(unsettled) entry;
	mode_t mode;
	struct timespec modified;
	char name[];
};

int tar_target_open(struct tar_target *target, const char *directory, const char *only,
		    struct error *err)
{
	*target = (struct tar_target){.root = -1, .only = only, .parent = -1, .file = -1};
	if (directory_create(directory, ACCESSPERMS) == 0)
		target->root = open(directory, DIRECTORY_FLAGS);
	return target->root < 0 ? fail_errno(err, "cannot unpack into %s", directory) : 0;
}

static char *refuse_name(const char *name, const char *why, struct error *err)
{
	fail(err, E_INVALID, "the archive is refused, since \"%.200s\" %s", name, why);
	return NULL;
}

/* The name without empty and "." components, to be freed. */
static char *clean_name(const struct tar_target *target, const char *name, struct error *err)
{
	if (name[0] == '/')
		return refuse_name(name, "is an absolute name", err);
	if (strlen(name) >= PATH_MAX)
		return refuse_name(name, "is too long a name", err);
	auto_free char *copy = mem_strdup(name);
	auto_buf struct buf clean = {0};
	for (char *rest = copy, *part; (part = strsep(&rest, "/")) != NULL;) {
		if (strcmp(part, "..") == 0)
			return refuse_name(name, "goes through \"..\"", err);
		if (part[0] == '\0' || strcmp(part, ".") == 0)
			continue;
		if (clean.length == 0 && target->only != NULL && strcmp(part, target->only) != 0)
			return refuse_name(name, "is not what was asked for", err);
		buf_printf(&clean, "%s%s", clean.length > 0 ? "/" : "", part);
	}
	return mem_strdup(buf_text(&clean));
}

static const char *leaf_of(const char *name)
{
	const char *slash = strrchr(name, '/');
	return slash == NULL ? name : slash + 1;
}

/* Opens the directory that the first `length` bytes of a clean name stand for, making what is
 * missing of it. */
static int open_directory(const struct tar_target *target, const char *name, size_t length,
			  struct error *err)
{
	auto_free char *path = mem_printf("%.*s", (int)length, name);
	auto_fd int fd = openat(target->root, ".", DIRECTORY_FLAGS);
	for (char *rest = path; fd >= 0 && rest != NULL && rest[0] != '\0';) {
		const char *part = strsep(&rest, "/");
		auto_fd int above = fd_take(&fd);
		fd = openat(above, part, DIRECTORY_FLAGS | O_NOFOLLOW);
		if (fd < 0 && errno == ENOENT &&
		    (mkdirat(above, part, ACCESSPERMS) == 0 || errno == EEXIST))
			fd = openat(above, part, DIRECTORY_FLAGS | O_NOFOLLOW);
		if (fd < 0 && (errno == ELOOP || errno == ENOTDIR))
			return fail(
				err, E_CONFLICT,
				"cannot unpack %.200s: \"%.100s\" is a file or a symbolic link, "
				"and not a directory",
				name, part);
	}
	return fd < 0 ? fail_errno(err, "cannot unpack %s", name) : fd_take(&fd);
}

/* Takes `name`. Neighbours share their parent's descriptor. */
static int move_to(struct tar_target *target, char *name, struct error *err)
{
	const char *leaf = leaf_of(name);
	size_t length = (size_t)(leaf - name);
	if (target->parent < 0 || target->leaf - target->name != leaf - name ||
	    memcmp(target->name, name, length) != 0) {
		fd_close(&target->parent);
		target->parent = open_directory(target, name, length, err);
	}
	free(target->name);
	target->name = name;
	target->leaf = leaf;
	return target->parent < 0 ? -1 : 0;
}

static int make_directory(struct tar_target *target, const struct tar_header *entry,
			  struct error *err)
{
	size_t length = strlen(target->name);
	if (length == 0)
		return 0; /* the target itself stays as its owner has it */
	target->directory_bytes += sizeof(struct unsettled) + length;
	if (target->directory_bytes > DIRECTORY_BYTES_MAX)
		return fail(err, E_TOO_LARGE, "the archive has too many directories: split it");
	auto_fd int fd = open_directory(target, target->name, length, err);
	if (fd < 0)
		return -1;
	fchmod(fd, (entry->mode & ACCESSPERMS) | S_IRWXU);
	struct unsettled *directory = mem_alloc(sizeof *directory + length + 1);
	directory->mode = entry->mode & ACCESSPERMS;
	directory->modified = entry->modified;
	memcpy(directory->name, target->name, length + 1);
	SLIST_INSERT_HEAD(&target->directories, directory, entry);
	return 0;
}

static int make_hard_link(struct tar_target *target, const char *original, struct error *err)
{
	auto_free char *name = clean_name(target, original, err);
	if (name == NULL)
		return -1;
	const char *leaf = leaf_of(name);
	auto_fd int directory = open_directory(target, name, (size_t)(leaf - name), err);
	if (directory < 0)
		return -1;
	if (linkat(directory, leaf, target->parent, target->temporary, 0) < 0)
		return fail_errno(err, "cannot link %s to %s", target->name, name);
	return 0;
}

int tar_target_begin(struct tar_target *target, const struct tar_header *entry, struct error *err)
{
	char *name = clean_name(target, entry->name, err);
	if (name == NULL || move_to(target, name, err) < 0)
		return -1;
	if (entry->type == TAR_DIRECTORY)
		return make_directory(target, entry, err);
	/* A link in the place of what was asked for would redirect whatever is copied there next.
	 */
	bool is_asked_for = target->only != NULL && target->leaf == name;
	if (name[0] == '\0' || (is_asked_for && entry->type != TAR_FILE)) {
		refuse_name(entry->name, "is not a file or a directory by that name", err);
		return -1;
	}
	id_random(target->temporary, TEMPORARY_PREFIX, TEMPORARY_DIGITS);
	if (entry->type == TAR_HARD_LINK)
		return make_hard_link(target, entry->target, err);
	int result;
	if (entry->type == TAR_SYMLINK)
		result = symlinkat(entry->target, target->parent, target->temporary);
	else
		result = target->file = openat(target->parent, target->temporary,
					       O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
	return result < 0 ? fail_errno(err, "cannot unpack %s", name) : 0;
}

static void discard_temporary(struct tar_target *target)
{
	fd_close(&target->file);
	if (target->temporary[0] != '\0')
		unlinkat(target->parent, target->temporary, 0);
	target->temporary[0] = '\0';
}

/* Modes and times are set where the file system has them, and their lack is no failure. */
int tar_target_commit(struct tar_target *target, const struct tar_header *entry, struct error *err)
{
	if (entry->type == TAR_DIRECTORY)
		return 0;
	const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, entry->modified};
	if (entry->type == TAR_SYMLINK)
		utimensat(target->parent, target->temporary, times, AT_SYMLINK_NOFOLLOW);
	if (entry->type == TAR_FILE) {
		fchmod(target->file, entry->mode & ACCESSPERMS);
		futimens(target->file, times);
	}
	if ((entry->type == TAR_FILE && close(fd_take(&target->file)) < 0) ||
	    renameat(target->parent, target->temporary, target->parent, target->leaf) < 0)
		return fail_errno(err, "cannot unpack %s", target->name);
	/* Renaming one name of a file to another of its names leaves both. */
	if (entry->type == TAR_HARD_LINK)
		discard_temporary(target);
	target->temporary[0] = '\0';
	return 0;
}

int tar_target_settle(struct tar_target *target, struct error *err)
{
	const struct unsettled *directory;
	SLIST_FOREACH(directory, &target->directories, entry)
	{
		auto_fd int fd =
			open_directory(target, directory->name, strlen(directory->name), err);
		if (fd < 0)
			return -1;
		futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, directory->modified});
		fchmod(fd, directory->mode);
	}
	return 0;
}

void tar_target_close(struct tar_target *target)
{
	discard_temporary(target);
	fd_close(&target->parent);
	fd_close(&target->root);
	free(target->name);
	while (!SLIST_EMPTY(&target->directories)) {
		struct unsettled *directory = SLIST_FIRST(&target->directories);
		SLIST_REMOVE_HEAD(&target->directories, entry);
		free(directory);
	}
}
