#include "sessions/store/scrub_page.h"

#include "base/buf.h"

#include <string.h>
#include <sys/param.h>

#define FILE_HEADER_SIZE 100
#define LOCK_BYTE_OFFSET (1024 * MIB)
#define POINTER_SIZE 4
#define MAP_ENTRY_SIZE 5
/* Zeros after a page in memory, so that a cell's head can be read before it is checked. */
#define PAGE_SLACK 32

/* As the pointer map has them. */
enum page_use {
	USE_ROOT = 1,
	USE_FREE,
	USE_FIRST_OVERFLOW,
	USE_LATER_OVERFLOW,
	USE_TREE,
};

enum tree_kind {
	INDEX_INTERIOR = 2,
	TABLE_INTERIOR = 5,
	INDEX_LEAF = 10,
	TABLE_LEAF = 13,
};

struct map_entry {
	enum page_use use;
	uint32_t parent;
};

static int refuse(uint32_t number, struct error *err)
{
	return fail(err, E_INTERNAL, "page %u of the journal is damaged, or cannot be read",
		    number);
}

static int64_t offset_of(const struct scrubber *scrubber, uint32_t number)
{
	return (int64_t)((number - 1) * scrubber->page_size);
}

static bool read_part(const struct scrubber *scrubber, uint32_t number, size_t start, void *into,
		      size_t length)
{
	return number >= 1 && number <= scrubber->page_count &&
	       scrubber->file->pMethods->xRead(scrubber->file, into, (int)length,
					       offset_of(scrubber, number) + (int64_t)start) ==
		       SQLITE_OK;
}

static uint32_t lock_page(const struct scrubber *scrubber)
{
	return (uint32_t)(LOCK_BYTE_OFFSET / scrubber->page_size) + 1;
}

static uint32_t map_page_for(const struct scrubber *scrubber, uint32_t number)
{
	uint32_t group = (uint32_t)(scrubber->page_size / MAP_ENTRY_SIZE) + 1;
	uint32_t map = (number - 2) / group * group + 2;
	return map + (map == lock_page(scrubber));
}

/* Its `use` is 0 if it cannot be read. */
static struct map_entry look_up(const struct scrubber *scrubber, uint32_t number)
{
	if (number == 1)
		return (struct map_entry){USE_ROOT, 0};
	uint32_t map = map_page_for(scrubber, number);
	uint8_t entry[MAP_ENTRY_SIZE];
	if (number <= map ||
	    !read_part(scrubber, map, (number - map - 1) * sizeof entry, entry, sizeof entry))
		return (struct map_entry){0};
	return (struct map_entry){entry[0], load_u32(entry + 1)};
}

static size_t load_u16(const uint8_t *bytes)
{
	return (size_t)bytes[0] << 8 | bytes[1];
}

static uint64_t take_varint(const uint8_t **bytes)
{
	uint64_t value = 0;
	for (int i = 0; i < 8; i++) {
		uint8_t byte = *(*bytes)++;
		value = value << 7 | (byte & 0x7f);
		if (byte < 0x80)
			return value;
	}
	return value << 8 | *(*bytes)++;
}

/* B-tree pages */

struct tree_page {
	enum tree_kind kind;
	size_t pointers; /* where the cells' offsets start */
	size_t cell_count;
	size_t content;
	size_t first_free_block;
};

static bool read_tree_page(const struct scrubber *scrubber, uint32_t number, uint8_t *page,
			   struct tree_page *tree)
{
	if (!read_part(scrubber, number, 0, page, scrubber->page_size))
		return false;
	size_t start = number == 1 ? FILE_HEADER_SIZE : 0;
	const uint8_t *header = page + start;
	bool is_leaf = header[0] == INDEX_LEAF || header[0] == TABLE_LEAF;
	*tree = (struct tree_page){
		.kind = header[0],
		.pointers = start + (is_leaf ? 8 : 12),
		.first_free_block = load_u16(header + 1),
		.cell_count = load_u16(header + 3),
		.content = load_u16(header + 5),
	};
	return (is_leaf || header[0] == INDEX_INTERIOR || header[0] == TABLE_INTERIOR) &&
	       tree->pointers + 2 * tree->cell_count <= tree->content &&
	       tree->content <= scrubber->page_size;
}

/* Returns whether that changed anything. */
static bool zero(uint8_t *page, size_t from, size_t to)
{
	if (from == to ||
	    (page[from] == 0 && memcmp(page + from, page + from + 1, to - from - 1) == 0))
		return false;
	memset(page + from, 0, to - from);
	return true;
}

/* These three return 1 if they changed scrubber->page, else 0; or -1. */

static int scrub_tree_page(struct scrubber *scrubber, uint32_t number)
{
	uint8_t *page = scrubber->page;
	struct tree_page tree;
	if (!read_tree_page(scrubber, number, page, &tree))
		return -1;
	bool changed = zero(page, tree.pointers + 2 * tree.cell_count, tree.content);
	for (size_t block = tree.first_free_block, end = tree.content; block != 0;
	     block = load_u16(page + block)) {
		if (block < end || block + 4 > scrubber->page_size)
			return -1;
		end = block + load_u16(page + block + 2);
		if (end < block + 4 || end > scrubber->page_size)
			return -1;
		changed |= zero(page, block + 4, end);
	}
	return changed;
}

/* How many bytes overflow from the cell of page `number` whose overflow starts at `first`, or 0. */
static uint64_t overflow_size(struct scrubber *scrubber, uint32_t number, uint32_t first)
{
	size_t size = scrubber->page_size;
	struct tree_page tree;
	if (!read_tree_page(scrubber, number, scrubber->owner, &tree) ||
	    tree.kind == TABLE_INTERIOR)
		return 0;
	size_t local_max = tree.kind == TABLE_LEAF ? size - 35 : (size - 12) * 64 / 255 - 23;
	size_t local_min = (size - 12) * 32 / 255 - 23;
	for (size_t i = 0; i < tree.cell_count; i++) {
		const uint8_t *cell = scrubber->owner +
				      MIN(load_u16(scrubber->owner + tree.pointers + 2 * i), size);
		cell += tree.kind == INDEX_INTERIOR ? POINTER_SIZE : 0;
		uint64_t payload = take_varint(&cell);
		if (tree.kind == TABLE_LEAF)
			take_varint(&cell);
		if (payload <= local_max)
			continue;
		size_t local = local_min + (payload - local_min) % (size - POINTER_SIZE);
		local = local <= local_max ? local : local_min;
		if ((size_t)(cell - scrubber->owner) + local + POINTER_SIZE <= size &&
		    load_u32(cell + local) == first)
			return payload - local;
	}
	return 0;
}

/* Only the last of a chain has room left. */
static int scrub_overflow_page(struct scrubber *scrubber, uint32_t number)
{
	if (!read_part(scrubber, number, 0, scrubber->page, POINTER_SIZE))
		return -1;
	if (load_u32(scrubber->page) != 0)
		return 0;
	uint32_t first = number;
	uint64_t earlier_pages = 0;
	struct map_entry entry;
	while ((entry = look_up(scrubber, first)).use == USE_LATER_OVERFLOW &&
	       earlier_pages++ < scrubber->page_count)
		first = entry.parent;
	size_t room = scrubber->page_size - POINTER_SIZE;
	uint64_t size =
		entry.use == USE_FIRST_OVERFLOW ? overflow_size(scrubber, entry.parent, first) : 0;
	if (size == 0 || (size - 1) / room != earlier_pages ||
	    !read_part(scrubber, number, 0, scrubber->page, scrubber->page_size))
		return -1;
	return zero(scrubber->page, POINTER_SIZE + (size - 1) % room + 1, scrubber->page_size);
}

static int scrub_free_page(struct scrubber *scrubber, uint32_t number)
{
	if (!read_part(scrubber, number, 0, scrubber->page, scrubber->page_size))
		return -1;
	size_t used = 0;
	if (map_get(&scrubber->trunks, NUMBER_KEY(number)) != NULL)
		used = POINTER_SIZE * (2 + (size_t)load_u32(scrubber->page + POINTER_SIZE));
	return used <= scrubber->page_size ? zero(scrubber->page, used, scrubber->page_size) : -1;
}

int scrub_page(struct scrubber *scrubber, uint32_t number, struct error *err)
{
	/* The lock page is never written, and neither kind ever holds anything else. */
	if (number == lock_page(scrubber) ||
	    (number > 1 && number == map_page_for(scrubber, number)))
		return 0;
	enum page_use use = look_up(scrubber, number).use;
	int changed = -1;
	if (use == USE_ROOT || use == USE_TREE)
		changed = scrub_tree_page(scrubber, number);
	else if (use == USE_FIRST_OVERFLOW || use == USE_LATER_OVERFLOW)
		changed = scrub_overflow_page(scrubber, number);
	else if (use == USE_FREE)
		changed = scrub_free_page(scrubber, number);
	if (changed < 0)
		return refuse(number, err);
	if (changed > 0 && scrubber->file->pMethods->xWrite(
				   scrubber->file, scrubber->page, (int)scrubber->page_size,
				   offset_of(scrubber, number)) != SQLITE_OK)
		return fail(err, E_UNAVAILABLE, "cannot write to the journal");
	return 0;
}

int scrubber_open(struct scrubber *scrubber, struct error *err)
{
	uint8_t header[FILE_HEADER_SIZE];
	scrubber->page_count = 1;
	if (!read_part(scrubber, 1, 0, header, sizeof header))
		return refuse(1, err);
	scrubber->page_size = load_u16(header + 16);
	scrubber->page_count = load_u32(header + 28);
	bool reserves_bytes = header[20] != 0;
	bool has_pointer_map = load_u32(header + 52) != 0;
	if (scrubber->page_size < 512 || reserves_bytes || !has_pointer_map)
		return fail(err, E_UNSUPPORTED,
			    "the journal was rebuilt with another page_size or auto_vacuum");
	scrubber->page = mem_alloc(scrubber->page_size);
	scrubber->owner = mem_alloc(scrubber->page_size + PAGE_SLACK);
	for (uint32_t trunk = load_u32(header + 32); trunk != 0; trunk = load_u32(scrubber->page)) {
		if (map_get(&scrubber->trunks, NUMBER_KEY(trunk)) != NULL ||
		    !read_part(scrubber, trunk, 0, scrubber->page, POINTER_SIZE))
			return refuse(trunk, err);
		map_put(&scrubber->trunks, NUMBER_KEY(trunk), scrubber);
	}
	return 0;
}

int scrubber_sync(struct scrubber *scrubber, struct error *err)
{
	if (scrubber->file->pMethods->xSync(scrubber->file, SQLITE_SYNC_NORMAL) != SQLITE_OK)
		return fail(err, E_UNAVAILABLE, "cannot sync the journal");
	return 0;
}

void scrubber_free(struct scrubber *scrubber)
{
	map_clear(&scrubber->trunks);
	free(scrubber->page);
	free(scrubber->owner);
}
