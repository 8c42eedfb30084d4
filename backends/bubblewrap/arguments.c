#include "backends/bubblewrap/arguments.h"

#include "backends/bubblewrap/capabilities.h"
#include "backends/bubblewrap/in_image.h"
#include "backends/bubblewrap/layout.h"
#include "backends/mounts/path.h"
#include "base/log.h"

#include <glob.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char search_path[] = USER_HOME "/.local/bin:" SYSTEM_PATH;

const struct interior bubblewrap_interior = {
	.home = USER_HOME,
	.search_path = search_path,
	.reserved =
		(const char *const[]){"/proc", "/dev", GUEST_INSIDE, "/etc/passwd", "/etc/group",
				      "/etc/hosts", "/etc/hostname", "/etc/ssh/ssh_config", NULL},
};

const struct storage box_storage[] = {
	{BOX_WORKSPACE, "/workspace"}, {BOX_HOME, USER_HOME}, {BOX_TMP, "/tmp"}, {NULL, NULL}};
const struct storage image_storage[] = {
	{BOX_WORKSPACE, "/workspace"}, {BOX_TMP, "/tmp"}, {NULL, NULL}};

/* What programs in /usr need of /etc, and holds no secret. Each one costs a mount. */
static const char *const shared_configuration[] = {
	"/etc/alternatives",
	"/etc/ssl/certs",
	"/etc/pki/tls/certs",
	"/etc/pki/ca-trust/extracted",
	"/etc/ca-certificates/extracted",
	"/etc/fonts",
};

const char *const copied_configuration[COPIES] = {"/etc/ld.so.cache", "/etc/ssl/openssl.cnf",
						  "/etc/protocols", "/etc/services",
						  "/etc/maven/m2.conf"};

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
	add(arguments, "--unshare-ipc", "--unshare-pid", "--unshare-net", "--unshare-uts");
	add(arguments, "--unshare-cgroup-try", "--as-pid-1", "--new-session");
	add(arguments, "--hostname", hostname);
	add(arguments, "--seccomp", LOG_NUMBER(FD_SECCOMP), "--info-fd", LOG_NUMBER(FD_INFO));
}

static void add_environment(struct arguments *arguments, const struct interior *interior,
			    const char *user)
{
	add(arguments, "--setenv", "PATH", interior->search_path, "--setenv", "LANG", "C.UTF-8");
	add(arguments, "--setenv", "HOME", interior->home);
	add(arguments, "--setenv", "USER", user, "--setenv", "LOGNAME", user);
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

static void add_if_present(struct arguments *arguments, const char *path)
{
	if (access(path, F_OK) == 0)
		add(arguments, "--ro-bind-try", path, path);
}

/* By the runtimes that are installed, since listing /etc would take 2% of a boot. */
static void add_java_settings(struct arguments *arguments)
{
	glob_t runtimes = {0};
	glob("/usr/lib/jvm/java-*-openjdk*", 0, NULL, &runtimes);
	for (size_t i = 0; i < runtimes.gl_pathc; i++) {
		const char *name = strrchr(runtimes.gl_pathv[i], '/') + 1;
		int length = (int)(strstr(name, "-openjdk") - name);
		auto_free char *settings = mem_printf("/etc/%.*s-openjdk", length, name);
		add_if_present(arguments, settings);
	}
	globfree(&runtimes);
}

static void add_etc(struct arguments *arguments, const int *fds)
{
	add(arguments, "--dir", "/etc", "--dir", "/etc/ssl");
	for (size_t i = 0; i < COUNT(shared_configuration); i++)
		add_if_present(arguments, shared_configuration[i]);
	add_java_settings(arguments);
	add(arguments, "--symlink", "../usr/lib/os-release", "/etc/os-release");
	add(arguments, "--symlink", "../proc/self/mounts", "/etc/mtab");
	add(arguments, "--symlink", GUEST_SSH_CONFIG, "/etc/ssh/ssh_config");
	for (int i = 0; i < COPIES; i++)
		if (fds[FD_COPIES + i] >= 0)
			add_file(arguments, FD_COPIES + i, copied_configuration[i]);
	add_file(arguments, FD_PASSWD, "/etc/passwd");
	add_file(arguments, FD_GROUP, "/etc/group");
	add_file(arguments, FD_HOSTS, "/etc/hosts");
}

static void add_storage(struct arguments *arguments, const struct storage *storage,
			const char *directory)
{
	for (; storage->name != NULL; storage++) {
		auto_free char *source = mem_printf("%s/%s", directory, storage->name);
		add(arguments, "--bind", source, storage->inside);
	}
}

/* Bubblewrap does not start as root, and so drops every capability unasked. */
static void add_host_root(struct arguments *arguments, const struct box *box,
			  const struct identity *identity, const int *fds)
{
	add(arguments, "--unshare-user", "--uid", USER_ID, "--gid", USER_ID);
	add_environment(arguments, &bubblewrap_interior, USER_NAME);
	add(arguments, "--setenv", "SHELL", USER_SHELL);
	add_system(arguments, box->settings->state_dir);
	add_etc(arguments, fds);
	add_storage(arguments, box_storage, identity->reachable_directory);
	add(arguments, "--symlink", "../tmp", "/var/tmp");
}

/* Bubblewrap would make the way to it private, and an image has other users. */
static void add_way_to(struct arguments *arguments, const char *target)
{
	auto_free char *parent = path_parent(target);
	add(arguments, "--dir", parent);
}

/* Bubblewrap starts as root of the box's user namespace, and stays in it. Each path that it writes
 * to or mounts on must be among image_places. */
static void add_image_root(struct arguments *arguments, const struct identity *identity)
{
	add(arguments, "--cap-drop", "ALL");
	for (const struct capability *kept = kept_capabilities; kept->name != NULL; kept++)
		add(arguments, "--cap-add", kept->name);
	add_environment(arguments, &image_interior, "root");
	add(arguments, "--bind", identity->root->path, "/");
	add(arguments, "--proc", "/proc", "--dev", "/dev", "--chmod", "1777", "/dev/shm");
	add_file(arguments, FD_HOSTS, "/etc/hosts");
	add(arguments, "--perms", "0700", "--dir", image_interior.home);
	add_way_to(arguments, GUEST_INSIDE);
	add_storage(arguments, image_storage, identity->reachable_directory);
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
	for (size_t i = 0; i < shares->count; i++) {
		if (identity->root != NULL)
			add_way_to(arguments, shares->items[i].target);
		add_share(arguments, identity, &shares->items[i], i);
	}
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
	if (identity->root != NULL)
		add_image_root(&arguments, identity);
	else
		add_host_root(&arguments, box, identity, fds);
	add(&arguments, "--ro-bind", identity->reachable_guest_path, GUEST_INSIDE);
	add_shares(&arguments, identity, identity->shares);
	add_file(&arguments, FD_HOSTNAME, "/etc/hostname");
	if (identity->root == NULL)
		add(&arguments, "--remount-ro", "/");
	add(&arguments, GUEST_INSIDE);
	if (trial)
		add(&arguments, "--version");
	else
		add(&arguments, "--listen-fd", LOG_NUMBER(FD_LISTENER), "--spool-fd",
		    LOG_NUMBER(FD_SPOOL), "--spool-bytes", LOG_NUMBER(box->settings->spool_bytes),
		    "--pids", LOG_NUMBER(guest_pids(box)), "--oom-fd", LOG_NUMBER(FD_OOM_COUNTER));
	return arguments;
}

void arguments_free(struct arguments *arguments)
{
	for (size_t i = 0; i < arguments->count; i++)
		free(arguments->items[i]);
	free(arguments->items);
}
