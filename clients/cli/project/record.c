#include "clients/cli/project/record.h"

#include "base/fd.h"
#include "clients/cli/display.h"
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
	const char *url = project->remote.endpoint->url;
	auto_buf struct buf token = {0};
	repository_read_token(directory, &token);
	if ((url != NULL && record_write(project, RECORD_SERVER, url, strlen(url), err) < 0) ||
	    record_write(project, RECORD_TOKEN, token.data, token.length, err) < 0)
		return -1;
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

/* Adds the path of each record. */
static void list_records(struct buf *paths)
{
	struct error ignored;
	auto_free char *projects = projects_path(&ignored);
	DIR *records = projects == NULL ? NULL : opendir(projects);
	if (records == NULL)
		return;
	for (const struct dirent *entry; (entry = readdir(records)) != NULL;)
		if (strchr(entry->d_name, SEPARATOR) != NULL)
			buf_printf(paths, "%s/%s%c", projects, entry->d_name, '\0');
	closedir(records);
}

static char *id_of(const char *record)
{
	const char *name = strrchr(record, '/') + 1;
	return mem_printf("%.*s", (int)(strchr(name, SEPARATOR) - name), name);
}

/* A short file of a record that is not open; empty if it cannot be read. */
static char *peek(const char *record, const char *name)
{
	auto_free char *path = mem_printf("%s/%s", record, name);
	auto_buf struct buf text = {0};
	file_read_all(path, &text, PATH_MAX);
	return mem_strdup(buf_text(&text));
}

void record_name_other_copies(const struct project *project, const char *directory)
{
	auto_buf struct buf records = {0};
	auto_buf struct buf token = {0};
	list_records(&records);
	repository_read_token(directory, &token);
	auto_free char *own = mem_printf("%s%c%s", project->remote.address.sandbox, SEPARATOR,
					 project->remote.address.uid);
	names_foreach (&records, record) {
		auto_free char *place = peek(record, RECORD_DIRECTORY);
		auto_free char *its_token = peek(record, RECORD_TOKEN);
		bool is_here = strcmp(place, directory) == 0;
		if (strcmp(strrchr(record, '/') + 1, own) == 0 ||
		    (!is_here && (token.length == 0 || strcmp(its_token, buf_text(&token)) != 0)))
			continue;
		auto_free char *id = id_of(record);
		auto_free char *url = peek(record, RECORD_SERVER);
		complain("this project was copied into %s, %s%s; name that sandbox if you mean it",
			 id, url[0] == '\0' ? "on the local server" : "with SANDBAR_URL=", url);
		if (!is_here)
			complain("  it was at %s then, so add --dir %s", place, directory);
	}
}

void record_hint_at_branches(const struct project *project)
{
	auto_free char *branch = peek(project->record, RECORD_BRANCHES);
	const char *id = project->remote.address.sandbox;
	if (branch[0] != '\0')
		complain("if your side came from merging its branch: commit in the sandbox, run "
			 "`sandbar apply %s --branch %s`, merge that, and run `sandbar sync %s`",
			 id, branch, id);
}

bool record_may_exist(const char *id)
{
	auto_buf struct buf records = {0};
	list_records(&records);
	names_foreach (&records, record) {
		auto_free char *each = id_of(record);
		if (strcmp(each, id) == 0)
			return true;
	}
	return false;
}
