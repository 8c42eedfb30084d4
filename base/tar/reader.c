#include "base/tar/reader.h"

#include <string.h>
#include <sys/param.h>

#define EXTENSION_BYTES_MAX (1 * MIB)

static int begin_entry(struct tar_reader *reader, struct error *err)
{
	struct tar_header *entry = &reader->entry;
	if (tar_is_extension(entry->type))
		return entry->size <= EXTENSION_BYTES_MAX
			       ? 0
			       : fail(err, E_TOO_LARGE, "a header in the archive is over %zu bytes",
				      EXTENSION_BYTES_MAX);
	tar_apply_extensions(entry, &reader->extended);
	const char *slash = strrchr(entry->name, '/');
	if (entry->type == TAR_FILE && slash != NULL && slash[1] == '\0')
		entry->type = TAR_DIRECTORY; /* as tar had it before ustar */
	if (entry->type < TAR_FILE || entry->type > TAR_FIFO)
		return fail(err, E_INVALID,
			    "%.200s is a sparse file, or of another kind that cannot be unpacked: "
			    "pack it as a plain file",
			    entry->name);
	if (entry->type != TAR_FILE)
		entry->size = 0;
	return reader->visitor->begin(reader->context, entry, err);
}

static int end_entry(struct tar_reader *reader, struct error *err)
{
	const struct tar_header *entry = &reader->entry;
	reader->padding_left = tar_padding(entry->size);
	if (tar_is_extension(entry->type)) {
		auto_buf struct buf content = buf_take(&reader->gathered);
		return tar_parse_extension(entry->type, &content, &reader->extended, err);
	}
	reader->entries++;
	return reader->visitor->end(reader->context, entry, err);
}

static int take_header(struct tar_reader *reader, struct error *err)
{
	static const uint8_t zeroes[TAR_BLOCK];
	const uint8_t *block = reader->gathered.data;
	reader->gathered.length = 0;
	reader->began = true;
	reader->ended = memcmp(block, zeroes, TAR_BLOCK) == 0;
	if (reader->ended)
		return 0;
	tar_header_free(&reader->entry);
	if (tar_parse_header(block, &reader->entry, err) < 0 || begin_entry(reader, err) < 0)
		return -1;
	reader->content_left = reader->entry.size;
	return reader->content_left == 0 ? end_entry(reader, err) : 0;
}

static int take_content(struct tar_reader *reader, const uint8_t *data, size_t length,
			struct error *err)
{
	if (reader->entry.type != TAR_FILE)
		buf_append(&reader->gathered, data, length);
	else if (reader->visitor->content(reader->context, data, length, err) < 0)
		return -1;
	reader->content_left -= length;
	return reader->content_left == 0 ? end_entry(reader, err) : 0;
}

int tar_read(struct tar_reader *reader, const void *data, size_t length, struct error *err)
{
	for (size_t done = 0, used; done < length && !reader->ended; done += used) {
		const uint8_t *next = (const uint8_t *)data + done;
		if (reader->content_left > 0) {
			used = (size_t)MIN(length - done, reader->content_left);
			if (take_content(reader, next, used, err) < 0)
				return -1;
		} else if (reader->padding_left > 0) {
			used = MIN(length - done, reader->padding_left);
			reader->padding_left -= used;
		} else {
			used = MIN(length - done, TAR_BLOCK - reader->gathered.length);
			buf_append(&reader->gathered, next, used);
			if (reader->gathered.length == TAR_BLOCK && take_header(reader, err) < 0)
				return -1;
		}
	}
	return 0;
}

int tar_read_end(struct tar_reader *reader, bool needs_mark, struct error *err)
{
	/* Less than a block is no tar archive, but its start may tell what it is instead. */
	if (!reader->began && reader->gathered.length > 0) {
		tar_append_zeroes(&reader->gathered, TAR_BLOCK - reader->gathered.length);
		if (tar_parse_header(reader->gathered.data, &reader->entry, err) < 0)
			return -1;
	}
	bool in_entry = reader->content_left > 0 || reader->gathered.length > 0;
	if (!reader->ended && (needs_mark || in_entry))
		return fail(err, E_INVALID, "the archive is cut short, after %llu whole entries",
			    (unsigned long long)reader->entries);
	return 0;
}

void tar_reader_free(struct tar_reader *reader)
{
	buf_free(&reader->gathered);
	tar_header_free(&reader->entry);
	tar_header_free(&reader->extended);
}
