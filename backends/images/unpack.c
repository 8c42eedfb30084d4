#include "backends/images/unpack.h"

#include "backends/images/layer.h"
#include "backends/tool.h"
#include "backends/wait.h"
#include "base/disk.h"

#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define PIECE_BYTES (256 * KIB)
#define SILENCE_MS 300000
/* An image may not take the last of the disk, which the journal needs. */
#define FREE_BYTES_MIN (256 * MIB)

static const struct compression {
	const char *mark;
	const char *program;
	const char *package;
} compressions[] = {
	{"\x1f\x8b", "gzip", "gzip"},
	{"\x28\xb5\x2f\xfd", "zstd", "zstd"},
	{"\3757zXZ", "xz", "xz-utils"},
	{"BZh", "bzip2", "bzip2"},
};

struct unpacking {
	const struct source *source;
	const char *layer;
	struct producer *producer; /* if there is none, the file is read directly */
	int file;                  /* whose offset tells the progress; or -1 */
	uint64_t size;
};

static int report(const struct unpacking *unpacking, uint64_t bytes_read, struct error *err)
{
	const struct source *source = unpacking->source;
	uint64_t done =
		unpacking->file >= 0 ? (uint64_t)lseek(unpacking->file, 0, SEEK_CUR) : bytes_read;
	box_report(source->box, "unpacking %.140s%s%s: %d%%", source->name,
		   unpacking->layer != NULL ? ", " : "",
		   unpacking->layer != NULL ? unpacking->layer : "",
		   (int)MIN(done * 100 / MAX(unpacking->size, 1), 100));
	if (disk_free_bytes(source->root) < FREE_BYTES_MIN)
		return fail(err, E_NO_SPACE, "the disk of %s is nearly full; free some of it",
			    source->box->settings->state_dir);
	return 0;
}

static int read_all(const struct unpacking *unpacking, struct tar_reader *reader, struct error *err)
{
	struct producer *producer = unpacking->producer;
	int input = producer != NULL ? producer->output : unpacking->file;
	auto_free uint8_t *piece = mem_alloc(PIECE_BYTES);
	for (uint64_t total = 0;;) {
		if (report(unpacking, total, err) < 0 ||
		    wait_for(input, POLLIN, SILENCE_MS, "more of the archive", err) < 0)
			return -1;
		ssize_t length = read(input, piece, PIECE_BYTES);
		if (length < 0)
			return fail_errno(err, "cannot read it");
		if (length == 0)
			return producer != NULL ? producer_finish(producer, err) : 0;
		if (tar_read(reader, piece, (size_t)length, err) < 0)
			return -1;
		total += (uint64_t)length;
	}
}

/* Some builders give a layer no end mark. Its digest shows that it is whole. */
static int unpack(const struct unpacking *unpacking, struct error *err)
{
	bool is_layer = unpacking->layer != NULL;
	struct layer layer = layer_open(unpacking->source->root, is_layer);
	struct tar_reader reader = {.visitor = &layer_visitor, .context = &layer};
	int status =
		read_all(unpacking, &reader, err) < 0 ? -1 : tar_read_end(&reader, !is_layer, err);
	tar_reader_free(&reader);
	layer_close(&layer);
	return status;
}

static const struct compression *compression_of(int fd)
{
	char start[8] = {0};
	if (pread(fd, start, sizeof start, 0) < 0)
		return NULL;
	for (size_t i = 0; i < COUNT(compressions); i++)
		if (memcmp(start, compressions[i].mark, strlen(compressions[i].mark)) == 0)
			return &compressions[i];
	return NULL;
}

int unpack_file(const struct source *source, int fd, const char *layer, struct error *err)
{
	struct unpacking unpacking = {.source = source,
				      .layer = layer,
				      .file = fd,
				      .size = (uint64_t)lseek(fd, 0, SEEK_END)};
	lseek(fd, 0, SEEK_SET);
	const struct compression *compression = compression_of(fd);
	auto_producer struct producer filter = {0};
	if (compression != NULL) {
		if (producer_start(&filter, ARGV(compression->program, "-dc"), compression->package,
				   fd, err) < 0)
			return -1;
		unpacking.producer = &filter;
	}
	return unpack(&unpacking, err);
}

int unpack_output(const struct source *source, struct producer *producer, uint64_t size,
		  struct error *err)
{
	return unpack(
		&(struct unpacking){
			.source = source, .producer = producer, .file = -1, .size = size},
		err);
}
