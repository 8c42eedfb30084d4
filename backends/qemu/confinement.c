#include "backends/qemu/confinement.h"

#include "backends/box_files.h"
#include "backends/child.h"
#include "backends/mounts/uids.h"
#include "backends/qemu/layout.h"
#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWN_KVM VM_DEVICES "/kvm"

static bool ensure(int directory, const char *name, mode_t mode)
{
	int made =
		S_ISDIR(mode) ? mkdirat(directory, name, mode) : mknodat(directory, name, mode, 0);
	return made == 0 || errno == EEXIST;
}

static int take_uid(const struct box *box, uid_t *uid, struct error *err)
{
	auto_free char *token = box_path_of(box, VM_OWNER);
	auto_fd int directory = open(box->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct stat status;
	if (directory < 0 || !ensure(directory, VM_OWNER, S_IFREG) ||
	    !ensure(directory, VM_GUEST, S_IFREG) || !ensure(directory, VM_DEVICES, S_IFDIR) ||
	    stat(token, &status) < 0)
		return fail_errno(err, "cannot prepare %s", box->directory);
	*uid = status.st_uid;
	if (*uid == 0 && uids_claim_one(token, box->settings, uid, err) < 0)
		return -1;
	if (fchmod(directory, 0711) < 0)
		return fail_errno(err, "cannot open %s to uid %u", box->directory, *uid);
	return 0;
}

int confinement_open(const struct box *box, const struct machine *machine,
		     struct confinement *confinement, struct error *err)
{
	bool is_root = geteuid() == 0;
	*confinement = (struct confinement){
		.box = box,
		.uid = geteuid(),
		.directory = is_root ? UIDS_REACHABLE : box->directory,
		.guest_path = is_root ? UIDS_REACHABLE "/" VM_GUEST : box->settings->guest_path,
	};
	if (is_root && take_uid(box, &confinement->uid, err) < 0)
		return -1;
	return machine->shares_a_cpu ? cgroups_open(box, LIMIT_CPUS, &confinement->cgroups, err)
				     : 0;
}

/* The box's uid is in no group that may open the host's node. */
static bool provide_kvm(const struct confinement *confinement)
{
	return mount("tmpfs", VM_DEVICES, "tmpfs", 0, "mode=0700") == 0 &&
	       mknod(OWN_KVM, S_IFCHR | 0600, confinement->kvm) == 0 &&
	       chown(OWN_KVM, confinement->uid, confinement->uid) == 0 &&
	       mount(OWN_KVM, KVM_DEVICE, NULL, MS_BIND, NULL) == 0;
}

const char *confinement_enter(void *context)
{
	const struct confinement *confinement = context;
	const struct box *box = confinement->box;
	if (cgroups_enter(&confinement->cgroups) < 0)
		return "enter the sandbox's cgroups";
	if (geteuid() != 0)
		return NULL;
	if (unshare(CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC) < 0 ||
	    mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
		return "create namespaces";
	mkdir(UIDS_REACHABLE, 0700);
	if (chdir(box->directory) < 0 ||
	    mount(box->settings->guest_path, VM_GUEST, NULL, MS_BIND, NULL) < 0 ||
	    mount(".", UIDS_REACHABLE, NULL, MS_BIND | MS_REC, NULL) < 0)
		return "mount the sandbox's directory";
	if (confinement->kvm != 0 && !provide_kvm(confinement))
		return "provide " KVM_DEVICE;
	return drop_root(confinement->uid);
}

void confinement_close(struct confinement *confinement)
{
	cgroups_close(&confinement->cgroups);
}

void confinement_release(const struct box *box)
{
	auto_free char *token = box_path_of(box, VM_OWNER);
	uids_release(token);
}
