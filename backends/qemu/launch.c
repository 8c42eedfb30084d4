#include "backends/qemu/launch.h"

#include "backends/holder.h"
#include "backends/qemu/confinement.h"
#include "backends/qemu/console.h"
#include "backends/qemu/control.h"
#include "backends/qemu/initramfs.h"
#include "backends/qemu/layout.h"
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

/* Few pages stay dirty, and not for long: a stop is then quick, and a kill loses little. */
static const char kernel_arguments[] =
	"console=ttyS0 quiet panic=-1 no_timer_check cryptomgr.notests "
	"sysctl.vm.dirty_bytes=268435456 sysctl.vm.dirty_background_bytes=33554432 "
	"sysctl.vm.dirty_expire_centisecs=200 sysctl.vm.dirty_writeback_centisecs=100";
/* They only slow an emulated CPU down, and QEMU does not rely on them. */
static const char emulated_arguments[] = "mitigations=off init_on_alloc=0";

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

/* Every device can be migrated, so that the machine's memory can be saved. */
static int run_qemu(const struct machine *machine, struct confinement *confinement, bool with_kvm,
		    int timeout_ms, struct error *err)
{
	auto_free char *directory = escape_commas(confinement->directory);
	auto_free char *kernel = mem_printf("%s/" VM_KERNEL, confinement->directory);
	auto_free char *initramfs = mem_printf("%s/" VM_INITRAMFS, confinement->directory);
	auto_free char *command_line = mem_printf("%s %s -- --vm-init", kernel_arguments,
						  with_kvm ? "" : emulated_arguments);
	/* With locks on the base disk, one QEMU could shut the others out. */
	auto_free char *disk =
		mem_printf("driver=qcow2,node-name=disk,discard=unmap,file.driver=file,file."
			   "filename=%s/" VM_DISK
			   ",backing.driver=raw,backing.file.driver=file,backing.file.locking=off,"
			   "backing.file.filename=%s/" VM_BASE_DISK,
			   directory, directory);
	auto_free char *control = mem_printf("pipe,id=control,path=%s/" VM_CONTROL, directory);
	auto_free char *name = mem_printf("sandbar-%s", confinement->box->name);
	/* clang-format off */
	const char *argv[] = {
		QEMU, "-name", name, "-nodefaults", "-no-user-config", "-no-reboot",
		"-display", "none", "-nic", "none",
		"-sandbox", "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny",
		"-machine", "q35,sata=off,smbus=off,vmport=off,i8042=off,smm=off,dump-guest-core=off",
		"-bios", "qboot.rom",
		"-accel", with_kvm ? "kvm" : "tcg,tb-size=256",
		"-cpu", with_kvm ? "host,vmx=off,svm=off" : "max,la57=off,svm=off",
		"-smp", LOG_NUMBER(machine->vcpus),
		"-m", LOG_NUMBER(machine->memory_mb),
		"-rtc", "base=utc,clock=host",
		"-kernel", kernel, "-initrd", initramfs, "-append", command_line,
		"-chardev", "file,id=console,path=/dev/stderr,append=on",
		"-serial", "chardev:console",
		"-blockdev", disk,
		"-device", "virtio-blk-pci,drive=disk,werror=report",
		"-device", "virtio-serial-pci,max_ports=3",
		"-chardev", "socket,id=link,fd=0",
		"-device", "virtserialport,nr=1,chardev=link",
		"-chardev", control,
		"-device", "virtserialport,nr=2,chardev=control",
		NULL};
	/* clang-format on */
	const char *path = getenv("PATH");
	auto_free char *search_path = mem_printf("PATH=%s", path != NULL ? path : "/usr/bin");
	/* The holder is the guest's program, which it must find from within the confinement. */
	struct backend_settings settings = *confinement->box->settings;
	settings.guest_path = confinement->guest_path;
	struct box box = {.settings = &settings,
			  .name = confinement->box->name,
			  .directory = confinement->box->directory};
	return holder_start(&box,
			    &(struct holder){.argv = argv,
					     .env = ARGV(search_path),
					     .prepare = confinement_enter,
					     .context = confinement,
					     .boot_timeout_ms = timeout_ms},
			    err);
}

static int boot(const struct box *box, const struct machine *machine, bool with_kvm, int timeout_ms,
		struct error *err)
{
	struct stat kvm = {0};
	if (with_kvm && (access(KVM_DEVICE, R_OK | W_OK) < 0 || stat(KVM_DEVICE, &kvm) < 0))
		return fail_errno(err, "let the server's user open " KVM_DEVICE
				       ", or set options.accelerator to tcg");
	auto_confinement struct confinement confinement = {0};
	if (confinement_open(box, machine, &confinement, err) < 0 ||
	    control_create(box, confinement.uid, err) < 0)
		return -1;
	confinement.kvm = kvm.st_rdev;
	box_report(box, "booting %s", with_kvm ? "with KVM" : "on an emulated CPU");
	return run_qemu(machine, &confinement, with_kvm, timeout_ms, err) < 0
		       ? console_explain(box, err)
		       : 0;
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

int vm_kill(const struct box *box, struct error *err)
{
	if (record_stop(box, err) < 0 || control_await_exit(box, err) < 0)
		return -1;
	return cgroups_remove(box, err);
}

int vm_stop(const struct box *box, struct error *err)
{
	return control_power_off(box, err) < 0 ? -1 : vm_kill(box, err);
}
