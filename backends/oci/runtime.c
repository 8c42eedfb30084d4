#include "backends/oci/runtime.h"

#include "backends/options.h"
#include "backends/tool.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* An ordinary PATH lacks these, and Debian puts runc there. */
#define ALSO_SEARCHED "/usr/local/sbin:/usr/sbin:/sbin"

/* Each is its package's name too. */
static const char *const names[] = {
	[RUNTIME_RUNC] = "runc", [RUNTIME_CRUN] = "crun", [RUNTIME_GVISOR] = "runsc"};

static const char *name_in(const json_t *definition)
{
	return option_or(definition, "runtime", names[RUNTIME_RUNC]);
}

int runtime_check(const json_t *definition, struct error *err)
{
	if (options_check(definition,
			  (const struct backend_option[]){{"runtime", JSON_STRING, false}, {0}},
			  err) < 0)
		return -1;
	const char *name = name_in(definition);
	if (name[0] == '\0' || (name[0] != '/' && strchr(name, '/') != NULL))
		return fail(err, E_INVALID,
			    "options.runtime must be a name such as runc, crun or runsc, or an "
			    "absolute path");
	return 0;
}

static bool is_program(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

static bool locate(const char *name, char path[PATH_MAX])
{
	if (name[0] == '/') {
		text_copy(path, PATH_MAX, name);
		return is_program(path);
	}
	const char *usual = getenv("PATH");
	auto_free char *search =
		mem_printf("%s:" ALSO_SEARCHED, usual != NULL ? usual : "/usr/bin");
	for (char *rest = search, *directory; (directory = strsep(&rest, ":")) != NULL;) {
		snprintf(path, PATH_MAX, "%s/%s", directory, name);
		if (directory[0] == '/' && is_program(path))
			return true;
	}
	return false;
}

enum runtime_kind runtime_kind_of(const json_t *definition)
{
	enum runtime_kind found = RUNTIME_RUNC;
	for (size_t kind = 0; kind < COUNT(names); kind++)
		if (strstr(basename(name_in(definition)), names[kind]) != NULL)
			found = (enum runtime_kind)kind;
	return found;
}

int runtime_find(const json_t *definition, struct runtime *runtime, struct error *err)
{
	const char *name = name_in(definition);
	runtime->kind = runtime_kind_of(definition);
	if (locate(name, runtime->path))
		return 0;
	return fail(
		err, E_INVALID,
		"the runtime %s is %s: run `sudo apt-get install %s`, or set options.runtime to "
		"runc, crun, runsc (gVisor) or a program's path",
		name, name[0] == '/' ? "not a program" : "not in the server's PATH",
		names[runtime->kind]);
}

int runtime_probe(const struct box *box, struct error *err)
{
	fail(err, E_UNAVAILABLE,
	     "none of runc, crun and runsc is in the server's PATH: run `sudo apt-get install "
	     "runc`");
	for (size_t kind = 0; kind < COUNT(names); kind++) {
		char path[PATH_MAX];
		if (locate(names[kind], path) &&
		    tool_run(&(struct tool){.argv = ARGV(path, "--version")}, err) == 0)
			return 0;
	}
	return -1;
}
