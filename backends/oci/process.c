#include "backends/oci/process.h"

#include "backends/bubblewrap/arguments.h"
#include "backends/bubblewrap/capabilities.h"
#include "backends/bubblewrap/in_image.h"
#include "base/log.h"

/* gVisor lets the workload open the guest's files through /proc, so there the spool takes nothing.
 * It is in memory because a checkpoint cannot hold a deleted file of the host. */
static json_t *gvisor_arguments(const struct box *box)
{
	return json_pack("[s, s, s, s, s, s, s, s]", "--serial-fd", "0", "--spool-directory",
			 "/dev/shm", "--spool-bytes", "0", "--pids",
			 LOG_NUMBER(emulated_pids(box)));
}

static json_t *native_arguments(const struct box *box)
{
	return json_pack(
		"[s, s, s, s, s, s, s, s, s, s]", "--listen-fd", LOG_NUMBER(HOLDER_LISTEN_FD),
		"--spool-fd", LOG_NUMBER(HOLDER_PASSED_FD + PASSED_SPOOL), "--spool-bytes",
		LOG_NUMBER(box->settings->spool_bytes), "--pids", LOG_NUMBER(guest_pids(box)),
		"--oom-fd", LOG_NUMBER(HOLDER_PASSED_FD + PASSED_OOM_COUNTER));
}

static json_t *arguments_of(const struct box *box, const struct runtime *runtime)
{
	json_t *arguments = json_pack("[s, s, s]", GUEST_INSIDE, "--filter", FILTER_INSIDE);
	auto_json json_t *rest =
		runtime->kind == RUNTIME_GVISOR ? gvisor_arguments(box) : native_arguments(box);
	json_array_extend(arguments, rest);
	return arguments;
}

static json_t *environment_of(const struct shares *shares)
{
	auto_json json_t *variables = json_pack(
		"{s:s, s:s, s:s, s:s, s:s}", "PATH", image_interior.search_path, "HOME",
		image_interior.home, "LANG", "C.UTF-8", "USER", "root", "LOGNAME", "root");
	json_object_update(variables, shares->environment);
	json_t *list = json_array();
	const char *name;
	const json_t *value;
	json_object_foreach (variables, name, value)
		json_array_append_new(list, json_sprintf("%s=%s", name, json_string_value(value)));
	return list;
}

json_t *bundle_process(const struct box *box, const struct runtime *runtime,
		       const struct shares *shares)
{
	auto_json json_t *kept = json_array();
	for (const struct capability *each = kept_capabilities; each->name != NULL; each++)
		json_array_append_new(kept, json_string(each->name));
	/* For the method "holdings". No program inherits it, as it is outside the bounding set. */
	auto_json json_t *permitted = json_copy(kept);
	if (runtime->kind == RUNTIME_GVISOR)
		json_array_append_new(permitted, json_string("CAP_SYS_PTRACE"));
	return json_pack("{s:o, s:o, s:s, s:{s:i, s:i}, s:b, s:{s:O, s:O, s:O}}", "args",
			 arguments_of(box, runtime), "env", environment_of(shares), "cwd",
			 "/workspace", "user", "uid", 0, "gid", 0, "noNewPrivileges", true,
			 "capabilities", "bounding", kept, "permitted", permitted, "effective",
			 kept);
}
