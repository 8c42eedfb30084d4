#include "base/tar/unpack.h"

#include "base/fd.h"
#include "base/tar/target.h"

#include <string.h>
#include <sys/param.h>

#define EXTENSION_BYTES_MAX (1 * MIB)

struct tar_unpacker {
	struct tar_target target;
	struct buf gathered; /* of a header, or of an extension's content */
	struct tar_header entry;
	struct tar_header extended;
	bool began;
	bool ended;
	uint64_t content_left;
	size_t padding_left;
	struct tar_totals totals;
};

struct tar_unpacker *tar_unpacker_new(const char *directory, const char *only, struct error *err)
{
	struct tar_unpacker *unpacker = mem_alloc(sizeof *unpacker);
	if (tar_target_open(&unpacker->target, directory, only, err) < 0)
		tar_unpacker_free(&unpacker);
	return unpacker;
}

void tar_unpacker_free(struct tar_unpacker **unpacker)
{
	if (*unpacker == NULL)
		return;
	tar_target_close(&(*unpacker)->target);
	buf_free(&(*unpacker)->gathered);
	tar_header_free(&(*unpacker)->entry);
	tar_header_free(&(*unpacker)->extended);
	free(*unpacker);
	*unpacker = NULL;
}

static bool is_special(char type)
{
	return type == TAR_CHARACTER_DEVICE || type == TAR_BLOCK_DEVICE || type == TAR_FIFO;
}

static int begin_entry(struct tar_unpacker *unpacker, struct error *err)
{
	struct tar_header *entry = &unpacker->entry;
	if (tar_is_extension(entry->type))
		return entry->size <= EXTENSION_BYTES_MAX
			       ? 0
			       : fail(err, E_TOO_LARGE, "a header in the archive is over %zu bytes",
				      EXTENSION_BYTES_MAX);
	tar_apply_extensions(entry, &unpacker->extended);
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
	return is_special(entry->type) ? 0 : tar_target_begin(&unpacker->target, entry, err);
}

static int end_entry(struct tar_unpacker *unpacker, struct error *err)
{
	const struct tar_header *entry = &unpacker->entry;
	unpacker->padding_left = tar_padding(entry->size);
	if (tar_is_extension(entry->type)) {
		auto_buf struct buf content = buf_take(&unpacker->gathered);
		return tar_parse_extension(entry->type, &content, &unpacker->extended, err);
	}
	if (is_special(entry->type)) {
		unpacker->totals.skipped++;
		return 0;
	}
	unpacker->totals.entries++;
	unpacker->totals.bytes += entry->size;
	return tar_target_commit(&unpacker->target, entry, err);
}

static int take_header(struct tar_unpacker *unpacker, struct error *err)
{
	static const uint8_t zeroes[TAR_BLOCK];
	const uint8_t *block = unpacker->gathered.data;
	unpacker->gathered.length = 0;
	unpacker->began = true;
	unpacker->ended = memcmp(block, zeroes, TAR_BLOCK) == 0;
	if (unpacker->ended)
		return 0;
	tar_header_free(&unpacker->entry);
	if (tar_parse_header(block, &unpacker->entry, err) < 0 || begin_entry(unpacker, err) < 0)
		return -1;
	unpacker->content_left = unpacker->entry.size;
	return unpacker->content_left == 0 ? end_entry(unpacker, err) : 0;
}

static int take_content(struct tar_unpacker *unpacker, const uint8_t *data, size_t length,
			struct error *err)
{
	if (unpacker->entry.type != TAR_FILE)
		buf_append(&unpacker->gathered, data, length);
	else if (fd_write_all(unpacker->target.file, data, length) < 0)
		return fail_errno(err, "cannot unpack %s", unpacker->target.name);
	unpacker->content_left -= length;
	return unpacker->content_left == 0 ? end_entry(unpacker, err) : 0;
}

int tar_unpack(struct tar_unpacker *unpacker, const void *data, size_t length, struct error *err)
{
	for (size_t done = 0, used; done < length && !unpacker->ended; done += used) {
		const uint8_t *next = (const uint8_t *)data + done;
		if (unpacker->content_left > 0) {
			used = (size_t)MIN(length - done, unpacker->content_left);
			if (take_content(unpacker, next, used, err) < 0)
				return -1;
		} else if (unpacker->padding_left > 0) {
			used = MIN(length - done, unpacker->padding_left);
			unpacker->padding_left -= used;
		} else {
			used = MIN(length - done, TAR_BLOCK - unpacker->gathered.length);
			buf_append(&unpacker->gathered, next, used);
			if (unpacker->gathered.length == TAR_BLOCK &&
			    take_header(unpacker, err) < 0)
				return -1;
		}
	}
	return 0;
}

int tar_unpack_end(struct tar_unpacker *unpacker, struct tar_totals *totals, struct error *err)
{
	/* Less than a block is no tar archive, but its start may tell what it is instead. */
	if (!unpacker->began && unpacker->gathered.length > 0) {
		tar_append_zeroes(&unpacker->gathered, TAR_BLOCK - unpacker->gathered.length);
		if (tar_parse_header(unpacker->gathered.data, &unpacker->entry, err) < 0)
			return -1;
	}
	if (!unpacker->ended)
		return fail(err, E_INVALID, "the archive is cut short, after %llu whole entries",
			    (unsigned long long)unpacker->totals.entries);
	if (totals != NULL)
		*totals = unpacker->totals;
	return tar_target_settle(&unpacker->target, err);
}
