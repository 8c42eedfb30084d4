#include "backends/mounts/toolchains.h"

#include "backends/mounts/gather.h"
#include "backends/mounts/layouts.h"
#include "backends/mounts/path.h"
#include "base/log.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

#define PROGRAMS_LISTED 8

/* Passed on from the server if they name a toolchain that is shared, or a place in one. */
static const char *const path_variables[] = {
	"JAVA_HOME", "GOROOT",    "MAVEN_HOME",       "GRADLE_HOME", "VIRTUAL_ENV",
	"NVM_BIN",   "CONDA_EXE", "CONDA_PYTHON_EXE", "MAMBA_EXE",   "CONDA_PREFIX",
	"ASDF_DIR",  "CUDA_HOME", "HOMEBREW_PREFIX",
};

/* Passed on as they are. */
static const char *const version_variables[] = {"PYENV_VERSION", "RBENV_VERSION", "NODENV_VERSION",
						"RUSTUP_TOOLCHAIN"};

/* Where tools install, in a prefix of the sandbox's own. Their caches follow HOME by themselves. */
static const struct {
	const char *name;
	const char *below;
} install_variables[] = {
	{"NPM_CONFIG_PREFIX", ""},
	{"CARGO_INSTALL_ROOT", ""},
	{"GOBIN", "/bin"},
	{"BUN_INSTALL_BIN", "/bin"},
	{"GEM_HOME", "/share/gem"},
	{"CONDA_ENVS_PATH", "/share/conda/envs"},
	{"CONDA_PKGS_DIRS", "/share/conda/pkgs"},
	{"MAMBA_ROOT_PREFIX", "/share/conda"},
};

/* Appends the absolute entries of a PATH that `directories` lacks. */
static void split_search_path(json_t *directories, const char *path)
{
	auto_free char *copy = mem_strdup(path);
	for (char *rest = copy; rest != NULL;) {
		const char *entry = strsep(&rest, ":");
		auto_free char *directory = path_normalize(entry);
		if (entry[0] == '/' && !json_array_has_text(directories, directory))
			json_array_append_new(directories, json_string_nocheck(directory));
	}
}

static char *find_home(void)
{
	const char *home = getenv("HOME");
	struct passwd entry;
	struct passwd *found = NULL;
	char room[4 * KIB];
	if (home == NULL && getpwuid_r(geteuid(), &entry, room, sizeof room, &found) == 0 &&
	    found != NULL)
		home = found->pw_dir;
	char *real = home == NULL ? NULL : realpath(home, NULL);
	return real != NULL ? real : mem_strdup("/");
}

/* Gives each directory on PATH that exists, in order, with null or why it is not shared. */
static json_t *gather_all(const char *state_dir, const struct interior *interior,
			  struct shares *shares, struct error *err)
{
	auto_guard struct guard *guard = guard_new(state_dir, err);
	if (guard == NULL)
		return NULL;
	auto_free char *home = find_home();
	struct gathering gathering = {guard, interior, home, shares, json_object()};
	auto_json json_t *directories = json_array();
	split_search_path(directories, getenv("PATH"));
	json_t *verdicts = json_object();
	for (size_t i = 0; i < json_array_size(directories); i++) {
		const char *directory = json_string_value(json_array_get(directories, i));
		struct error why;
		if (access(directory, X_OK) == 0)
			json_object_set_new_nocheck(verdicts, directory,
						    gather_programs(&gathering, directory, &why) ==
								    0
							    ? json_null()
							    : json_from_text(why.message));
	}
	json_decref(gathering.roots);
	return verdicts;
}

static bool is_shared(const struct shares *shares, const char *path)
{
	auto_free char *real = realpath(path, NULL);
	if (real == NULL)
		return false;
	auto_free char *programs = mem_printf("%s/bin", real);
	return path_is_system(real) || shares_find(shares, shares->count, real) != NULL ||
	       shares_find(shares, shares->count, programs) != NULL;
}

static void pass_variables(struct shares *shares)
{
	for (size_t i = 0; i < COUNT(path_variables); i++) {
		const char *value = getenv(path_variables[i]);
		if (value != NULL && is_shared(shares, value))
			shares_set_variable(shares, path_variables[i], value);
	}
	for (size_t i = 0; i < COUNT(version_variables); i++) {
		const char *value = getenv(version_variables[i]);
		if (value != NULL)
			shares_set_variable(shares, version_variables[i], value);
	}
}

/* It is ~/.local, unless the server's has the same path and is shared. */
static char *choose_prefix(const struct interior *interior)
{
	auto_free char *home = find_home();
	return mem_printf("%s/%s", interior->home,
			  strcmp(home, interior->home) == 0 ? ".local/sandbox" : ".local");
}

static void set_search_path(struct shares *shares, const struct interior *interior,
			    const char *prefix, json_t *verdicts)
{
	auto_json json_t *directories = json_array();
	json_array_append_new(directories, json_sprintf("%s/bin", prefix));
	const char *directory;
	const json_t *reason;
	json_object_foreach (verdicts, directory, reason) {
		if (!json_is_null(reason))
			log_info("tools_not_shared", "directory", directory, "reason",
				 json_string_value(reason));
		/* A mount may bring what was not shared. */
		if (json_is_null(reason) || path_is_system(directory) ||
		    shares_find(shares, shares->count, directory) != NULL)
			split_search_path(directories, directory);
	}
	split_search_path(directories, interior->search_path);
	auto_buf struct buf path = {0};
	for (size_t i = 0; i < json_array_size(directories); i++)
		buf_printf(&path, "%s%s", i > 0 ? ":" : "",
			   json_string_value(json_array_get(directories, i)));
	shares_set_variable(shares, "PATH", buf_text(&path));
}

int toolchains_open(const struct box *box, const struct interior *interior, struct shares *shares,
		    struct error *err)
{
	if (json_get_text(box->definition, "tools", NULL) == NULL)
		return 0;
	size_t mounts = shares->count;
	auto_json json_t *verdicts = gather_all(box->settings->state_dir, interior, shares, err);
	if (verdicts == NULL)
		return -1;
	shares_prune(shares, mounts);
	auto_free char *prefix = choose_prefix(interior);
	set_search_path(shares, interior, prefix, verdicts);
	pass_variables(shares);
	for (size_t i = 0; i < COUNT(install_variables); i++) {
		auto_free char *value = mem_printf("%s%s", prefix, install_variables[i].below);
		shares_set_variable(shares, install_variables[i].name, value);
	}
	return 0;
}

/* The shortest names are the best known: node and npm rather than corepack. */
static int compare_lengths(const void *first, const void *second)
{
	const char *one = *(const char *const *)first;
	const char *other = *(const char *const *)second;
	return strlen(one) != strlen(other) ? (int)strlen(one) - (int)strlen(other)
					    : strcmp(one, other);
}

static json_t *list_unseen_programs(const char *directory)
{
	json_t *names = json_array();
	auto_free char *real = realpath(directory, NULL);
	if (real == NULL || (path_is_system(real) && path_below(real, "/usr/local") == NULL))
		return names;
	auto_glob glob_t found = layout_match(real, "*");
	if (found.gl_pathc > 0)
		qsort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, compare_lengths);
	for (size_t i = 0; i < found.gl_pathc && json_array_size(names) < PROGRAMS_LISTED; i++) {
		auto_free char *file = realpath(found.gl_pathv[i], NULL);
		const char *name = strrchr(found.gl_pathv[i], '/') + 1;
		if (file != NULL && is_program(file) &&
		    !(path_is_system(real) && path_is_system(file)))
			json_array_append_new(names, json_from_text(name));
	}
	return names;
}

json_t *toolchains_list(const struct backend_settings *settings, const struct interior *interior,
			struct error *err)
{
	auto_shares struct shares shares = {0};
	auto_json json_t *verdicts = gather_all(settings->state_dir, interior, &shares, err);
	if (verdicts == NULL)
		return NULL;
	json_t *items = json_array();
	const char *directory;
	json_t *reason;
	json_object_foreach (verdicts, directory, reason) {
		auto_json json_t *programs = list_unseen_programs(directory);
		if (json_array_size(programs) > 0)
			json_array_append_new(items,
					      json_pack("{s:o, s:O, s:b, s:O}", "directory",
							json_from_text(directory), "programs",
							programs, "shared_by_auto",
							json_is_null(reason), "reason", reason));
	}
	return items;
}
