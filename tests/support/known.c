#include "tests/support/known.h"

#include "base/fd.h"
#include "tests/support/random.h"

#include <fcntl.h>
#include <sys/param.h>

#define WORD sizeof(uint64_t)
#define STEP (256 * KIB)

void known_append(struct buf *out, uint64_t offset, size_t length)
{
	size_t skipped = offset % WORD;
	uint8_t *room = buf_reserve(out, length + 2 * WORD);
	for (size_t at = 0; at < skipped + length; at += WORD) {
		uint64_t word = random_next(&(struct random){(offset + at) / WORD});
		memcpy(room + at, &word, WORD);
	}
	memmove(room, room + skipped, length);
	out->length += length;
}

void known_file_create(const char *path, size_t length)
{
	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	auto_buf struct buf part = {0};
	for (size_t at = 0; at < length; at += STEP) {
		known_append(&part, at, MIN(STEP, length - at));
		require(fd_write_all(fd, part.data, part.length) == 0, "cannot write %s", path);
		buf_consume(&part, part.length);
	}
}

void check_known(const char *place, const void *data, uint64_t offset, size_t length)
{
	auto_buf struct buf part = {0};
	for (size_t at = 0; at < length; at += STEP) {
		known_append(&part, offset + at, MIN(STEP, length - at));
		if (memcmp(part.data, (const uint8_t *)data + at, part.length) != 0)
			fail_test(place, "wrong bytes among the %zu from offset %llu", part.length,
				  (unsigned long long)offset + at);
		buf_consume(&part, part.length);
	}
}
