#include "backends/docker/create.h"

#include "backends/docker/container.h"
#include "backends/docker/door.h"
#include "backends/docker/image.h"
#include "backends/docker/limits.h"
#include "backends/docker/origin.h"
#include "backends/docker/snapshots.h"
#include "backends/wait.h"
#include "base/clock.h"
#include "base/link.h"
#include "base/tar/header.h"

#include <inttypes.h>
#include <string.h>

#define SHARED_MEMORY_BYTES (1024 * MIB)

static bool sets_variable(const json_t *environment, const char *entry)
{
	size_t i;
	const json_t *other;
	json_array_foreach (environment, i, other)
		if (json_is_string(other) &&
		    strncmp(json_string_value(other), entry, strcspn(entry, "=") + 1) == 0)
			return true;
	return false;
}

/* The engine adds these to the image's own. */
static json_t *missing_variables(const json_t *image)
{
	static const char *const defaults[] = {
		"HOME=/root", "LANG=C.UTF-8",
		"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"};
	const json_t *own = json_object_get(json_object_get(image, "Config"), "Env");
	json_t *missing = json_array();
	for (size_t i = 0; i < COUNT(defaults); i++)
		if (!sets_variable(own, defaults[i]))
			json_array_append_new(missing, json_string(defaults[i]));
	return missing;
}

/* The capabilities are those that installing packages takes. Without SYS_PTRACE, the workload
 * cannot reach the guest's descriptors. */
static json_t *confinement(void)
{
	return json_pack("{s:s, s:s, s:[s], s:[s, s, s, s, s, s, s, s], s:[s], s:b, s:I, s:{s:s}}",
			 "NetworkMode", "none", "IpcMode", "private", "CapDrop", "ALL", "CapAdd",
			 "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "SETGID", "SETUID",
			 "NET_BIND_SERVICE", "SecurityOpt", "no-new-privileges", "Init", false,
			 "ShmSize", (json_int_t)SHARED_MEMORY_BYTES, "LogConfig", "Type",
			 "json-file");
}

static json_t *describe(const struct box *box, struct error *err)
{
	auto_json json_t *binds = docker_door_binds(box, err);
	auto_json json_t *image =
		binds != NULL ? (origin_is_used(box) ? origin_image : docker_image_obtain)(box, err)
			      : NULL;
	json_t *host = image != NULL ? docker_limits(box, image, err) : NULL;
	if (host == NULL)
		return NULL;
	json_object_update_new(host, confinement());
	json_object_set(host, "Binds", binds);
	json_t *arguments = json_pack("[s, s, s, s, s, o]", "--listen-path",
				      DOCKER_DOOR_INSIDE "/" DOCKER_DOOR_SOCKET,
				      "--spool-directory", DOCKER_DOOR_INSIDE, "--spool-bytes",
				      json_sprintf("%" PRIu64, box->settings->spool_bytes));
	return json_pack("{s:O, s:s, s:s, s:s, s:[s], s:o, s:o, s:{s:[s]}, s:s, s:{s:s}, s:o}",
			 "Image", json_object_get(image, "Id"), "Hostname", box->hostname, "User",
			 "0:0", "WorkingDir", "/workspace", "Entrypoint", DOCKER_GUEST_INSIDE,
			 "Cmd", arguments, "Env", missing_variables(image), "Healthcheck", "Test",
			 "NONE", "StopSignal", "SIGKILL", "Labels", DOCKER_LABEL, box->directory,
			 "HostConfig", host);
}

/* The name is taken while the engine still works on what an earlier server asked of it. */
static bool is_name_taken(const struct docker_reply *reply, const struct error *err)
{
	return reply->status == 409 || strstr(err->message, "already in use") != NULL;
}

static int request_container(const struct box *box, const json_t *description,
			     struct docker_reply *reply, struct error *err)
{
	int64_t deadline = clock_steady_ms() + WAIT_SHORT_MS;
	bool is_first = docker_stage(box) == DOCKER_UNASKED;
	for (;;) {
		if (docker_set_stage(box, DOCKER_ASKED, err) < 0)
			return -1;
		if (docker_call(box, DOCKER("POST", .json = description), reply, err,
				"/containers/create?name=" DOCKER_NAME, box->name) == 0)
			return 0;
		if (!is_name_taken(reply, err) || clock_steady_ms() > deadline)
			break;
		if (wait_pause(10 * DOCKER_POLL_MS, err) < 0 || docker_remove(box, err) < 0)
			return -1;
	}
	if (reply->status == 0)
		return -1;
	if (reply->status == 400)
		err->code = E_INVALID;
	docker_limits_explain(box, err);
	if (is_first)
		docker_set_stage(box, DOCKER_UNASKED, err);
	return -1;
}

static void add_entry(struct buf *archive, char type, const char *name, mode_t mode,
		      const char *content)
{
	size_t size = strlen(content);
	tar_append_header(archive, &(struct tar_header){.type = type,
							.name = (char *)name,
							.mode = mode,
							.size = size,
							.modified = {clock_wall_ms() / 1000}});
	buf_append(archive, content, size);
	tar_append_zeroes(archive, tar_padding(size));
}

/* Adds what every sandbox has and an image may lack. The engine resolves the paths. */
static int furnish(const struct box *box, struct error *err)
{
	auto_buf struct buf archive = {0};
	add_entry(&archive, TAR_DIRECTORY, "tmp/", 01777, "");
	add_entry(&archive, TAR_DIRECTORY, "root/", 0700, "");
	add_entry(&archive, TAR_FILE, "etc/ssh/ssh_config.d/sandbar.conf", 0644,
		  "Include " LINK_PRESETS "/ssh_config\n");
	tar_append_zeroes(&archive, 2 * TAR_BLOCK);
	auto_docker_reply struct docker_reply reply = {0};
	return docker_call(box, DOCKER("PUT", .archive = &archive), &reply, err,
			   DOCKER_PATH "/archive?path=/", box->name);
}

static int make_container(const struct box *box, struct error *err)
{
	auto_json json_t *description = describe(box, err);
	bool restores = origin_is_used(box);
	if (description == NULL || (restores && origin_describe(box, description, err) < 0))
		return -1;
	box_report(box, "creating the container");
	auto_docker_reply struct docker_reply reply = {0};
	if (request_container(box, description, &reply, err) < 0 ||
	    docker_limits_confirm(box, json_object_get(reply.json, "Warnings"), err) < 0 ||
	    (restores ? origin_fill_volumes : furnish)(box, err) < 0)
		return -1;
	return docker_set_stage(box, DOCKER_MADE, err);
}

int docker_create(const struct box *box, struct error *err)
{
	if (docker_settle(box, err) < 0 || docker_door_open(box, err) < 0)
		return -1;
	/* A new container in place of a lost one would hide the loss. */
	auto_docker_reply struct docker_reply reply = {0};
	return docker_stage(box) == DOCKER_MADE ? docker_find(box, &reply, err)
						: make_container(box, err);
}
