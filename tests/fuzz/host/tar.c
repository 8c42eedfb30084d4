/* Tar archives. Each entry that is read can be written, and then reads the same. */
#include "base/tar/reader.h"
#include "tests/fuzz/fuzz.h"

#include <inttypes.h>
#include <stdio.h>

#define CHECKSUM_OFFSET 148

struct reading {
	struct buf *seen;
	uint64_t content_left;
	bool writes_back;
};

static const struct tar_visitor visitor;

static void describe(const struct tar_header *entry, struct buf *out)
{
	buf_printf(out, "[%c %s %s %o %" PRIu64 " %lld]", entry->type, entry->name, entry->target,
		   entry->mode & 07777, entry->size, (long long)entry->modified.tv_sec);
}

static void check_written_back(struct tar_header entry)
{
	auto_buf struct buf archive = {0};
	auto_buf struct buf expected = {0};
	auto_buf struct buf seen = {0};
	entry.mode &= 07777;
	describe(&entry, &expected);
	tar_append_header(&archive, &entry);
	struct tar_reader reader = {.visitor = &visitor,
				    .context = &(struct reading){&seen, 0, false}};
	struct error err;
	CHECK(tar_read(&reader, archive.data, archive.length, &err) == 0);
	CHECK(inputs_equal(input_of(&seen), input_of(&expected)));
	tar_reader_free(&reader);
}

static int begin(void *context, const struct tar_header *entry, struct error *err)
{
	struct reading *reading = context;
	CHECK(entry->modified.tv_nsec >= 0 && entry->modified.tv_nsec < 1000000000);
	reading->content_left = entry->size;
	describe(entry, reading->seen);
	if (reading->writes_back)
		check_written_back(*entry);
	return 0;
}

static int content(void *context, const void *data, size_t length, struct error *err)
{
	struct reading *reading = context;
	CHECK(length <= reading->content_left);
	reading->content_left -= length;
	buf_append(reading->seen, data, length);
	return 0;
}

static int end(void *context, const struct tar_header *entry, struct error *err)
{
	CHECK(((struct reading *)context)->content_left == 0);
	return 0;
}

static const struct tar_visitor visitor = {begin, content, end};

static void read_archive(struct pieces *pieces, struct buf *seen, const void *context)
{
	struct tar_reader reader = {.visitor = &visitor,
				    .context = &(struct reading){seen, 0, true}};
	struct error err;
	int status = 0;
	for (struct input piece; status == 0 && pieces_next(pieces, &piece);)
		status = tar_read(&reader, piece.data, piece.length, &err);
	if (status < 0 || tar_read_end(&reader, true, &err) < 0)
		buf_append_text(seen, err.message);
	tar_reader_free(&reader);
}

/* No mutation would get past a checksum, so each block that looks like a header gets a true one. */
static void repair_checksums(struct buf *archive)
{
	for (size_t at = 0; at + TAR_BLOCK <= archive->length; at += TAR_BLOCK) {
		uint8_t *block = archive->data + at;
		if (block[CHECKSUM_OFFSET] != '0')
			continue;
		memset(block + CHECKSUM_OFFSET, ' ', 8);
		unsigned sum = 0;
		for (size_t i = 0; i < TAR_BLOCK; i++)
			sum += block[i];
		snprintf((char *)block + CHECKSUM_OFFSET, 8, "%07o", sum);
	}
}

static void run(struct input input)
{
	auto_buf struct buf archive = {0};
	buf_append(&archive, input.data, input.length);
	repair_checksums(&archive);
	check_any_split(input_of(&archive), read_archive, NULL);
}

/* An entry with this content, and a link after it. */
static void add_seed(char type, const char *text)
{
	auto_buf struct buf archive = {0};
	size_t size = strlen(text);
	tar_append_header(&archive, &(struct tar_header){.type = type, .name = "a", .size = size});
	buf_append_text(&archive, text);
	tar_append_zeroes(&archive, tar_padding(size));
	tar_append_header(&archive,
			  &(struct tar_header){.type = TAR_SYMLINK, .name = "b", .target = "c"});
	tar_append_zeroes(&archive, TAR_BLOCK);
	fuzz_add_seed(archive.data, archive.length);
}

static void make_seeds(void)
{
	auto_free char *long_name = mem_printf("%120s", "\xff");
	add_seed(TAR_FILE, "content");
	add_seed(TAR_LONG_NAME, long_name);
	add_seed(TAR_LONG_TARGET, long_name);
	add_seed(TAR_PAX,
		 "12 path=d/e\n14 linkpath=f\n9 size=0\n8 uid=1\n8 gid=2\n14 mtime=1.25\n");
	add_seed(TAR_PAX, "20 GNU.sparse.size=\n");
	fuzz_add_seed("\x1f\x8b", 2);
}

FUZZ_TARGET(tar, .run = run, .short_run = 1500, .make_seeds = make_seeds)
