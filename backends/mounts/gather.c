#include "backends/mounts/gather.h"

#include "backends/mounts/layouts.h"
#include "backends/mounts/path.h"
#include "base/fd.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SETTINGS_MAX (64 * KIB)

static int add_toolchain(struct gathering *gathering, const struct layout *layout, const char *root,
			 struct error *err);

static int add_loose_programs(struct gathering *gathering, const char *directory,
			      struct error *err);

bool is_program(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && (status.st_mode & 0111) != 0;
}

static bool is_present(const struct gathering *gathering, const char *path)
{
	return path_is_system(path) ||
	       shares_find(gathering->shares, gathering->shares->count, path) != NULL;
}

static int add_link(void *context, const char *link, const char *content, struct error *err)
{
	struct gathering *gathering = context;
	if (is_present(gathering, link) || path_below(link, "/etc/alternatives") != NULL)
		return 0;
	if (interior_check(gathering->interior, link, err) < 0)
		return -1;
	shares_add(gathering->shares, SHARE_LINK, link, content, -1);
	return 0;
}

static void add_text(struct gathering *gathering, const char *directory, const char *name,
		     const char *text)
{
	auto_free char *target = mem_printf("%s/%s", directory, name);
	if (!is_present(gathering, target))
		shares_add(gathering->shares, SHARE_TEXT, target, text, -1);
}

static void cover_secrets(struct shares *shares, size_t index)
{
	auto_glob glob_t found = layout_match(shares->items[index].target, layout_secrets);
	for (size_t i = 0; i < found.gl_pathc; i++)
		shares_cover(shares, index,
			     path_below(found.gl_pathv[i], shares->items[index].target));
}

/* With the links that lead to it. */
static int add_path(struct gathering *gathering, const char *path, struct error *err)
{
	auto_free char *real = path_resolve(path, add_link, gathering, err);
	if (real == NULL)
		return err->code == E_NOT_FOUND ? 0 : -1;
	if (is_present(gathering, real))
		return 0;
	if (path_below(gathering->home, real) != NULL)
		return fail(err, E_FORBIDDEN, "%s is a whole home directory", real);
	auto_fd int fd = path_pin(AT_FDCWD, real);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) < 0)
		return fail_errno(err, "cannot open %s", real);
	if (guard_check(gathering->guard, fd, real, err) < 0 ||
	    interior_check(gathering->interior, real, err) < 0)
		return -1;
	if (S_ISREG(status.st_mode)) {
		shares_add(gathering->shares, SHARE_FILE, real, real, fd_take(&fd));
	} else if (S_ISDIR(status.st_mode)) {
		shares_add(gathering->shares, SHARE_DIRECTORY, real, real, fd_take(&fd));
		cover_secrets(gathering->shares, gathering->shares->count - 1);
	}
	if (gathering->shares->count > SHARES_MAX)
		return fail(err, E_LIMIT_REACHED, "it would take a sandbox past %d mounts",
			    SHARES_MAX);
	return 0;
}

static int add_matches(struct gathering *gathering, const char *root, const char *pattern,
		       struct error *err)
{
	auto_glob glob_t found = layout_match(root, pattern);
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (add_path(gathering, found.gl_pathv[i], err) < 0)
			return -1;
	return 0;
}

/* A program that is a link brings the toolchain or package that it points into, or else the one
 * file. */
static int add_linked(struct gathering *gathering, const char *program, struct error *err)
{
	auto_free char *real = path_resolve(program, add_link, gathering, err);
	if (real == NULL || is_present(gathering, real))
		return real == NULL ? -1 : 0;
	auto_free char *directory = path_parent(real);
	auto_free char *root = NULL;
	const struct layout *layout = layout_find(directory, &root);
	if (layout != NULL && add_toolchain(gathering, layout, root, err) < 0)
		return -1;
	char *packages = strstr(real, "/node_modules/");
	if (packages != NULL)
		packages[strlen("/node_modules")] = '\0';
	return add_path(gathering, real, err);
}

static int follow_links(struct gathering *gathering, const char *directory, const char *pattern,
			struct error *err)
{
	auto_glob glob_t found = layout_match(directory, pattern);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char byte;
		if (readlink(found.gl_pathv[i], &byte, 1) > 0 && is_program(found.gl_pathv[i]) &&
		    add_linked(gathering, found.gl_pathv[i], err) < 0)
			return -1;
	}
	return 0;
}

/* Cargo's programs only pass a call on to a toolchain in rustup's directory. */
static int add_rustup(struct gathering *gathering, struct error *err)
{
	const char *chosen = getenv("RUSTUP_HOME");
	auto_free char *root = chosen != NULL && chosen[0] == '/'
				       ? path_normalize(chosen)
				       : mem_printf("%s/.rustup", gathering->home);
	static const struct layout rustup = {"rustup",
					     .parts = "{settings.toml,toolchains,update-hashes}",
					     .variable = "RUSTUP_HOME"};
	return access(root, F_OK) == 0 ? add_toolchain(gathering, &rustup, root, err) : 0;
}

/* Copies a file that chooses versions from the server's home to the sandbox's. With `section`, only
 * that table of it, since others may set secret variables. */
static void add_versions(struct gathering *gathering, const char *name, const char *section)
{
	auto_free char *path = mem_printf("%s/%s", gathering->home, name);
	auto_buf struct buf content = {0};
	if (file_read_all(path, &content, SETTINGS_MAX) < 0)
		return;
	const char *start =
		section == NULL ? buf_text(&content) : strstr(buf_text(&content), section);
	if (start == NULL)
		return;
	const char *end = section == NULL ? NULL : strstr(start, "\n[");
	auto_free char *text =
		end == NULL ? mem_strdup(start) : mem_printf("%.*s\n", (int)(end - start), start);
	add_text(gathering, gathering->interior->home, name, text);
}

/* What a toolchain needs that is no part of its root. */
static int add_companions(struct gathering *gathering, const char *name, const char *root,
			  struct error *err)
{
	if (strcmp(name, "asdf") == 0 || strcmp(name, "mise") == 0)
		add_versions(gathering, ".tool-versions", NULL);
	if (strcmp(name, "mise") == 0)
		add_versions(gathering, ".config/mise/config.toml", "[tools]");
	/* The real one lists commands and channels, tokens included. */
	if (strcmp(name, "conda") == 0)
		add_text(gathering, root, "conda-meta/history", "");
	return strcmp(name, "cargo") == 0 ? add_rustup(gathering, err) : 0;
}

/* ~/bin and ~/.local/bin hold more than what was installed with that prefix. */
static int add_prefix_programs(struct gathering *gathering, const char *prefix, struct error *err)
{
	auto_free char *directory = mem_printf("%s/bin", prefix);
	const char *below = path_below(prefix, gathering->home);
	bool is_personal = below != NULL && (below[0] == '\0' || strcmp(below, ".local") == 0);
	return is_personal ? add_loose_programs(gathering, directory, err)
			   : add_path(gathering, directory, err);
}

static int add_toolchain(struct gathering *gathering, const struct layout *layout, const char *root,
			 struct error *err)
{
	if (json_object_get(gathering->roots, root) != NULL)
		return 0;
	json_object_set_new_nocheck(gathering->roots, root, json_string(layout->name));
	auto_free char *real = path_resolve(root, add_link, gathering, err);
	if (real == NULL || add_matches(gathering, real, layout->parts, err) < 0 ||
	    add_matches(gathering, real, layout->installs, err) < 0 ||
	    (strcmp(layout->name, "prefix") == 0 &&
	     add_prefix_programs(gathering, real, err) < 0) ||
	    follow_links(gathering, real, "{bin,shims}/*", err) < 0 ||
	    add_companions(gathering, layout->name, real, err) < 0)
		return -1;
	if (layout->variable != NULL &&
	    json_object_get(gathering->shares->environment, layout->variable) == NULL)
		shares_set_variable(gathering->shares, layout->variable, root);
	return 0;
}

/* What `pip install --user` put beside its programs. Python finds it through a .pth file, so that
 * the sandbox's own user packages stay writable. */
static int add_user_packages(struct gathering *gathering, const char *prefix, struct error *err)
{
	auto_glob glob_t found = layout_match(prefix, "lib/python*/site-packages");
	for (size_t i = 0; i < found.gl_pathc; i++) {
		if (add_path(gathering, found.gl_pathv[i], err) < 0)
			return -1;
		auto_free char *name =
			mem_printf(".local/%s/host.pth", path_below(found.gl_pathv[i], prefix));
		add_text(gathering, gathering->interior->home, name, found.gl_pathv[i]);
	}
	return 0;
}

/* Such as ~/bin, which may be a Git clone or hold notes. If it has more than programs, they are
 * shared one by one. */
static int add_loose_programs(struct gathering *gathering, const char *directory, struct error *err)
{
	auto_glob glob_t found = layout_match(directory, "{*,.[!.]*,..?*}");
	bool only_programs = true;
	for (size_t i = 0; i < found.gl_pathc; i++)
		only_programs &= is_program(found.gl_pathv[i]);
	if (only_programs && add_path(gathering, directory, err) < 0)
		return -1;
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (strrchr(found.gl_pathv[i], '/')[1] != '.' && is_program(found.gl_pathv[i]) &&
		    add_linked(gathering, found.gl_pathv[i], err) < 0)
			return -1;
	auto_free char *prefix = path_parent(directory);
	const char *below = path_below(prefix, gathering->home);
	return below != NULL && strcmp(below, ".local") == 0
		       ? add_user_packages(gathering, prefix, err)
		       : 0;
}

static int add_programs(struct gathering *gathering, const char *directory, struct error *err)
{
	auto_free char *real = path_resolve(directory, add_link, gathering, err);
	struct stat status;
	if (real == NULL)
		return -1;
	if (path_is_system(real))
		return path_below(real, "/usr/local") != NULL
			       ? follow_links(gathering, real, "*", err)
			       : 0;
	if (stat(real, &status) == 0 && (status.st_mode & S_IWOTH) != 0)
		return fail(err, E_FORBIDDEN, "everyone may write in it");
	if (path_below(real, "/snap") != NULL || path_below(real, "/nix") != NULL)
		return fail(err, E_UNSUPPORTED, "its programs need all of their package store");
	auto_free char *root = NULL;
	const struct layout *layout = layout_find(directory, &root);
	if (layout == NULL)
		layout = layout_find(real, &root);
	if (layout != NULL && add_toolchain(gathering, layout, root, err) < 0)
		return -1;
	if (layout != NULL && is_present(gathering, real))
		return 0;
	if (fnmatch("*/@(bin|sbin|.bin)", directory, FNM_EXTMATCH) != 0)
		return fail(err, E_UNSUPPORTED,
			    "it is neither a known toolchain's nor a directory named bin");
	return add_loose_programs(gathering, real, err);
}

int gather_programs(struct gathering *gathering, const char *directory, struct error *err)
{
	struct shares *shares = gathering->shares;
	size_t count = shares->count;
	auto_json json_t *roots = json_copy(gathering->roots);
	auto_json json_t *environment = json_copy(shares->environment);
	if (add_programs(gathering, directory, err) == 0)
		return 0;
	shares_truncate(shares, count);
	json_decref(gathering->roots);
	gathering->roots = json_incref(roots);
	json_decref(shares->environment);
	shares->environment = json_incref(environment);
	return -1;
}
