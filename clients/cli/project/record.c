#include "clients/cli/project/record.h"

#include "base/fd.h"
#include "clients/cli/project/identity.h"
#include "clients/cli/project/local_files.h"
#include "clients/cli/project/names.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#define FILE_BYTES_MAX (256 * MIB)
/* Between a sandbox's id and its uid, in the name of its record. */
#define SEPARATOR '@'

/* Files go in and out exactly as they are, whatever the project's attributes say. */
static const char store_attributes[] = "* -text -eol -filter -ident -working-tree-encoding\n";
static const char store_config[] =
	"[core]\nrepositoryformatversion = 0\nbare = true\n"
	"filemode = true\nsymlinks = true\nignorecase = false\n"
	"precomposeunicode = true\ncompression = 1\n"
	"quotePath = false\nattributesFile = /dev/null\nfsmonitor = false\n";

int record_read(const struct project *project, const char *name, struct buf *out, struct error *err)
{
	auto_free char *path = mem_printf("%s/%s", project->record, name);
	if (file_read_all(path, out, FILE_BYTES_MAX) < 0 && errno != ENOENT)
		return fail_errno(err, "cannot read %s", path);
	buf_text(out);
	return 0;
}

int record_write(const struct project *project, const char *name, const void *data, size_t length,
		 struct error *err)
{
	auto_free char *path = mem_printf("%s/%s", project->record, name);
	auto_free char *temporary = mem_printf("%s.new", path);
	auto_fd int fd = open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd < 0 || fd_write_all(fd, data, length) < 0 || fsync(fd) < 0 ||
	    rename(temporary, path) < 0)
		return fail_errno(err, "cannot write %s", path);
	return 0;
}

int record_set_base(struct project *project, const char *tree, struct error *err)
{
	if (strcmp(project->base, tree) == 0)
		return 0;
	text_copy(project->base, OID_SIZE, tree);
	return record_write(project, RECORD_BASE, tree, strlen(tree), err);
}

int record_set_directory(struct project *project, const char *directory, struct error *err)
{
	free(project->directory);
	project->directory = mem_strdup(directory);
	return record_write(project, RECORD_DIRECTORY, directory, strlen(directory), err);
}

static int read_tree(const struct project *project, const char *name, char tree[OID_SIZE],
		     struct error *err)
{
	auto_buf struct buf text = {0};
	if (record_read(project, name, &text, err) < 0)
		return -1;
	text_copy(tree, OID_SIZE, text.length == 0 ? EMPTY_TREE : buf_text(&text));
	return oid_is_valid(tree) ? 0
				  : fail(err, E_INVALID, "%s/%s is damaged", project->record, name);
}

/* HEAD comes last, since git takes it as the sign of a repository. */
static int prepare_store(const struct project *project, struct error *err)
{
	static const char *const directories[] = {"objects", "refs", "info"};
	static const char *const files[][2] = {{"store/config", store_config},
					       {"store/info/attributes", store_attributes},
					       {"store/HEAD", "ref: refs/heads/none\n"}};
	auto_free char *lock = mem_printf("%s/" RECORD_INDEX ".lock", project->record);
	unlink(lock); /* of a command that was killed */
	auto_free char *head = mem_printf("%s/HEAD", project->store);
	if (access(head, F_OK) == 0)
		return 0;
	for (size_t i = 0; i < COUNT(directories); i++) {
		auto_free char *path = mem_printf("%s/%s", project->store, directories[i]);
		if (directory_create(path, 0700) < 0)
			return fail_errno(err, "cannot create %s", path);
	}
	for (size_t i = 0; i < COUNT(files); i++)
		if (record_write(project, files[i][0], files[i][1], strlen(files[i][1]), err) < 0)
			return -1;
	return 0;
}

static char *record_path(const struct process_address *sandbox, struct error *err)
{
	auto_free char *projects = projects_directory(err);
	return projects == NULL ? NULL
				: mem_printf("%s/%s%c%s", projects, sandbox->sandbox, SEPARATOR,
					     sandbox->uid);
}

int record_open(struct project *project, struct error *err)
{
	project->lock = -1;
	project->record = record_path(&project->remote.address, err);
	if (project->record == NULL)
		return -1;
	if (directory_create(project->record, 0700) == 0)
		project->lock = open(project->record, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (project->lock < 0 || flock(project->lock, LOCK_EX) < 0)
		return fail_errno(err, "cannot lock %s", project->record);
	project->store = mem_printf("%s/store", project->record);
	project->scratch = mem_printf("%s/scratch", project->record);
	tree_remove(project->scratch);
	if (directory_create(project->scratch, 0700) < 0)
		return fail_errno(err, "cannot create %s", project->scratch);
	auto_buf struct buf directory = {0};
	if (prepare_store(project, err) < 0 ||
	    record_read(project, RECORD_DIRECTORY, &directory, err) < 0 ||
	    read_tree(project, RECORD_BASE, project->base, err) < 0)
		return -1;
	project->directory = directory.length == 0 ? NULL : mem_strdup(buf_text(&directory));
	return read_tree(project, RECORD_SEEN, project->seen, err);
}

void record_close(struct project *project)
{
	if (project->record == NULL)
		return;
	if (project->scratch != NULL)
		tree_remove(project->scratch);
	fd_close(&project->lock);
	free(project->directory);
	free(project->record);
	free(project->store);
	free(project->scratch);
	*project = (struct project){.remote = project->remote};
}

void record_remove(const struct process_address *sandbox)
{
	struct error ignored;
	auto_free char *path =
		record_may_exist(sandbox->sandbox) ? record_path(sandbox, &ignored) : NULL;
	if (path != NULL)
		tree_remove(path);
}

/* All of them, if `directory` is NULL. */
void record_find_copies(const char *directory, struct buf *ids)
{
	struct error ignored;
	auto_free char *projects = projects_path(&ignored);
	DIR *records = projects == NULL ? NULL : opendir(projects);
	if (records == NULL)
		return;
	for (const struct dirent *entry; (entry = readdir(records)) != NULL;) {
		const char *end = strchr(entry->d_name, SEPARATOR);
		auto_free char *path =
			mem_printf("%s/%s/" RECORD_DIRECTORY, projects, entry->d_name);
		auto_buf struct buf text = {0};
		if (end == NULL ||
		    (directory != NULL && (file_read_all(path, &text, PATH_MAX) < 0 ||
					   strcmp(buf_text(&text), directory) != 0)))
			continue;
		buf_append(ids, entry->d_name, (size_t)(end - entry->d_name));
		buf_append_u8(ids, '\0');
	}
	closedir(records);
}

bool record_may_exist(const char *id)
{
	auto_buf struct buf ids = {0};
	record_find_copies(NULL, &ids);
	names_foreach (&ids, each)
		if (strcmp(each, id) == 0)
			return true;
	return false;
}
