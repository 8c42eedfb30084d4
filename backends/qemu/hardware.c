#include "backends/qemu/hardware.h"

#include "backends/durable.h"
#include "backends/qemu/layers.h"
#include "backends/qemu/layout.h"
#include "base/log.h"

#include <string.h>

#define BOARD "q35"
#define BOARD_VERSIONED "pc-q35-"
#define BOARD_NAME_MAX 40

/* Few pages stay dirty, and not for long: a stop is then quick, and a kill loses little. */
static const char kernel_arguments[] =
	"console=ttyS0 quiet panic=-1 no_timer_check cryptomgr.notests "
	"sysctl.vm.dirty_bytes=268435456 sysctl.vm.dirty_background_bytes=33554432 "
	"sysctl.vm.dirty_expire_centisecs=200 sysctl.vm.dirty_writeback_centisecs=100";
/* They only slow an emulated CPU down, and QEMU does not rely on them. */
static const char emulated_arguments[] = "mitigations=off init_on_alloc=0";
static const char disk_device[] = "virtio-blk-pci,drive=" LAYERS_DRIVE ",werror=report";

/* Every device can be migrated, so that the machine's memory can be saved. */
int hardware_choose(const struct box *box, const struct machine *machine, bool with_kvm,
		    struct error *err)
{
	auto_free char *command_line = mem_printf("%s %s -- --vm-init", kernel_arguments,
						  with_kvm ? "" : emulated_arguments);
	/* clang-format off */
	const char *words[] = {
		"-machine", "sata=off,smbus=off,vmport=off,i8042=off,smm=off,dump-guest-core=off",
		"-bios", "qboot.rom",
		"-accel", with_kvm ? "kvm" : "tcg,tb-size=256",
		"-cpu", with_kvm ? "host,vmx=off,svm=off" : "max,la57=off,svm=off",
		"-smp", LOG_NUMBER(machine->vcpus),
		"-m", LOG_NUMBER(machine->memory_mb),
		"-rtc", "base=utc,clock=host",
		"-append", command_line,
		"-serial", "chardev:console",
		"-device", disk_device,
		"-device", "virtio-serial-pci,max_ports=3",
		"-device", "virtserialport,nr=1,chardev=link",
		"-device", "virtserialport,nr=2,chardev=control"};
	/* clang-format on */
	json_t *arguments = json_array();
	for (size_t i = 0; i < COUNT(words); i++)
		json_array_append_new(arguments, json_string(words[i]));
	auto_json json_t *hardware = json_pack("{s:s, s:b, s:o}", "board", BOARD, "kvm", with_kvm,
					       "arguments", arguments);
	return box_write_json(box, VM_HARDWARE, hardware, err);
}

int hardware_pin(const struct box *box, struct monitor *monitor, struct error *err)
{
	auto_json json_t *hardware = box_read_json(box, VM_HARDWARE, err);
	if (hardware == NULL)
		return -1;
	if (!json_text_is(hardware, "board", BOARD))
		return 0;
	if (monitor_run(monitor, "qom-get",
			json_pack("{s:s, s:s}", "path", "/machine", "property", "type"), err) < 0)
		return -1;
	/* Such as "pc-q35-7.2-machine". Anything else could hold further options. */
	const char *type = json_string_value(monitor->result);
	size_t length = type == NULL ? 0 : strspn(type, "abcdefghijklmnopqrstuvwxyz0123456789.-");
	if (length <= strlen(BOARD_VERSIONED "-machine") || length > BOARD_NAME_MAX ||
	    !text_starts_with(type, BOARD_VERSIONED))
		return 0;
	json_object_set_new(hardware, "board", json_stringn(type, length - strlen("-machine")));
	return box_write_json(box, VM_HARDWARE, hardware, err);
}

json_t *hardware_arguments(const struct box *box, bool *with_kvm, struct error *err)
{
	auto_json json_t *hardware = box_read_json(box, VM_HARDWARE, err);
	if (hardware == NULL)
		return NULL;
	*with_kvm = json_get_bool(hardware, "kvm");
	json_t *arguments =
		json_pack("[s, s]", "-machine", json_get_text(hardware, "board", BOARD));
	json_array_extend(arguments, json_object_get(hardware, "arguments"));
	return arguments;
}
