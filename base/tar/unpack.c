#include "base/tar/unpack.h"

#include "base/fd.h"
#include "base/tar/reader.h"
#include "base/tar/target.h"

struct tar_unpacker {
	struct tar_reader reader;
	struct tar_target target;
	struct tar_totals totals;
};

static bool is_special(char type)
{
	return type == TAR_CHARACTER_DEVICE || type == TAR_BLOCK_DEVICE || type == TAR_FIFO;
}

static int begin_entry(void *context, const struct tar_header *entry, struct error *err)
{
	struct tar_unpacker *unpacker = context;
	return is_special(entry->type) ? 0 : tar_target_begin(&unpacker->target, entry, err);
}

static int write_content(void *context, const void *data, size_t length, struct error *err)
{
	struct tar_unpacker *unpacker = context;
	if (fd_write_all(unpacker->target.file, data, length) < 0)
		return fail_errno(err, "cannot unpack %s", unpacker->target.name);
	return 0;
}

static int end_entry(void *context, const struct tar_header *entry, struct error *err)
{
	struct tar_unpacker *unpacker = context;
	if (is_special(entry->type)) {
		unpacker->totals.skipped++;
		return 0;
	}
	unpacker->totals.entries++;
	unpacker->totals.bytes += entry->size;
	return tar_target_commit(&unpacker->target, entry, err);
}

struct tar_unpacker *tar_unpacker_new(const char *directory, const char *only, struct error *err)
{
	static const struct tar_visitor visitor = {begin_entry, write_content, end_entry};
	struct tar_unpacker *unpacker = mem_alloc(sizeof *unpacker);
	unpacker->reader = (struct tar_reader){.visitor = &visitor, .context = unpacker};
	if (tar_target_open(&unpacker->target, directory, only, err) < 0)
		tar_unpacker_free(&unpacker);
	return unpacker;
}

void tar_unpacker_free(struct tar_unpacker **unpacker)
{
	if (*unpacker == NULL)
		return;
	tar_target_close(&(*unpacker)->target);
	tar_reader_free(&(*unpacker)->reader);
	free(*unpacker);
	*unpacker = NULL;
}

int tar_unpack(struct tar_unpacker *unpacker, const void *data, size_t length, struct error *err)
{
	return tar_read(&unpacker->reader, data, length, err);
}

int tar_unpack_end(struct tar_unpacker *unpacker, struct tar_totals *totals, struct error *err)
{
	if (tar_read_end(&unpacker->reader, true, err) < 0)
		return -1;
	if (totals != NULL)
		*totals = unpacker->totals;
	return tar_target_settle(&unpacker->target, err);
}
