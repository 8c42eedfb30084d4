#include "backends/bubblewrap/arguments.h"

#include "backends/bubblewrap/layout.h"
#include "backends/mounts/path.h"
#include "base/log.h"

#include <glob.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define GUEST_INSIDE "/run/sandbar-guest"

static const char search_path[] =
	USER_HOME "/.local/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

const struct interior bubblewrap_interior = {
	.home = USER_HOME,
	.search_path = search_path,
	.reserved =
		(const char *const[]){"/proc", "/dev", GUEST_INSIDE, "/etc/passwd", "/etc/group",
				      "/etc/hosts", "/etc/hostname", "/etc/ssh/ssh_config", NULL},
};

const struct storage box_storage[] = {
	{BOX_WORKSPACE, "/workspace"}, {BOX_HOME, USER_HOME}, {BOX_TMP, "/tmp"}, {NULL, NULL}};

/* What programs in /usr need of /etc, and holds no secret. Each match costs a mount. */
static const char *const shared_configuration[] = {
	"/etc/alternatives",
	"/etc/ssl/certs",
	"/etc/pki/tls/certs",
	"/etc/pki/ca-trust/extracted",
	"/etc/ca-certificates/extracted",
	"/etc/fonts",
	"/etc/java-*-openjdk",
	"/etc/maven/m2.conf",
};

const char *const copied_configuration[COPIES] = {"/etc/ld.so.cache", "/etc/ssl/openssl.cnf",
						  "/etc/protocols", "/etc/services"};

static void add_all(struct arguments *arguments, const char *const *items)
{
	for (; *items != NULL; items++) {
		arguments->items =
			mem_resize(arguments->items, (arguments->count + 2) * sizeof(char *));
		arguments->items[arguments->count++] = mem_strdup(*items);
		arguments->items[arguments->count] = NULL;
	}
}

#define add(arguments, ...) add_all(arguments, (const char *const[]){__VA_ARGS__, NULL})

static void add_confinement(struct arguments *arguments, const char *hostname)
{
	add(arguments, "--unshare-all", "--unshare-user", "--as-pid-1", "--new-session");
	add(arguments, "--uid", USER_ID, "--gid", USER_ID, "--cap-drop", "ALL");
	add(arguments, "--hostname", hostname);
	add(arguments, "--seccomp", LOG_NUMBER(FD_SECCOMP), "--info-fd", LOG_NUMBER(FD_INFO));
}

static void add_environment(struct arguments *arguments)
{
	add(arguments, "--setenv", "PATH", search_path, "--setenv", "LANG", "C.UTF-8");
	add(arguments, "--setenv", "HOME", USER_HOME);
	add(arguments, "--setenv", "USER", USER_NAME, "--setenv", "LOGNAME", USER_NAME);
	add(arguments, "--chdir", "/workspace");
}

/* Covers `path` with an empty directory. Bubblewrap may be unable to walk past a private ancestor,
 * so the first of those is covered instead. */
static void hide(struct arguments *arguments, const char *path)
{
	auto_free char *covered = mem_strdup(path);
	for (char *slash = covered; (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
		struct stat status;
		*slash = '\0';
		if (stat(covered, &status) == 0 && (status.st_mode & S_IXOTH) == 0)
			break;
	}
	add(arguments, "--tmpfs", covered, "--remount-ro", covered);
}

/* Where its directories are symlinks, as with a merged /usr, the sandbox gets the same symlinks. */
static void add_system(struct arguments *arguments, const char *state_dir)
{
	auto_free char *resolved = realpath(state_dir, NULL);
	const char *state = resolved != NULL ? resolved : state_dir;
	for (size_t i = 0; system_directories[i] != NULL; i++) {
		const char *path = system_directories[i];
		char target[PATH_MAX] = {0};
		if (readlink(path, target, sizeof target - 1) > 0)
			add(arguments, "--symlink", target, path);
		else if (access(path, F_OK) == 0)
			add(arguments, "--ro-bind", path, path);
		if (path_below(state, path) != NULL)
			hide(arguments, state);
	}
	add(arguments, "--proc", "/proc", "--dev", "/dev");
}

static void add_file(struct arguments *arguments, enum launch_fd fd, const char *path)
{
	add(arguments, "--perms", "0644", "--file", LOG_NUMBER(fd), path);
}

static void add_etc(struct arguments *arguments, const int *fds)
{
	add(arguments, "--dir", "/etc", "--dir", "/etc/ssl");
	for (size_t i = 0; i < COUNT(shared_configuration); i++) {
		glob_t found = {0};
		glob(shared_configuration[i], 0, NULL, &found);
		for (size_t j = 0; j < found.gl_pathc; j++)
			add(arguments, "--ro-bind-try", found.gl_pathv[j], found.gl_pathv[j]);
		globfree(&found);
	}
	add(arguments, "--symlink", "../usr/lib/os-release", "/etc/os-release");
	add(arguments, "--symlink", "../proc/self/mounts", "/etc/mtab");
	/* The guest writes it, with the ProxyCommand that reaches allowed hosts. */
	add(arguments, "--symlink", "/dev/shm/.sandbar/ssh_config", "/etc/ssh/ssh_config");
	for (int i = 0; i < COPIES; i++)
		if (fds[FD_COPIES + i] >= 0)
			add_file(arguments, FD_COPIES + i, copied_configuration[i]);
	add_file(arguments, FD_PASSWD, "/etc/passwd");
	add_file(arguments, FD_GROUP, "/etc/group");
	add_file(arguments, FD_HOSTS, "/etc/hosts");
}

static void add_storage(struct arguments *arguments, const char *directory)
{
	for (const struct storage *storage = box_storage; storage->name != NULL; storage++) {
		auto_free char *source = mem_printf("%s/%s", directory, storage->name);
		add(arguments, "--bind", source, storage->inside);
	}
	add(arguments, "--symlink", "../tmp", "/var/tmp");
}

static void add_share(struct arguments *arguments, const struct identity *identity,
		      const struct share *share, size_t index)
{
	auto_free char *fd = mem_printf("%zu", FD_SHARES + index);
	if (share->kind == SHARE_LINK) {
		add(arguments, "--symlink", share->text, share->target);
	} else if (share->kind == SHARE_TEXT) {
		add(arguments, "--ro-bind-data", fd, share->target);
	} else if (share->kind == SHARE_EMPTY) {
		add(arguments, "--tmpfs", share->target, "--remount-ro", share->target);
	} else if (identity->separate) {
		char name[SHARE_NAME_SIZE];
		identity_name_share(name, index);
		auto_free char *source = mem_printf("%s/%s", identity->reachable_directory, name);
		add(arguments, share->writable ? "--bind" : "--ro-bind", source, share->target);
	} else {
		add(arguments, share->writable ? "--bind-fd" : "--ro-bind-fd", fd, share->target);
	}
}

static void add_shares(struct arguments *arguments, const struct identity *identity,
		       const struct shares *shares)
{
	for (size_t i = 0; i < shares->count; i++)
		add_share(arguments, identity, &shares->items[i], i);
	const char *name;
	const json_t *value;
	json_object_foreach (shares->environment, name, value)
		add(arguments, "--setenv", name, json_string_value(value));
}

struct arguments arguments_build(const struct box *box, const struct identity *identity,
				 const int *fds, bool trial)
{
	struct arguments arguments = {0};
	add(&arguments, "bwrap");
	add_confinement(&arguments, box->hostname);
	add_environment(&arguments);
	add_system(&arguments, box->settings->state_dir);
	add_etc(&arguments, fds);
	add_storage(&arguments, identity->reachable_directory);
	add(&arguments, "--ro-bind", identity->reachable_guest_path, GUEST_INSIDE);
	add_shares(&arguments, identity, identity->shares);
	add_file(&arguments, FD_HOSTNAME, "/etc/hostname");
	add(&arguments, "--remount-ro", "/", GUEST_INSIDE);
	if (trial)
		add(&arguments, "--version");
	else
		add(&arguments, "--listen-fd", LOG_NUMBER(FD_LISTENER), "--spool-fd",
		    LOG_NUMBER(FD_SPOOL), "--spool-bytes", LOG_NUMBER(box->settings->spool_bytes));
	return arguments;
}

void arguments_free(struct arguments *arguments)
{
	for (size_t i = 0; i < arguments->count; i++)
		free(arguments->items[i]);
	free(arguments->items);
}
