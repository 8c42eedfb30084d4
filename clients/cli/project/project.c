#include "clients/cli/project/project.h"

#include "base/fd.h"
#include "clients/cli/creation.h"
#include "clients/cli/display.h"
#include "clients/cli/project/defaults.h"
#include "clients/cli/project/identity.h"
#include "clients/cli/project/local_files.h"
#include "clients/cli/project/script.h"
#include "clients/cli/project/send.h"
#include "clients/cli/project/uncovered.h"
#include "clients/cli/sandbox_options.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

const char *project_named_sandbox(const struct arguments *arguments)
{
	const char *id = option_text(arguments, "sandbox");
	if (id != NULL && arguments->operand_count > 0)
		usage_error(arguments, "name the sandbox only once");
	if (arguments->operand_count > 0)
		id = arguments->operands[0];
	return id == NULL ? NULL : argument_id(arguments, id);
}

char *project_check_directory(const char *directory, struct error *err)
{
	auto_free char *path = realpath(directory, NULL);
	auto_fd int fd = path == NULL ? -1 : open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0 && errno == ENOTDIR)
		fail(err, E_INVALID, "%s is not a directory; `sandbar cp` copies single files",
		     directory);
	else if (fd < 0)
		fail_errno(err, "cannot find the directory %s", directory);
	else if (is_git_directory(fd))
		fail(err, E_INVALID, "%s is a git directory: name a work tree", path);
	else if (directory_holds_home(path))
		fail(err, E_INVALID,
		     "%s holds your whole home directory, with its keys: name a project's "
		     "directory",
		     path);
	else
		return mem_strdup(path);
	return NULL;
}

bool project_defines_sandbox(const struct arguments *arguments, const struct endpoint *endpoint)
{
	auto_json json_t *body = json_object();
	sandbox_options_read(arguments, endpoint, body);
	return json_object_size(body) > 0;
}

/* `top` is the repository whose own sandbox this is, or NULL. */
static int find_or_create(struct remote *remote, const char *id, json_t *body, const char *top,
			  struct error *err)
{
	if (address_find_sandbox(&remote->address, remote->endpoint, id, err) == 0) {
		if (json_object_size(body) > 0)
			complain("%s exists already, so the options for creating it have no effect",
				 id);
		return 0;
	}
	if (err->code != E_NOT_FOUND || (top != NULL && defaults_read(top, body, err) < 0))
		return -1;
	json_object_set_new(body, "id", json_string(id));
	auto_json json_t *sandbox = create_sandbox(remote->endpoint, body, err);
	if (sandbox != NULL)
		return address_set_sandbox(&remote->address, sandbox, err);
	/* Another command, with other options, may have come first. */
	struct error ignored;
	return err->code == E_CONFLICT
		       ? address_find_sandbox(&remote->address, remote->endpoint, id, &ignored)
		       : -1;
}

int sandbox_find_or_create(struct remote *remote, const char *id, const struct arguments *arguments,
			   struct error *err)
{
	auto_json json_t *body = json_object();
	sandbox_options_read(arguments, remote->endpoint, body);
	return find_or_create(remote, id, body, NULL, err);
}

int project_create_own(struct remote *remote, const struct arguments *arguments, struct error *err)
{
	char id[ID_SIZE];
	auto_free char *top = NULL;
	auto_json json_t *body = json_object();
	if (arguments != NULL)
		sandbox_options_read(arguments, remote->endpoint, body);
	if (project_sandbox_id(id, err) < 0 || repository_find(".", &top, err) < 0)
		return -1;
	return find_or_create(remote, id, body, top, err);
}

/* The server keeps a target as it was written, and resolves ".." by the text alone. */
static bool is_in_workspace(const char *target)
{
	auto_free char *copy = mem_strdup(target);
	size_t depth = 0;
	bool is_inside = false;
	for (char *rest = copy, *part; (part = strsep(&rest, "/")) != NULL;) {
		if (strcmp(part, "..") == 0)
			depth -= depth > 0;
		else if (part[0] != '\0' && strcmp(part, ".") != 0 && depth++ == 0)
			is_inside = strcmp(part, "workspace") == 0;
	}
	return is_inside;
}

/* Whether a directory of the host is mounted at /workspace or in it. A copy would write there. */
static int mounts_workspace(const struct remote *remote, struct error *err)
{
	auto_free char *path = mem_printf("/v1/sandboxes/%s", remote->address.sandbox);
	struct api_request request = {.method = "GET", .path = path, .uid = remote->address.uid};
	auto_json json_t *sandbox = api_call(remote->endpoint, &request, err);
	size_t index;
	json_t *mount;
	json_array_foreach (json_object_get(sandbox, "mounts"), index, mount)
		if (is_in_workspace(
			    json_get_text(mount, "target", json_get_text(mount, "source", ""))))
			return 1;
	return sandbox == NULL ? -1 : 0;
}

static int refuse_mounted(const struct remote *remote, struct error *err)
{
	int is_mounted = mounts_workspace(remote, err);
	if (is_mounted == 1)
		return fail(err, E_CONFLICT,
			    "%s has a mount at /workspace or in it, so it works on the host's own "
			    "files and takes no copy; for a copy, use a sandbox without that mount",
			    remote->address.sandbox);
	return is_mounted;
}

static int is_ready(const struct project *project, struct error *err)
{
	auto_buf struct buf ready = {0};
	return record_read(project, RECORD_READY, &ready, err) < 0 ? -1 : ready.length > 0;
}

/* Makes the first copy, or finishes one that was cut short. */
static int finish_copy(struct project *project, struct error *err)
{
	int ready = is_ready(project, err);
	if (ready != 0)
		return ready < 0 ? -1 : 0;
	if (script_settle(project, err) < 0 ||
	    project_send(project, &(struct sending){.shows_progress = true}, err) < 0)
		return error_wrap(err, "cannot copy %s", project->directory);
	return 0;
}

int project_copy(const struct remote *remote, const char *directory, struct error *err)
{
	auto_project struct project project = {.remote = *remote};
	if (refuse_mounted(remote, err) < 0 || record_open(&project, err) < 0)
		return -1;
	if (project.directory != NULL && strcmp(project.directory, directory) != 0)
		return fail(err, E_CONFLICT, "%s already holds a copy of %s: choose another id",
			    remote->address.sandbox, project.directory);
	int ready = is_ready(&project, err);
	if (ready == 1)
		complain("%s already holds this project; `sandbar sync %s` sends later edits",
			 remote->address.sandbox, remote->address.sandbox);
	if (ready < 0 || record_set_directory(&project, directory, err) < 0)
		return -1;
	return finish_copy(&project, err);
}

static int open_own(struct project *project, const char *top, struct error *err)
{
	if (record_open(project, err) < 0)
		return -1;
	if (project->directory != NULL)
		return 0;
	complain("copying %s into its own sandbox, %s", top, project->remote.address.sandbox);
	record_name_other_copies(project, top);
	return record_set_directory(project, top, err);
}

int project_prepare_own(struct remote *remote, const struct arguments *arguments, struct error *err)
{
	auto_free char *top = NULL;
	if (project_create_own(remote, arguments, err) < 0 || repository_find(".", &top, err) < 0)
		return -1;
	if (top == NULL)
		return 0;
	int is_mounted = mounts_workspace(remote, err);
	if (is_mounted == 1)
		complain("nothing is copied into %s, since it has a mount at /workspace or in it",
			 remote->address.sandbox);
	if (is_mounted != 0)
		return is_mounted < 0 ? -1 : 0;
	auto_project struct project project = {.remote = *remote};
	return open_own(&project, top, err) < 0 ? -1 : finish_copy(&project, err);
}

static int open_own_to_sync(struct project *project, const char *top, struct error *err)
{
	if (project_create_own(&project->remote, NULL, err) < 0 ||
	    refuse_mounted(&project->remote, err) < 0)
		return -1;
	return open_own(project, top, err);
}

/* A new copy would hold no work, and hide that the work is elsewhere. */
static int open_own_with_copy(struct project *project, const char *top, struct error *err)
{
	char id[ID_SIZE];
	struct remote *remote = &project->remote;
	if (project_sandbox_id(id, err) < 0)
		return -1;
	bool exists = address_find_sandbox(&remote->address, remote->endpoint, id, err) == 0;
	if (exists ? refuse_mounted(remote, err) < 0 || record_open(project, err) < 0
		   : err->code != E_NOT_FOUND)
		return -1;
	if (project->directory != NULL)
		return 0;
	record_name_other_copies(project, top);
	return fail(err, E_NOT_FOUND,
		    "this repository's own sandbox has no copy of it on this server; `sandbar "
		    "sync` makes one");
}

static int open_named(struct project *project, const char *id, bool may_be_new, struct error *err)
{
	struct remote *remote = &project->remote;
	if (address_find_sandbox(&remote->address, remote->endpoint, id, err) < 0 ||
	    refuse_mounted(remote, err) < 0 || record_open(project, err) < 0)
		return -1;
	if (project->directory != NULL || may_be_new)
		return 0;
	record_remove(&remote->address);
	return fail(err, E_NOT_FOUND,
		    "no project was copied into %s from this machine; `sandbar sync --dir DIR %s` "
		    "copies one",
		    id, id);
}

int project_open(struct project *project, struct endpoint *endpoint,
		 const struct arguments *arguments, bool is_sync, struct error *err)
{
	const char *id = project_named_sandbox(arguments);
	const char *given = option_text(arguments, "dir");
	if (given != NULL && id == NULL)
		usage_error(arguments, "with --dir, name the sandbox too");
	auto_free char *directory = given == NULL ? NULL : project_check_directory(given, err);
	auto_free char *top = NULL;
	if ((given != NULL && directory == NULL) ||
	    (id == NULL && repository_find(".", &top, err) < 0))
		return -1;
	project->remote.endpoint = endpoint;
	if (top != NULL) {
		if ((is_sync ? open_own_to_sync(project, top, err)
			     : open_own_with_copy(project, top, err)) < 0)
			return -1;
	} else if (open_named(project, id == NULL ? DEFAULT_SANDBOX : id,
			      is_sync && directory != NULL, err) < 0) {
		return id == NULL ? error_wrap(err, "this is not a git repository") : -1;
	}
	if (directory != NULL && (uncovered_follow(project, directory, err) < 0 ||
				  record_set_directory(project, directory, err) < 0))
		return -1;
	if (script_settle(project, err) < 0)
		return -1;
	return is_sync ? 0 : finish_copy(project, err);
}
