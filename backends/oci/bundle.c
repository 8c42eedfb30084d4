#include "backends/oci/bundle.h"

#include "backends/box_files.h"
#include "backends/bubblewrap/arguments.h"
#include "backends/bubblewrap/in_image.h"
#include "backends/bubblewrap/seccomp.h"
#include "backends/mounts/path.h"
#include "backends/oci/process.h"
#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define KEPT_GUEST BOX_BUNDLE "/guest"
#define GUEST_BYTES_MAX (256 * MIB)

struct bundle {
	const struct box *box;
	const struct identity *identity;
	json_t *mounts;
};

/* What the host's kernel shows of the machine. */
static const char *const masked[] = {"/proc/acpi",        "/proc/asound",    "/proc/kcore",
				     "/proc/keys",        "/proc/scsi",      "/proc/latency_stats",
				     "/proc/sched_debug", "/proc/timer_list"};
static const char *const read_only[] = {"/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys",
					"/proc/sysrq-trigger"};

static json_t *list_of(const char *const *texts, size_t count)
{
	json_t *list = json_array();
	for (size_t i = 0; i < count; i++)
		json_array_append_new(list, json_string(texts[i]));
	return list;
}

/* `options` are separated by commas. */
static void add_mount(struct bundle *bundle, const char *type, const char *source,
		      const char *target, const char *options)
{
	json_t *list = json_array();
	auto_free char *copy = mem_strdup(options);
	for (char *rest = copy, *option; (option = strsep(&rest, ",")) != NULL;)
		json_array_append_new(list, json_string(option));
	json_array_append_new(bundle->mounts,
			      json_pack("{s:s, s:s, s:s, s:o}", "type", type, "source", source,
					"destination", target, "options", list));
}

static void bind_path(struct bundle *bundle, const char *source, const char *target, bool writable)
{
	add_mount(bundle, "bind", source, target,
		  writable ? "rbind,nosuid,nodev" : "rbind,nosuid,nodev,ro");
}

/* `name` is in the box's directory. */
static void bind_own(struct bundle *bundle, const char *name, const char *target, bool writable)
{
	auto_free char *source = mem_printf("%s/%s", bundle->identity->reachable_directory, name);
	bind_path(bundle, source, target, writable);
}

static int write_file(const struct bundle *bundle, const char *name, mode_t mode, const void *bytes,
		      size_t length, struct error *err)
{
	const struct id_range *ids = &bundle->identity->root->ids;
	auto_free char *path = box_path_of(bundle->box, name);
	unlink(path);
	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0 || fchown(fd, ids->uid, ids->gid) < 0 || fchmod(fd, mode) < 0 ||
	    fd_write_all(fd, bytes, length) < 0)
		return fail_errno(err, "cannot write %s", path);
	return 0;
}

static int add_file(struct bundle *bundle, const char *target, const void *bytes, size_t length,
		    bool writable, struct error *err)
{
	auto_free char *name = mem_printf(BOX_BUNDLE "/file-%zu", json_array_size(bundle->mounts));
	bind_own(bundle, name, target, writable);
	return write_file(bundle, name, 0644, bytes, length, err);
}

/* Opens a directory of the root, and makes what is missing of it. No symlink is followed. */
static int open_directory(const struct root *root, const char *path, mode_t mode)
{
	auto_free char *copy = mem_strdup(path + 1);
	auto_fd int fd = path_pin(root->fd, ".");
	for (char *rest = copy, *name; fd >= 0 && (name = strsep(&rest, "/")) != NULL;) {
		if (mkdirat(fd, name, mode) == 0 &&
		    (fchmodat(fd, name, mode, 0) < 0 ||
		     fchownat(fd, name, root->ids.uid, root->ids.gid, AT_SYMLINK_NOFOLLOW) < 0))
			return -1;
		auto_fd int parent = fd;
		fd = path_pin(parent, name);
	}
	return fd_take(&fd);
}

/* A configuration has no way to ask for one. */
static int add_link(const struct root *root, const struct share *share, struct error *err)
{
	auto_free char *directory = path_parent(share->target);
	const char *name = basename(share->target);
	auto_fd int parent = open_directory(root, directory, 0755);
	if (parent < 0 || symlinkat(share->text, parent, name) < 0 ||
	    fchownat(parent, name, root->ids.uid, root->ids.gid, AT_SYMLINK_NOFOLLOW) < 0)
		return fail_errno(err, "cannot create %s in the sandbox", share->target);
	return 0;
}

static int add_share(struct bundle *bundle, size_t index, struct error *err)
{
	const struct share *share = &bundle->identity->shares->items[index];
	if (share->kind == SHARE_LINK)
		return add_link(bundle->identity->root, share, err);
	if (share->kind == SHARE_TEXT)
		return add_file(bundle, share->target, share->text, strlen(share->text), false,
				err);
	if (share->kind == SHARE_EMPTY) {
		add_mount(bundle, "tmpfs", "tmpfs", share->target, "nosuid,nodev,ro");
		return 0;
	}
	char name[SHARE_NAME_SIZE];
	identity_name_share(name, index);
	bind_own(bundle, name, share->target, share->writable);
	return 0;
}

static void add_system(struct bundle *bundle)
{
	/* Its files count as memory, and no kill frees them. */
	int64_t memory_mb =
		json_get_int(json_object_get(bundle->box->definition, "limits"), "memory_mb", 0);
	auto_buf struct buf shm = {0};
	buf_append_text(&shm, "nosuid,nodev,mode=1777");
	if (memory_mb > 0)
		buf_printf(&shm, ",size=%lldm", (long long)memory_mb / 2);
	add_mount(bundle, "proc", "proc", "/proc", "nosuid,nodev,noexec");
	add_mount(bundle, "tmpfs", "tmpfs", "/dev", "nosuid,mode=755,size=1m");
	add_mount(bundle, "devpts", "devpts", "/dev/pts",
		  "nosuid,noexec,newinstance,ptmxmode=0666,mode=0620");
	add_mount(bundle, "tmpfs", "shm", "/dev/shm", buf_text(&shm));
	for (const struct storage *storage = image_storage; storage->name != NULL; storage++)
		bind_own(bundle, storage->name, storage->inside, true);
}

/* gVisor opens it again at a wake, and by then the server may have a newer one. */
static int add_guest(struct bundle *bundle, const struct runtime *runtime, struct error *err)
{
	if (runtime->kind != RUNTIME_GVISOR) {
		bind_path(bundle, bundle->identity->reachable_guest_path, GUEST_INSIDE, false);
		return 0;
	}
	const char *path = bundle->box->settings->guest_path;
	auto_buf struct buf program = {0};
	if (file_read_all(path, &program, GUEST_BYTES_MAX) < 0)
		return fail_errno(err, "cannot read %s", path);
	bind_own(bundle, KEPT_GUEST, GUEST_INSIDE, false);
	return write_file(bundle, KEPT_GUEST, 0755, program.data, program.length, err);
}

static int add_files(struct bundle *bundle, struct error *err)
{
	const struct identity *identity = bundle->identity;
	const struct buf *filter = sandbox_filter(
		FILTER_INSTALLS_PACKAGES | (identity->separate ? 0 : FILTER_ONE_OWNER) |
			(shares_any_writable(identity->shares) ? FILTER_WRITES_TO_HOST : 0),
		err);
	auto_free char *hostname = mem_printf("%s\n", bundle->box->hostname);
	auto_free char *hosts =
		mem_printf("127.0.0.1 localhost\n::1 localhost\n127.0.1.1 %s", hostname);
	if (filter == NULL ||
	    add_file(bundle, FILTER_INSIDE, filter->data, filter->length, false, err) < 0 ||
	    add_file(bundle, "/etc/hostname", hostname, strlen(hostname), true, err) < 0 ||
	    add_file(bundle, "/etc/hosts", hosts, strlen(hosts), true, err) < 0)
		return -1;
	auto_fd int home = open_directory(identity->root, image_interior.home, 0700);
	return home < 0 ? fail_errno(err, "cannot create %s", image_interior.home) : 0;
}

/* The runtime is in the box's user namespace and cgroups already. */
static json_t *describe_linux(const struct runtime *runtime, const struct id_range *ids)
{
	static const char *const kinds[] = {"pid", "mount", "network", "ipc", "uts"};
	json_t *namespaces = json_array();
	for (size_t i = 0; i < COUNT(kinds); i++)
		json_array_append_new(namespaces, json_pack("{s:s}", "type", kinds[i]));
	if (runtime->kind != RUNTIME_GVISOR)
		return json_pack("{s:o, s:o, s:o}", "namespaces", namespaces, "maskedPaths",
				 list_of(masked, COUNT(masked)), "readonlyPaths",
				 list_of(read_only, COUNT(read_only)));
	/* Its file server needs capabilities that are out of our bounding set, and has them in a
	 * namespace within ours. */
	json_array_append_new(namespaces, json_pack("{s:s}", "type", "user"));
	auto_json json_t *same_ids = json_pack("[{s:i, s:i, s:i}]", "containerID", 0, "hostID", 0,
					       "size", (int)ids->count);
	return json_pack("{s:o, s:O, s:O}", "namespaces", namespaces, "uidMappings", same_ids,
			 "gidMappings", same_ids);
}

static int make_directory(const struct box *box, const char *name, struct error *err)
{
	auto_free char *path = box_path_of(box, name);
	if ((mkdir(path, 0755) < 0 && errno != EEXIST) || chmod(path, 0755) < 0)
		return fail_errno(err, "cannot create %s", path);
	return 0;
}

int bundle_write(const struct box *box, const struct runtime *runtime,
		 const struct identity *identity, struct error *err)
{
	auto_json json_t *mounts = json_array();
	struct bundle bundle = {.box = box, .identity = identity, .mounts = mounts};
	add_system(&bundle);
	if (make_directory(box, BOX_BUNDLE, err) < 0 ||
	    make_directory(box, BOX_RUNTIME_STATE, err) < 0 ||
	    add_guest(&bundle, runtime, err) < 0 || add_files(&bundle, err) < 0)
		return -1;
	for (size_t i = 0; i < identity->shares->count; i++)
		if (add_share(&bundle, i, err) < 0)
			return -1;
	auto_json json_t *configuration =
		json_pack("{s:s, s:s, s:{s:s}, s:O, s:o, s:o}", "ociVersion", "1.0.2", "hostname",
			  box->hostname, "root", "path", identity->root->path, "mounts", mounts,
			  "process", bundle_process(box, runtime, identity->shares), "linux",
			  describe_linux(runtime, &identity->root->ids));
	if (configuration == NULL)
		return fail(err, E_INVALID,
			    "a runtime needs the state directory's path to be UTF-8");
	auto_buf struct buf text = {0};
	json_append(&text, configuration);
	return write_file(&bundle, BOX_BUNDLE "/config.json", 0644, text.data, text.length, err);
}

/* Opening the shares has removed their links. */
int bundle_renew(const struct identity *identity, struct error *err)
{
	for (size_t i = 0; i < identity->shares->count; i++) {
		const struct share *share = &identity->shares->items[i];
		if (share->kind == SHARE_LINK && add_link(identity->root, share, err) < 0)
			return -1;
	}
	return 0;
}
