#include "backends/bubblewrap/diagnosis.h"

#include "backends/box_files.h"
#include "base/fd.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char container_fix[] =
	"This is a container, which must allow namespaces and mounts: start it with --privileged, "
	"or see docs/sandbox.md for less";

/* Files that give away what stands in the way, the surest first. */
static const struct {
	const char *path;
	const char *content; /* NULL for any */
	const char *fix;
} obstacles[] = {
	{"/proc/sys/user/max_user_namespaces", "0\n",
	 "User namespaces are turned off: run `sudo sysctl user.max_user_namespaces=16384`"},
	{"/proc/sys/kernel/unprivileged_userns_clone", "0\n",
	 "User namespaces are turned off: run `sudo sysctl kernel.unprivileged_userns_clone=1`"},
	{"/.dockerenv", NULL, container_fix},
	{"/run/.containerenv", NULL, container_fix},
	{"/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n",
	 "AppArmor restricts user namespaces: give bwrap the profile in docs/sandbox.md, or run "
	 "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`"},
};

static const char *permission_fix(void)
{
	for (size_t i = 0; i < COUNT(obstacles); i++) {
		const char *sign = obstacles[i].content;
		auto_buf struct buf content = {0};
		if (file_read_all(obstacles[i].path, &content, 4 * KIB) == 0 &&
		    (sign == NULL || strcmp(buf_text(&content), sign) == 0))
			return obstacles[i].fix;
	}
	return "The server must be allowed to create user namespaces and to mount in them, which "
	       "containers often forbid: see docs/sandbox.md";
}

static const char *boot_fix(const char *complaint)
{
	if (strstr(complaint, "Unknown option") != NULL && strstr(complaint, "bind-fd") != NULL)
		return "This bubblewrap is too old for mounts and tools: install its updates, or "
		       "release 0.10 or later";
	if (strstr(complaint, "Unknown option") != NULL)
		return "This bubblewrap is too old: install release 0.5 or later";
	if (strstr(complaint, "namespace") != NULL || strstr(complaint, "ermission") != NULL ||
	    strstr(complaint, "not permitted") != NULL)
		return permission_fix();
	return "See docs/sandbox.md for what a sandbox needs";
}

int diagnose_guest(const char *path, bool by_everyone, struct error *err)
{
	struct stat status;
	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
		return fail(
			err, E_UNAVAILABLE,
			"sandbar-guest is missing from %s: run `make install`, or scripts/start",
			path);
	if (access(path, X_OK) < 0 || (by_everyone && (status.st_mode & S_IXOTH) == 0))
		return fail(err, E_UNAVAILABLE,
			    "a sandbox may not execute %s: give it mode 755, on a file system "
			    "without noexec",
			    path);
	return 0;
}

int diagnose_spawn(struct error *err)
{
	if (err->code == E_NOT_FOUND)
		return fail(err, E_UNAVAILABLE,
			    "bubblewrap is not installed (no bwrap in the server's PATH): run "
			    "`sudo apt-get install bubblewrap`");
	if (err->code == E_FORBIDDEN)
		return fail(err, E_UNAVAILABLE, "%s. %s", err->message, permission_fix());
	return -1;
}

int diagnose_boot(const struct box *box, struct error *err)
{
	auto_buf struct buf tail = {0};
	box_log_tail(box, &tail);
	const char *complaint = tail.length > 0 ? buf_text(&tail) : "it ended without a message";
	return fail(err, E_UNAVAILABLE, "cannot start a sandbox: %s. %s", complaint,
		    boot_fix(complaint));
}
