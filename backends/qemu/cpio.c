#include "backends/qemu/cpio.h"

#include <string.h>
#include <sys/stat.h>

static void append_padded(struct buf *archive, const void *data, size_t length)
{
	buf_append(archive, data, length);
	while (archive->length % 4 != 0)
		buf_append_u8(archive, 0);
}

void cpio_add(struct buf *archive, const char *name, mode_t mode, const struct buf *content)
{
	size_t name_size = strlen(name) + 1;
	/* Inode, mode, uid, gid, links, time, size, two devices, the name's size, checksum. */
	size_t fields[] = {0, S_IFREG | mode, 0, 0, 1, 0, content->length, 0, 0, 0,
			   0, name_size,      0};
	buf_append_text(archive, "070701");
	for (size_t i = 0; i < COUNT(fields); i++)
		buf_printf(archive, "%08zx", fields[i]);
	append_padded(archive, name, name_size);
	append_padded(archive, content->data, content->length);
}

void cpio_end(struct buf *archive)
{
	cpio_add(archive, "TRAILER!!!", 0, &(struct buf){0});
}
