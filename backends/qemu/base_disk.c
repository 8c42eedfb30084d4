#include "backends/qemu/base_disk.h"

#include "backends/box_files.h"
#include "backends/durable.h"
#include "backends/images/image.h"
#include "backends/qemu/cache.h"
#include "backends/qemu/layout.h"
#include "backends/tool.h"
#include "base/fd.h"
#include "base/log.h"
#include "base/tree.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#define BLOCK 4096
#define BLOCKS_IN_GROUP (8UL * BLOCK)
/* Growing the file system adds groups like the first, so this also sets how many files fit then. */
#define INODES_IN_GROUP 8192
#define INODE_BYTES 256
#define FIRST_FREE_INODE 12
#define JOURNAL_MB 12
#define MAKE_TIMEOUT_MS 3600000
#define SUPERBLOCK_AT 1024

/* The start of ext4's, little-endian. */
struct superblock {
	uint32_t inodes;
	uint32_t blocks;
	uint32_t reserved_blocks;
	uint32_t free_blocks;
	uint32_t free_inodes;
};

struct needs {
	uint64_t blocks;
	uint64_t inodes;
};

/* An ordinary user's PATH may lack sbin. */
static int run_e2fsprogs(const char *const *argv, const char *input, struct error *err)
{
	const char *path = getenv("PATH");
	auto_free char *variable =
		mem_printf("PATH=%s:/usr/sbin:/sbin", path != NULL ? path : "/usr/bin");
	return tool_run(&(struct tool){.argv = argv,
				       .env = ARGV(variable),
				       .package = "e2fsprogs",
				       .input = input,
				       .timeout_ms = MAKE_TIMEOUT_MS},
			err);
}

int base_disk_check_tools(struct error *err)
{
	return run_e2fsprogs(ARGV("mke2fs", "-V"), NULL, err);
}

static int read_superblock(const char *path, struct superblock *block, struct error *err)
{
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || pread(fd, block, sizeof *block, SUPERBLOCK_AT) != sizeof *block)
		return fail_errno(err, "cannot read %s", path);
	return 0;
}

static int measure(const char *root, struct needs *needs, struct error *err)
{
	auto_tree FTS *tree = tree_open(root, false);
	uint64_t bytes = 0;
	for (FTSENT *entry; tree != NULL && (entry = tree_read(tree)) != NULL;) {
		if (entry->fts_info == FTS_DP || entry->fts_info == FTS_NS)
			continue;
		const struct stat *status = entry->fts_statp;
		uint64_t size = roundup((uint64_t)status->st_size, BLOCK);
		/* Each name of a file pays its share, and for its entry in a directory. */
		bytes += S_ISDIR(status->st_mode) ? BLOCK : size / MAX(status->st_nlink, 1);
		bytes += 2 * (8 + (uint64_t)entry->fts_namelen);
		needs->inodes++;
	}
	if (errno != 0)
		return fail_errno(err, "cannot read %s", root);
	needs->blocks = bytes / BLOCK;
	return 0;
}

static void add_overhead(struct needs *needs)
{
	/* For extents, attributes and bitmaps. */
	needs->blocks += needs->blocks / 100 + (JOURNAL_MB + 4) * MIB / BLOCK;
	/* The journal may take at most half. */
	needs->blocks = MAX(needs->blocks, (2 * JOURNAL_MB + 1) * MIB / BLOCK);
	needs->inodes += INODES_IN_GROUP / 8;
	for (uint64_t groups = 1;; groups++) {
		uint64_t inodes = MAX(needs->inodes, groups * INODES_IN_GROUP);
		uint64_t blocks = needs->blocks + inodes * INODE_BYTES / BLOCK;
		/* A group has at most as many inodes as blocks. */
		if (MAX(blocks, inodes) > groups * BLOCKS_IN_GROUP)
			continue;
		/* mke2fs drops a last group that is little more than its own tables. */
		uint64_t least = (groups - 1) * BLOCKS_IN_GROUP +
				 inodes / groups * INODE_BYTES / BLOCK + 256;
		*needs = (struct needs){MAX(blocks, least), inodes};
		return;
	}
}

/* An ordinary user's image is all that user's. mke2fs gives out inodes in order, so no file need
 * be named. */
static int give_to_root(const char *path, struct error *err)
{
	struct superblock block = {0};
	if (read_superblock(path, &block, err) < 0)
		return -1;
	auto_buf struct buf script = {0};
	uint32_t used = le32toh(block.inodes) - le32toh(block.free_inodes);
	for (uint32_t inode = FIRST_FREE_INODE; inode <= used; inode++)
		buf_printf(&script, "sif <%u> uid 0\nsif <%u> gid 0\n", inode, inode);
	return run_e2fsprogs(ARGV("debugfs", "-w", "-f", "-", path), buf_text(&script), err);
}

static int build(const struct box *box, const char *directory, const void *root, struct error *err)
{
	struct needs needs = {0};
	box_report(box, "making a disk of the image");
	if (measure(root, &needs, err) < 0)
		return -1;
	box_report(box, "making a disk of the image: %ju files, %ju MiB", (uintmax_t)needs.inodes,
		   (uintmax_t)(needs.blocks * BLOCK / MIB));
	add_overhead(&needs);
	auto_free char *path = mem_printf("%s/" VM_BASE_DISK, directory);
	auto_free char *journal = mem_printf("size=%d", JOURNAL_MB);
	/* Named one by one, since the host's defaults may be newer than the kernel. */
	static const char features[] =
		"none,has_journal,ext_attr,dir_index,filetype,meta_bg,extent,flex_bg,sparse_super,"
		"large_file,huge_file,dir_nlink,extra_isize,metadata_csum";
	if (run_e2fsprogs(ARGV("mke2fs", "-q", "-F", "-t", "ext4", "-O", features, "-m", "0", "-b",
			       LOG_NUMBER(BLOCK), "-I", LOG_NUMBER(INODE_BYTES), "-N",
			       LOG_NUMBER(needs.inodes), "-J", journal, "-E",
			       "root_owner=0:0,lazy_itable_init=1,lazy_journal_init=1", "-d", root,
			       path, LOG_NUMBER(needs.blocks)),
			  NULL, err) < 0)
		return -1;
	return geteuid() == 0 ? 0 : give_to_root(path, err);
}

int base_disk_provide(const struct box *box, struct error *err)
{
	if (box_entry_exists(box, VM_FILES "/" VM_BASE_DISK))
		return 0;
	auto_image struct image image = {0};
	if (image_prepare(box, &image, err) < 0 ||
	    box_write_json(box, VM_FILES "/" VM_ENVIRONMENT, image.environment, err) < 0)
		return -1;
	auto_free char *entry = mem_printf("%s/qemu", image.directory);
	struct cached base = {.what = "the image's disk",
			      .entry = entry,
			      .files = ARGV(VM_BASE_DISK),
			      .build = build,
			      .context = image.root};
	if (cache_provide(box, &base, err) < 0)
		return error_wrap(err, "cannot make a disk of the image");
	return 0;
}

int base_disk_measure(const struct box *box, struct base_disk *disk, struct error *err)
{
	auto_free char *path = box_path_of(box, VM_FILES "/" VM_BASE_DISK);
	struct superblock block = {0};
	if (read_superblock(path, &block, err) < 0)
		return -1;
	*disk = (struct base_disk){.bytes = (uint64_t)le32toh(block.blocks) * BLOCK,
				   .free_bytes = (uint64_t)le32toh(block.free_blocks) * BLOCK};
	return 0;
}
