#include "backends/qemu/machine.h"

#include "backends/images/image.h"
#include "backends/limits/limits.h"
#include "backends/options.h"

#include <string.h>
#include <sys/param.h>

#define MEMORY_MB_DEFAULT 1024
#define MEMORY_MB_MIN 128
#define VCPUS_MAX 255
#define DISK_MB_DEFAULT 16384
/* The first boot grows the file system, which takes about 10 s for this much when emulated. */
#define DISK_MB_MAX 1048576
#define BOOT_TIMEOUT_S_DEFAULT 50
#define BOOT_TIMEOUT_S_MAX 3600

static double cpus_of(const json_t *limits)
{
	const json_t *cpus = json_object_get(limits, "cpus");
	return json_is_number(cpus) ? json_number_value(cpus) : 1;
}

static int check_options(const json_t *definition, struct error *err)
{
	static const struct backend_option known[] = {{"kernel", JSON_STRING, false},
						      {"accelerator", JSON_STRING, false},
						      {"boot_timeout_s", JSON_INTEGER, false},
						      {0}};
	if (options_check(definition, known, err) < 0)
		return -1;
	if (option_or(definition, "kernel", "")[0] != '/')
		return fail(err, E_INVALID,
			    "options.kernel must be the absolute path of a kernel's .deb, or of an "
			    "installed vmlinuz");
	const char *accelerator = option_or(definition, "accelerator", "auto");
	if (strcmp(accelerator, "auto") != 0 && strcmp(accelerator, "kvm") != 0 &&
	    strcmp(accelerator, "tcg") != 0)
		return fail(err, E_INVALID, "options.accelerator must be auto, kvm or tcg");
	int64_t timeout_s =
		json_get_int(json_object_get(definition, "options"), "boot_timeout_s", 1);
	if (timeout_s < 1 || timeout_s > BOOT_TIMEOUT_S_MAX)
		return fail(err, E_INVALID, "options.boot_timeout_s must be from 1 to %d",
			    BOOT_TIMEOUT_S_MAX);
	return 0;
}

static int check_limits(const struct machine *machine, struct error *err)
{
	if (machine->memory_mb < MEMORY_MB_MIN)
		return fail(err, E_INVALID,
			    "limits.memory_mb must be at least %d for a virtual machine, whose "
			    "kernel needs some",
			    MEMORY_MB_MIN);
	if (machine->vcpus > VCPUS_MAX)
		return fail(err, E_INVALID, "limits.cpus can be at most %d for a virtual machine",
			    VCPUS_MAX);
	if (machine->disk_mb > DISK_MB_MAX)
		return fail(err, E_INVALID,
			    "limits.disk_mb can be at most %d for a virtual machine", DISK_MB_MAX);
	return 0;
}

int machine_check(const json_t *definition, struct error *err)
{
	if (!image_wanted(definition))
		return fail(err, E_INVALID,
			    "the qemu backend needs an image other than host, such as tar:PATH");
	if (json_array_size(json_object_get(definition, "mounts")) > 0)
		return fail(err, E_INVALID,
			    "the qemu backend has no mounts; copy the files in instead");
	if (json_is_string(json_object_get(definition, "tools")))
		return fail(
			err, E_INVALID,
			"the qemu backend cannot share the host's tools; put them in the image");
	if (image_check(definition, err) < 0 || check_options(definition, err) < 0)
		return -1;
	struct machine machine = machine_of(definition);
	return check_limits(&machine, err);
}

struct machine machine_of(const json_t *definition)
{
	const json_t *limits = json_object_get(definition, "limits");
	const json_t *options = json_object_get(definition, "options");
	double cpus = cpus_of(limits);
	bool is_whole = cpus == (int)cpus;
	int64_t timeout_s = (int64_t)(BOOT_TIMEOUT_S_DEFAULT / MIN(cpus, 1));
	return (struct machine){
		.kernel = option_or(definition, "kernel", NULL),
		.accelerator = option_or(definition, "accelerator", "auto"),
		.memory_mb = json_get_int(limits, "memory_mb", MEMORY_MB_DEFAULT),
		.vcpus = (int)cpus + !is_whole,
		.shares_a_cpu = !is_whole,
		.pids = json_get_int(limits, "pids", PIDS_DEFAULT),
		.disk_mb = json_get_int(limits, "disk_mb", DISK_MB_DEFAULT),
		.boot_timeout_ms = 1000 * (int)json_get_int(options, "boot_timeout_s", timeout_s),
	};
}
