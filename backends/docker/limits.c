#include "backends/docker/limits.h"

#include "backends/docker/api.h"
#include "backends/limits/limits.h"
#include "base/log.h"

#include <inttypes.h>
#include <string.h>

#define CPU_PERIOD_US 100000
#define DISK_REFUSAL                                                                               \
	"limits.disk_mb cannot be enforced; leave it out, or put the engine's storage on XFS "     \
	"with pquota"

static const json_t *limits_of(const struct box *box)
{
	return json_object_get(box->definition, "limits");
}

static bool is_rootless(const json_t *info)
{
	return json_array_has_text(json_object_get(info, "SecurityOptions"), "name=rootless");
}

/* Podman reports what the kernel has, even where it may not use it. */
static bool can_enforce(const json_t *info, const char *feature)
{
	bool has_cgroups = !json_text_is(info, "CgroupDriver", "none") &&
			   (!is_rootless(info) || json_text_is(info, "CgroupVersion", "2"));
	return has_cgroups && json_get_bool(info, feature);
}

static int check_cgroups(const json_t *limits, const json_t *info, struct error *err)
{
	static const struct {
		const char *limit, *feature, *controller;
	} needs[] = {{"memory_mb", "MemoryLimit", "memory"},
		     {"cpus", "CpuCfsQuota", "cpu"},
		     {"pids", "PidsLimit", "pids"}};
	for (size_t i = 0; i < COUNT(needs); i++)
		if (json_object_get(limits, needs[i].limit) != NULL &&
		    !can_enforce(info, needs[i].feature))
			return fail(err, E_INVALID,
				    "limits.%s cannot be enforced; leave it out, or give the "
				    "container engine the %s cgroup controller",
				    needs[i].limit, needs[i].controller);
	return 0;
}

static int check_storage(const json_t *info, const json_t *image, struct error *err)
{
	/* These either enforce a size or refuse it. Others may take it and do nothing. */
	static const char *const drivers[] = {"overlay2", "overlay", "btrfs", "zfs"};
	if (json_object_size(json_object_get(json_object_get(image, "Config"), "Volumes")) > 0)
		return fail(err, E_INVALID,
			    "limits.disk_mb cannot be enforced, since no limit covers the image's "
			    "VOLUME; leave it out, or use an image without one");
	const char *driver = json_get_text(info, "Driver", "");
	for (size_t i = 0; i < COUNT(drivers); i++)
		if (strcmp(driver, drivers[i]) == 0)
			return 0;
	return fail(err, E_INVALID, DISK_REFUSAL ": its storage driver is %.40s", driver);
}

static void set_number(json_t *object, const char *name, int64_t value)
{
	if (value > 0)
		json_object_set_new(object, name, json_integer(value));
}

json_t *docker_limits(const struct box *box, const json_t *image, struct error *err)
{
	const json_t *limits = limits_of(box);
	int64_t disk_mb = json_get_int(limits, "disk_mb", 0);
	auto_docker_reply struct docker_reply info = {0};
	if (docker_call(box, DOCKER("GET"), &info, err, "/info") < 0 ||
	    check_cgroups(limits, info.json, err) < 0 ||
	    (disk_mb > 0 && check_storage(info.json, image, err) < 0))
		return NULL;

	json_t *config = json_object();
	int64_t memory = json_get_int(limits, "memory_mb", 0) * (int64_t)MIB;
	set_number(config, "Memory", memory);
	set_number(config, "MemorySwap", memory); /* the two together */
	double cpus = json_number_value(json_object_get(limits, "cpus"));
	set_number(config, "CpuPeriod", cpus > 0 ? CPU_PERIOD_US : 0);
	set_number(config, "CpuQuota", (int64_t)(cpus * CPU_PERIOD_US));
	if (can_enforce(info.json, "PidsLimit"))
		set_number(config, "PidsLimit", json_get_int(limits, "pids", PIDS_DEFAULT));
	else
		log_warn("no_process_limit", "reason", "the engine lacks the pids controller");
	if (disk_mb > 0)
		json_object_set_new(
			config, "StorageOpt",
			json_pack("{s:o}", "size", json_sprintf("%" PRId64 "m", disk_mb)));
	return config;
}

int docker_limits_confirm(const struct box *box, const json_t *warnings, struct error *err)
{
	if (json_object_size(limits_of(box)) == 0)
		return 0;
	size_t i;
	const json_t *warning;
	json_array_foreach (warnings, i, warning) {
		const char *text = json_string_value(warning);
		/* Those about the network and the image's platform have no bearing on a limit. */
		if (text != NULL && strstr(text, "forwarding") == NULL &&
		    strstr(text, "platform") == NULL)
			return fail(err, E_INVALID,
				    "a limit cannot be enforced; leave it out, or mend what the "
				    "container engine warns of: %.300s",
				    text);
	}
	return 0;
}

void docker_limits_explain(const struct box *box, struct error *err)
{
	if (json_object_get(limits_of(box), "disk_mb") == NULL ||
	    (strcasestr(err->message, "quota") == NULL && strstr(err->message, "storage") == NULL))
		return;
	err->code = E_INVALID;
	error_wrap(err, DISK_REFUSAL);
}
