/* Unpacking a hostile archive: as the guest and `sandbar cp` do, and as a layer of an image. */
#include "base/tar/unpack.h"
#include "backends/images/layer.h"
#include "base/fd.h"
#include "base/tree.h"
#include "tests/fuzz/disk.h"

#include <fcntl.h>

#define ONLY "dir"

static void check_nothing_special(void)
{
	auto_tree FTS *tree = tree_open(DESTINATION, false);
	for (const FTSENT *entry; (entry = tree_read(tree)) != NULL;)
		CHECK(entry->fts_info == FTS_NS ||
		      (entry->fts_info != FTS_DEFAULT &&
		       (entry->fts_statp->st_mode & (S_ISUID | S_ISGID)) == 0));
}

/* The first byte says whether one name was asked for, and the second how much is cut off. */
static void run_unpack(struct input input)
{
	const char *only = take_byte(&input) % 2 ? ONLY : NULL;
	size_t cut = 16 * take_byte(&input);
	auto_buf struct buf archive = archive_from_lines(input);
	const char *allowed = only != NULL ? DESTINATION "/" ONLY : DESTINATION;
	disk_furnish();
	struct buf before = disk_describe(allowed);

	struct error err;
	struct tar_unpacker *unpacker = tar_unpacker_new(DESTINATION, only, &err);
	if (tar_unpack(unpacker, archive.data, archive.length - MIN(cut, archive.length), &err) ==
	    0)
		tar_unpack_end(unpacker, NULL, &err);
	tar_unpacker_free(&unpacker);

	/* A file in the place of what was asked for is first written beside it. */
	if (only != NULL)
		utimensat(AT_FDCWD, DESTINATION, (struct timespec[2]){0}, 0);
	disk_check_same(&before, allowed);
	disk_check_no_temporary();
	check_nothing_special();
}

/* A form feed begins the next layer. */
static void run_layers(struct input input)
{
	bool has_whiteouts = take_byte(&input) % 2;
	disk_furnish();
	/* An image's root starts empty, so none of its files has a name outside. */
	CHECK(unlinkat(AT_FDCWD, DESTINATION "/shared", 0) == 0);
	struct buf before = disk_describe(DESTINATION);
	auto_fd int root = open(DESTINATION, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	for (int status = 0; status == 0 && input.length > 0;) {
		auto_buf struct buf archive = archive_from_lines(take_until(&input, '\f'));
		struct layer layer = layer_open(root, has_whiteouts);
		struct tar_reader reader = {.visitor = &layer_visitor, .context = &layer};
		struct error err;
		status = tar_read(&reader, archive.data, archive.length, &err);
		tar_reader_free(&reader);
		layer_close(&layer);
	}
	disk_check_same(&before, DESTINATION);
}

static const struct input unpack_seeds[] = {
	SEED("0\0005wa/\n0wa/b text\n2wa/l /outside\n1wc a/b\n6wfifo\n0wshared new\n0wa/l/file x"),
	SEED("0\0002wl ../file\n1wh l\n0wh text\n5wl"),
	SEED("0\0000wout/file text"),
	SEED("0\0001wh up/file"),
	SEED("0\0000wa/../../file text"),
	SEED("0\1410wfile text"),
	SEED("1\0005wdir\n0w./dir//a text\n1wdir/b dir/a\n0wfile text"),
	SEED("1\0002wdir /outside"),
	{0},
};

static const struct input layer_seeds[] = {
	SEED("15wa\n0wa/b text\n2wl /a\n1wl/c a/b\n6wfifo\f0wl/.wh.b\n0wa/.wh..wh..opq\n0wa text"),
	SEED("10wup/file text\n0w../.wh.file\n2wl ../../outside/file\n1wh l\n5wl\n0wup/.wh..."),
	SEED("05woutside\n0wout/file text\n1wh ../../outside/file"),
	{0},
};

FUZZ_TARGET(tar_unpack, .run = run_unpack, .short_run = 500, .seeds = unpack_seeds,
	    .words = ARCHIVE_WORDS, .is_confined = true)
FUZZ_TARGET(image_layers, .run = run_layers, .short_run = 500, .seeds = layer_seeds,
	    .words = ARCHIVE_WORDS " .wh. .wh..wh..opq \f", .is_confined = true)
