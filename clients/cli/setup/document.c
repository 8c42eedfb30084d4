#include "clients/cli/setup/document.h"

#include "base/fd.h"
#include "base/id.h"
#include "base/utf8.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_BYTES_MAX MIB

static const char *base_name(const struct document *document)
{
	const char *slash = strchr(document->name, '/');
	return slash != NULL ? slash + 1 : document->name;
}

static char *folder_name(const struct document *document)
{
	int length = (int)(base_name(document) - document->name);
	return length > 0 ? mem_printf("%.*s", length - 1, document->name) : mem_strdup(".");
}

static int open_inside(int directory, const char *name, int flags, struct error *err)
{
	int fd = openat(directory, name, flags | O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd >= 0)
		return fd;
	fail_errno(err, "cannot open %s", name);
	struct stat status;
	if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode))
		fail(err, E_INVALID,
		     "%s is a symbolic link, which may lead out of the project; put a copy in its "
		     "place",
		     name);
	return -1;
}

static int open_folder(const struct document *document, struct error *err)
{
	auto_free char *name = folder_name(document);
	return open_inside(document->project, name, O_DIRECTORY, err);
}

static int read_text(struct document *document, struct error *err)
{
	auto_fd int folder = open_folder(document, err);
	auto_fd int fd = folder < 0 ? -1 : open_inside(folder, base_name(document), 0, err);
	document->folder_exists = folder >= 0;
	document->exists = fd >= 0;
	if (fd < 0)
		return err->code == E_NOT_FOUND ? 0 : -1;
	struct stat status;
	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
		return fail(err, E_INVALID, "%s is not a file", document->name);
	document->mode = status.st_mode & 0777;
	if (fd_read_all(fd, &document->text, FILE_BYTES_MAX) < 0)
		return fail_errno(err, "cannot read %s", document->name);
	const char *text = buf_text(&document->text);
	if (strlen(text) != document->text.length || !utf8_is_valid(text, document->text.length))
		return fail(err, E_INVALID, "%s is not UTF-8; save it as that", document->name);
	return 0;
}

int document_load(struct document *document, struct error *err)
{
	if (read_text(document, err) < 0)
		return -1;
	document->original = mem_strdup(buf_text(&document->text));
	if (document_reread(document, err) < 0)
		return error_wrap(err, "correct %s first", document->name);
	return 0;
}

int document_reread(struct document *document, struct error *err)
{
	json_decref(document->content);
	document->content = document->format->read(&document->text, err);
	return document->content == NULL ? -1 : 0;
}

int document_save(struct document *document, struct error *err)
{
	if (strcmp(buf_text(&document->text), document->original) == 0)
		return 0;
	auto_free char *name = folder_name(document);
	if (!document->folder_exists && mkdirat(document->project, name, 0777) < 0 &&
	    errno != EEXIST)
		return fail_errno(err, "cannot create %s", name);
	auto_fd int folder = open_folder(document, err);
	if (folder < 0)
		return -1;
	char temporary[ID_SIZE];
	id_random(temporary, ".sandbar-", 12);
	auto_fd int fd = openat(folder, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
				document->exists ? 0600 : 0666);
	if (fd >= 0 && fd_write_all(fd, document->text.data, document->text.length) == 0 &&
	    (!document->exists || fchmod(fd, document->mode) == 0) && fsync(fd) == 0 &&
	    renameat(folder, temporary, folder, base_name(document)) == 0)
		return 0;
	fail_errno(err, "cannot write %s", document->name);
	unlinkat(folder, temporary, 0);
	return -1;
}

int document_delete(struct document *document, bool folder_too, struct error *err)
{
	if (!document->exists)
		return 0;
	auto_fd int folder = open_folder(document, err);
	if (folder < 0)
		return -1;
	if (unlinkat(folder, base_name(document), 0) < 0)
		return fail_errno(err, "cannot remove %s", document->name);
	auto_free char *name = folder_name(document);
	if (folder_too)
		unlinkat(document->project, name, AT_REMOVEDIR);
	return 0;
}

void document_free(struct document *document)
{
	free(document->original);
	buf_free(&document->text);
	json_decref(document->content);
}
