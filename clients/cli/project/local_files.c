#include "clients/cli/project/local_files.h"

#include "base/crypto/openssl.h"
#include "base/fd.h"
#include "base/id.h"
#include "base/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PIECE_SIZE (64 * KIB)

static bool has_entry(int directory, const char *name)
{
	struct stat status;
	return fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

/* As git itself decides, but for what HEAD holds. */
bool is_git_directory(int fd)
{
	return has_entry(fd, "HEAD") &&
	       (has_entry(fd, "commondir") || (has_entry(fd, "objects") && has_entry(fd, "refs")));
}

int parent_open(struct parent *parent, int top, const char *path, struct error *err)
{
	*parent = (struct parent){.fd = dup(top), .leaf = path};
	if (parent->fd < 0)
		return fail_errno(err, "cannot reach %s", path);
	for (;;) {
		parent->is_in_git |= is_git_directory(parent->fd);
		const char *slash = strchr(parent->leaf, '/');
		if (slash == NULL)
			return 0;
		auto_free char *part =
			mem_printf("%.*s", (int)(slash - parent->leaf), parent->leaf);
		auto_fd int above = fd_take(&parent->fd);
		parent->fd = openat(above, part, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
		if (parent->fd < 0) {
			parent->stop = (size_t)(slash - path);
			parent->is_blocked = errno == ENOTDIR || errno == ELOOP;
			return parent->is_blocked || errno == ENOENT
				       ? 0
				       : fail_errno(err, "cannot reach %s", path);
		}
		parent->leaf = slash + 1;
	}
}

void parent_close(struct parent *parent)
{
	fd_close(&parent->fd);
}

static int digest_content(EVP_MD_CTX *digest, int directory, const char *name, bool is_link)
{
	char piece[PIECE_SIZE];
	ssize_t got;
	if (is_link) {
		got = readlinkat(directory, name, piece, sizeof piece);
		return got < 0 ? -1 : EVP_DigestUpdate(digest, piece, (size_t)got);
	}
	auto_fd int fd = openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return -1;
	while ((got = read(fd, piece, sizeof piece)) > 0)
		EVP_DigestUpdate(digest, piece, (size_t)got);
	return (int)got;
}

static unsigned git_mode(mode_t mode)
{
	if (S_ISREG(mode))
		return (mode & S_IXUSR) != 0 ? MODE_PROGRAM : MODE_FILE;
	return S_ISLNK(mode) ? MODE_LINK : 0;
}

int file_matches(int directory, const char *name, unsigned mode, const char *oid)
{
	struct stat status;
	if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? 0 : -1;
	if (mode == 0 || git_mode(status.st_mode) != mode)
		return 0;
	auto_free char *header = mem_printf("blob %lld", (long long)status.st_size);
	EVP_MD_CTX *digest = EVP_MD_CTX_new();
	EVP_DigestInit_ex(digest, EVP_sha1(), NULL);
	EVP_DigestUpdate(digest, header, strlen(header) + 1);
	int result = digest_content(digest, directory, name, mode == MODE_LINK);
	unsigned char bytes[EVP_MAX_MD_SIZE];
	unsigned length = 0;
	EVP_DigestFinal_ex(digest, bytes, &length);
	EVP_MD_CTX_free(digest);
	char digits[2 * EVP_MAX_MD_SIZE + 1];
	hex_encode(digits, bytes, length);
	return result < 0 ? -1 : strcmp(digits, oid) == 0;
}

bool file_has_exact_name(int directory, const char *name)
{
	struct stat status;
	if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
	    git_mode(status.st_mode) == 0)
		return false;
	DIR *entries = fdopendir(openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
	if (entries == NULL)
		return true;
	const struct dirent *entry;
	do
		entry = readdir(entries);
	while (entry != NULL && strcmp(entry->d_name, name) != 0);
	bool is_found = entry != NULL;
	closedir(entries);
	return is_found;
}

void tree_remove(const char *path)
{
	auto_tree FTS *tree = tree_open(path, false);
	for (const FTSENT *entry; tree != NULL && (entry = tree_read(tree)) != NULL;)
		if (entry->fts_info != FTS_D)
			unlinkat(AT_FDCWD, entry->fts_path,
				 entry->fts_info == FTS_DP ? AT_REMOVEDIR : 0);
}

int file_write(const char *directory, const char *name, const void *data, size_t length,
	       struct error *err)
{
	auto_free char *path = mem_printf("%s/%s", directory, name);
	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd < 0 || fd_write_all(fd, data, length) < 0)
		return fail_errno(err, "cannot write %s", path);
	return 0;
}

int file_open_nameless(void)
{
	FILE *file = tmpfile();
	if (file == NULL)
		return -1;
	int fd = dup(fileno(file));
	fclose(file);
	return fd;
}
