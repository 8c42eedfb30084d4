#include "backends/docker/door.h"

#include "backends/box_files.h"
#include "backends/tree.h"
#include "base/fd.h"
#include "base/unix_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BOX_DOOR "door"
#define BOX_GUEST_COPY "guest"
#define BOX_DRAFT "draft"
#define GUEST_BYTES_MAX (256 * MIB)

json_t *docker_door_binds(const struct box *box, struct error *err)
{
	/* The engine's own files of /etc would be writable, beyond any disk limit. Z labels a
	 * source for this container alone, under SELinux. */
	static const char *const binds[] = {BOX_GUEST_COPY ":" DOCKER_GUEST_INSIDE ":ro,Z",
					    BOX_DOOR ":" DOCKER_DOOR_INSIDE ":rw,Z",
					    "hosts:/etc/hosts:ro,Z", "hostname:/etc/hostname:ro,Z",
					    "resolv.conf:/etc/resolv.conf:ro,Z"};
	auto_json json_t *list = json_array();
	for (size_t i = 0; i < COUNT(binds); i++) {
		if (strchr(box->directory, ':') != NULL ||
		    json_array_append_new(list, json_sprintf("%s/%s", box->directory, binds[i])) <
			    0) {
			fail(err, E_UNAVAILABLE,
			     "a container engine cannot mount from a path that has a colon or is "
			     "not "
			     "UTF-8; give the server another state directory");
			return NULL;
		}
	}
	return json_incref(list);
}

static int replace_file(const struct box *box, const char *name, mode_t mode, const void *data,
			size_t length, struct error *err)
{
	auto_free char *draft = box_path_of(box, BOX_DRAFT);
	auto_free char *path = box_path_of(box, name);
	unlink(draft);
	auto_fd int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (fd < 0 || fchmod(fd, mode) < 0 || fd_write_all(fd, data, length) < 0 ||
	    rename(draft, path) < 0)
		return fail_errno(err, "cannot write %s", path);
	return 0;
}

static int replace_text(const struct box *box, const char *name, const char *text,
			struct error *err)
{
	return replace_file(box, name, 0644, text, strlen(text), err);
}

/* A container's mounts are fixed for its life, while the installed guest may move. */
static int copy_guest(const struct box *box, struct error *err)
{
	auto_buf struct buf guest = {0};
	if (file_read_all(box->settings->guest_path, &guest, GUEST_BYTES_MAX) < 0)
		return fail(err, E_UNAVAILABLE, "cannot read %s (%s); run `make install`",
			    box->settings->guest_path, strerror(errno));
	return replace_file(box, BOX_GUEST_COPY, 0555, guest.data, guest.length, err);
}

/* The container's root may be any user here. The box's directory keeps the others out. */
static int make_door(const char *door, struct error *err)
{
	if (directory_create(door, 0700) < 0 || chmod(door, 0777) < 0)
		return fail_errno(err, "cannot create %s", door);
	return 0;
}

int docker_door_open(const struct box *box, struct error *err)
{
	auto_free char *hosts =
		mem_printf("127.0.0.1 localhost %s\n::1 localhost\n", box->hostname);
	auto_free char *hostname = mem_printf("%s\n", box->hostname);
	auto_free char *door = box_path_of(box, BOX_DOOR);
	if (copy_guest(box, err) < 0 || replace_text(box, "hosts", hosts, err) < 0 ||
	    replace_text(box, "hostname", hostname, err) < 0 ||
	    replace_text(box, "resolv.conf", "", err) < 0)
		return -1;
	return make_door(door, err);
}

int docker_door_close(const struct box *box, struct error *err)
{
	auto_free char *socket = box_path_of(box, BOX_DOOR "/" DOCKER_DOOR_SOCKET);
	auto_fd int fd = unix_connect(socket, err);
	if (fd < 0)
		return 0;
	/* In this order, so that wherever a crash falls, no guest has both a link and a door. */
	auto_free char *door = box_path_of(box, BOX_DOOR);
	auto_free char *draft = box_path_of(box, BOX_DRAFT);
	auto_free char *link = box_path_of(box, BOX_LINK);
	if (rename(socket, draft) < 0)
		return fail_errno(err, "cannot move %s", socket);
	if (tree_remove(door, err) < 0)
		return -1;
	if (rename(draft, link) < 0)
		return fail_errno(err, "cannot create %s", link);
	/* The container does not see this one. `docker cp` wants every source to be there. */
	return make_door(door, err) < 0 ? -1 : 1;
}
