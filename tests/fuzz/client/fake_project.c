#include "tests/fuzz/client/fake_project.h"

#include "base/crypto/openssl.h"
#include "clients/cli/project/identity.h"
#include "clients/cli/project/project.h"
#include "clients/cli/project/script.h"
#include "clients/cli/setup/harnesses.h"
#include "tests/fuzz/fuzz.h"

#include <dlfcn.h>
#include <unistd.h>

void (*fake_git)(const struct git *git, const char *command);

int git_run_list(const struct git *git, const char *const *arguments, struct error *err)
{
	auto_buf struct buf command = {0};
	for (; *arguments != NULL; arguments++)
		buf_printf(&command, "%s ", *arguments);
	fake_git(git, buf_text(&command));
	return 0;
}

/* The sandbox holds the tree that was last seen, so nothing is fetched. */
int project_open(struct project *project, struct endpoint *endpoint,
		 const struct arguments *arguments, bool is_sync, struct error *err)
{
	text_copy(project->seen, sizeof project->seen, EMPTY_TREE);
	return 0;
}

int script_run(struct project *project, struct script *script, struct error *err)
{
	buf_append_text(&script->output, EMPTY_TREE "\n");
	return 0;
}

void script_free(struct script *script)
{
	buf_free(&script->output);
}

int repository_find(const char *directory, char **top, struct error *err)
{
	auto_free char *marker = mem_printf("%s/.git", directory);
	*top = access(marker, F_OK) == 0 ? mem_strdup(directory) : NULL;
	return 0;
}

/* The library is linked, since a confined target could not load it. */
void *openssl_function(const char *name, void *_Atomic *known)
{
	return dlsym(RTLD_DEFAULT, name);
}

/* clang-format off */
char *state_real_path(struct error *err) { return mem_strdup(STATE_DIRECTORY); }
char *projects_directory(struct error *err) { return mem_strdup(PROJECTS_DIRECTORY); }
bool is_setup_file(const char *path) { return false; }
bool oid_is_valid(const char *text) { return true; }
char *git_line_list(const struct git *git, const char *const *arguments, struct error *err) { abort(); }
char *script_fetch_result(const struct project *project, const struct script *script, struct error *err) { abort(); }
int record_write(const struct project *project, const char *name, const void *data, size_t length, struct error *err) { abort(); }
void record_close(struct project *project) {}
/* clang-format on */
