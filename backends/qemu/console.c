#include "backends/qemu/console.h"

#include "backends/box_files.h"
#include "base/fd.h"
#include "base/utf8.h"

#include <string.h>

#define PANIC "Kernel panic - not syncing: "
#define LOG_BYTES_MAX (2 * MIB)
#define REASON_MAX 200

int console_explain(const struct box *box, struct error *err)
{
	auto_free char *path = box_path_of(box, BOX_LOG);
	auto_buf struct buf log = {0};
	file_read_all(path, &log, LOG_BYTES_MAX);
	const char *text = buf_text(&log);
	const char *panic = memmem(text, log.length, PANIC, strlen(PANIC));
	if (panic == NULL)
		return -1;
	const char *start = panic + strlen(PANIC);
	size_t length = 0;
	while (length < REASON_MAX && (unsigned char)start[length] >= ' ')
		length++;
	auto_buf struct buf reason = {0};
	utf8_append_valid(&reason, (const uint8_t *)start, length);
	return fail(err, err->code, "the virtual machine's kernel panicked: %s", buf_text(&reason));
}
