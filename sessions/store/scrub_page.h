/* Zeroing the unused bytes of one page, in a database with auto_vacuum that nobody is writing to.
 * It follows https://www.sqlite.org/fileformat2.html, and fails rather than change a page that it
 * does not understand. */
#pragma once

#include "base/error.h"
#include "base/map.h"

#include <sqlite3.h>

/* Set `file` in a zeroed one. */
struct scrubber {
	sqlite3_file *file;
	size_t page_size;
	uint32_t page_count;
	struct map trunks; /* the free pages that list the others */
	uint8_t *page;
	uint8_t *owner; /* the page with the cell that `page` is the overflow of */
};

int scrubber_open(struct scrubber *scrubber, struct error *err);
int scrub_page(struct scrubber *scrubber, uint32_t number, struct error *err);
int scrubber_sync(struct scrubber *scrubber, struct error *err);
void scrubber_free(struct scrubber *scrubber);
