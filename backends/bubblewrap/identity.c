#include "backends/bubblewrap/identity.h"

#include "backends/bubblewrap/capabilities.h"
#include "backends/bubblewrap/layout.h"
#include "backends/mounts/idmap.h"
#include "backends/mounts/uids.h"
#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int make_directory(const char *path, struct error *err)
{
	return mkdir(path, 0700) < 0 && errno != EEXIST ? fail_errno(err, "cannot create %s", path)
							: 0;
}

static int find_owner(const char *workspace, uid_t *uid, struct error *err)
{
	struct stat status;
	if (stat(workspace, &status) < 0)
		return fail_errno(err, "cannot find %s", workspace);
	*uid = status.st_uid;
	return 0;
}

static int hand_over(const char *directory, const char *workspace,
		     const struct backend_settings *settings, struct error *err)
{
	uid_t uid = 0;
	if (find_owner(workspace, &uid, err) < 0 ||
	    (uid == 0 && uids_claim_one(workspace, settings, &uid, err) < 0))
		return -1;
	auto_fd int box = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (box < 0 || fchmod(box, 0711) < 0 || fchownat(box, BOX_HOME, uid, uid, 0) < 0 ||
	    fchownat(box, BOX_TMP, uid, uid, 0) < 0 ||
	    (mknodat(box, BOX_GUEST, S_IFREG | 0600, 0) < 0 && errno != EEXIST))
		return fail_errno(err, "cannot give %s to uid %u", directory, uid);
	return 0;
}

int identity_create(const char *directory, const struct backend_settings *settings,
		    struct error *err)
{
	auto_free char *workspace = mem_printf("%s/" BOX_WORKSPACE, directory);
	auto_free char *home = mem_printf("%s/" BOX_HOME, directory);
	auto_free char *tmp = mem_printf("%s/" BOX_TMP, directory);
	if (make_directory(workspace, err) < 0 || make_directory(home, err) < 0 ||
	    make_directory(tmp, err) < 0)
		return -1;
	return geteuid() == 0 ? hand_over(directory, workspace, settings, err) : 0;
}

/* An owner that the sandbox chose among its own stays. */
static int make_owned(int box, const char *name, mode_t mode, const struct id_range *ids)
{
	struct stat status;
	if ((mkdirat(box, name, mode) < 0 && errno != EEXIST) || fchmodat(box, name, mode, 0) < 0 ||
	    fstatat(box, name, &status, 0) < 0)
		return -1;
	return status.st_uid - ids->uid < ids->count ? 0
						     : fchownat(box, name, ids->uid, ids->gid, 0);
}

int identity_create_with(const char *directory, const struct id_range *ids, struct error *err)
{
	auto_fd int box = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (box < 0 || make_owned(box, BOX_WORKSPACE, 0755, ids) < 0 ||
	    make_owned(box, BOX_TMP, S_ISVTX | ACCESSPERMS, ids) < 0 ||
	    (mknodat(box, BOX_GUEST, S_IFREG | 0600, 0) < 0 && errno != EEXIST))
		return fail_errno(err, "cannot give %s to uid %u", directory, ids->uid);
	return 0;
}

void identity_release(const char *directory)
{
	auto_free char *workspace = mem_printf("%s/" BOX_WORKSPACE, directory);
	uids_release(workspace);
}

int identity_load(struct identity *identity, const char *directory, const char *guest_path,
		  struct error *err)
{
	bool separate = geteuid() == 0;
	*identity = (struct identity){
		.separate = separate,
		.directory = directory,
		.guest_path = guest_path,
		.reachable_directory = separate ? UIDS_REACHABLE : directory,
		.reachable_guest_path = separate ? UIDS_REACHABLE "/" BOX_GUEST : guest_path,
	};
	auto_free char *workspace = mem_printf("%s/" BOX_WORKSPACE, directory);
	if (find_owner(workspace, &identity->uid, err) < 0)
		return -1;
	if (identity->uid == 0)
		return fail(err, E_CONFLICT,
			    "%s belongs to root, and no sandbox runs as root; restore its owner",
			    workspace);
	return 0;
}

void identity_name_share(char name[SHARE_NAME_SIZE], size_t index)
{
	char *digit = stpcpy(name, BOX_SHARES "/");
	for (size_t unit = 1000; unit > 0; unit /= 10)
		*digit++ = (char)('0' + index / unit % 10);
	*digit = '\0';
}

/* In the box's directory, and a mount namespace of our own. */
static int attach_shares(const struct shares *shares)
{
	if (shares == NULL || shares->count == 0)
		return 0;
	mkdir(BOX_SHARES, 0700);
	if (mount("tmpfs", BOX_SHARES, "tmpfs", 0, "mode=0711") < 0)
		return -1;
	for (size_t i = 0; i < shares->count; i++) {
		const struct share *share = &shares->items[i];
		if (share->fd < 0)
			continue;
		char name[SHARE_NAME_SIZE];
		identity_name_share(name, i);
		int made = share->kind == SHARE_FILE ? mknod(name, S_IFREG, 0) : mkdir(name, 0);
		if (made < 0 || idmap_attach(share->fd, name) < 0)
			return -1;
	}
	return 0;
}

/* The box's uid cannot walk through the state directory, nor perhaps to the guest. So both are
 * mounted where it can reach them, in a mount namespace that the host never sees. Bubblewrap
 * reads the whole table for each mount that it makes, so in this order none is there twice. */
static const char *make_reachable(const struct identity *identity)
{
	mkdir(UIDS_REACHABLE, 0700);
	if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
		return "create a mount namespace";
	if (mount(identity->directory, UIDS_REACHABLE, NULL, MS_BIND | MS_REC, NULL) < 0 ||
	    chdir(UIDS_REACHABLE) < 0 ||
	    mount(identity->guest_path, BOX_GUEST, NULL, MS_BIND, NULL) < 0 ||
	    attach_shares(identity->shares) < 0)
		return "mount the sandbox's directory";
	if (identity->without_sys)
		umount2("/sys", MNT_DETACH);
	return NULL;
}

static const char *leave_host_root(const struct identity *identity)
{
	const char *failed_step = make_reachable(identity);
	if (failed_step != NULL)
		return failed_step;
	if (identity->root != NULL && setns(identity->root->user_namespace, CLONE_NEWUSER) < 0)
		return "enter the sandbox's user namespace";
	uid_t uid = identity->root != NULL ? 0 : identity->uid;
	/* The library's versions would change the server's threads too, whose memory we share. */
	if (syscall(SYS_setgroups, 0, NULL) < 0 || syscall(SYS_setresgid, uid, uid, uid) < 0 ||
	    syscall(SYS_setresuid, uid, uid, uid) < 0)
		return "drop root";
	return NULL;
}

const char *identity_assume(void *context)
{
	const struct identity *identity = context;
	umask(022);
	if (cgroups_enter(&identity->cgroups) < 0)
		return "enter the sandbox's cgroups";
	if (identity->root != NULL && root_enter(identity->root) < 0)
		return "enter the sandbox's root";
	const char *failed_step = identity->separate ? leave_host_root(identity) : NULL;
	if (failed_step == NULL && identity->root != NULL && capabilities_bound() < 0)
		return "limit the sandbox's capabilities";
	return failed_step;
}
