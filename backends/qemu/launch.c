#include "backends/qemu/launch.h"

#include "backends/holder.h"
#include "backends/qemu/confinement.h"
#include "backends/qemu/console.h"
#include "backends/qemu/control.h"
#include "backends/qemu/hardware.h"
#include "backends/qemu/initramfs.h"
#include "backends/qemu/layers.h"
#include "backends/qemu/layout.h"
#include "backends/qemu/live_disk.h"
#include "backends/qemu/monitor.h"
#include "backends/record.h"
#include "backends/tool.h"
#include "base/fd.h"
#include "base/log.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* Where KVM works at all it takes a second, and emulation should get its turn while a caller waits.
 */
#define KVM_TRIAL_MS 15000

/* Once a machine has failed with KVM and booted without. */
static atomic_bool kvm_is_broken;

/* Without hardware support /dev/kvm may open, but then a stock kernel hangs. */
static bool kvm_may_work(void)
{
	auto_buf struct buf cpus = {0};
	auto_fd int device = open(KVM_DEVICE, O_RDWR | O_CLOEXEC);
	if (kvm_is_broken || device < 0 || file_read_all("/proc/cpuinfo", &cpus, 16 * MIB) < 0)
		return false;
	return strstr(buf_text(&cpus), " vmx ") != NULL || strstr(buf_text(&cpus), " svm ") != NULL;
}

/* In an option's value, QEMU reads two commas as one. The caller frees it. */
static char *escape_commas(const char *text)
{
	auto_buf struct buf escaped = {0};
	for (; *text != '\0'; text++)
		buf_append(&escaped, *text == ',' ? ",," : text, *text == ',' ? 2 : 1);
	return mem_strdup(buf_text(&escaped));
}

/* Appends how the hardware is joined to the host, which may differ at each launch. */
static void add_wiring(json_t *arguments, const struct confinement *confinement,
		       const struct layers *layers)
{
	auto_free char *directory = escape_commas(confinement->directory);
	auto_free char *kernel = mem_printf("%s/" VM_FILES "/" VM_KERNEL, confinement->directory);
	auto_free char *initramfs = mem_printf("%s/" VM_INITRAMFS, confinement->directory);
	auto_free char *disk = layers_describe(layers, directory);
	auto_free char *control = mem_printf("pipe,id=control,path=%s/" VM_CONTROL, directory);
	auto_free char *monitor =
		mem_printf("socket,id=monitor,server=on,wait=off,fd=%d", HOLDER_PASSED_FD);
	auto_free char *name = mem_printf("sandbar-%s", confinement->box->name);
	/* clang-format off */
	const char *words[] = {
		"-name", name, "-nodefaults", "-no-user-config", "-no-reboot",
		"-display", "none", "-nic", "none",
		"-sandbox", "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny",
		"-kernel", kernel, "-initrd", initramfs,
		"-drive", disk,
		"-chardev", "file,id=console,path=/dev/stderr,append=on",
		"-chardev", "socket,id=link,fd=0",
		"-chardev", control,
		"-chardev", monitor, "-mon", "monitor,mode=control"};
	/* clang-format on */
	for (size_t i = 0; i < COUNT(words); i++)
		json_array_append_new(arguments, json_string_nocheck(words[i]));
}

static int run_qemu(const json_t *arguments, struct confinement *confinement, int timeout_ms,
		    struct error *err)
{
	size_t count = json_array_size(arguments);
	auto_free const char **argv = mem_alloc((count + 2) * sizeof *argv);
	argv[0] = QEMU;
	for (size_t i = 0; i < count; i++)
		argv[i + 1] = json_string_value(json_array_get(arguments, i));
	auto_fd int monitor = monitor_listen(confinement->box, err);
	if (monitor < 0)
		return -1;
	const char *path = getenv("PATH");
	auto_free char *search_path = mem_printf("PATH=%s", path != NULL ? path : "/usr/bin");
	return holder_start(confinement->box,
			    &(struct holder){.argv = argv,
					     .env = ARGV(search_path),
					     .prepare = confinement_enter,
					     .context = confinement,
					     .guest_path = confinement->guest_path,
					     .boot_timeout_ms = timeout_ms,
					     .passed = &monitor,
					     .passed_count = 1},
			    err);
}

/* With no timeout, the machine does not boot but waits for an image. */
static int launch(const struct box *box, int timeout_ms, struct error *err)
{
	bool with_kvm;
	auto_json json_t *arguments = hardware_arguments(box, &with_kvm, err);
	if (arguments == NULL)
		return -1;
	struct stat kvm = {0};
	if (with_kvm && (access(KVM_DEVICE, R_OK | W_OK) < 0 || stat(KVM_DEVICE, &kvm) < 0))
		return fail_errno(err, "let the server's user open " KVM_DEVICE
				       ", or set options.accelerator to tcg");
	struct machine machine = machine_of(box->definition);
	auto_confinement struct confinement confinement = {0};
	auto_layers struct layers layers = {0};
	if (confinement_open(box, &machine, &confinement, err) < 0 ||
	    layers_prepare(box, confinement.uid, &layers, err) < 0 ||
	    control_create(box, confinement.uid, err) < 0)
		return -1;
	confinement.kvm = kvm.st_rdev;
	add_wiring(arguments, &confinement, &layers);
	if (timeout_ms == 0) {
		auto_json json_t *incoming = json_pack("[s, s, s]", "-S", "-incoming", "defer");
		json_array_extend(arguments, incoming);
	}
	return run_qemu(arguments, &confinement, timeout_ms, err);
}

static int boot(const struct box *box, const struct machine *machine, bool with_kvm, int timeout_ms,
		struct error *err)
{
	box_report(box, "booting %s", with_kvm ? "with KVM" : "on an emulated CPU");
	if (hardware_choose(box, machine, with_kvm, err) < 0)
		return -1;
	if (launch(box, timeout_ms, err) < 0)
		return console_explain(box, err);
	live_disk_tidy(box);
	return 0;
}

int vm_start(const struct box *box, struct error *err)
{
	struct machine machine = machine_of(box->definition);
	int timeout_ms = machine.boot_timeout_ms;
	if (initramfs_write(box, &machine, err) < 0)
		return -1;
	if (strcmp(machine.accelerator, "auto") != 0 || !kvm_may_work())
		return boot(box, &machine, strcmp(machine.accelerator, "kvm") == 0, timeout_ms,
			    err);

	struct error with_kvm;
	if (boot(box, &machine, true,
		 machine.shares_a_cpu ? timeout_ms : MIN(timeout_ms, KVM_TRIAL_MS), &with_kvm) == 0)
		return 0;
	if (vm_kill(box, err) < 0 || boot(box, &machine, false, timeout_ms, err) < 0)
		return -1;
	kvm_is_broken = true;
	log_warn("kvm_unusable", "error", with_kvm.message);
	return 0;
}

int vm_start_empty(const struct box *box, struct error *err)
{
	return launch(box, 0, err);
}

int vm_kill(const struct box *box, struct error *err)
{
	if (record_stop(box, err) < 0 || control_await_exit(box, err) < 0)
		return -1;
	return cgroups_remove(box, err);
}
