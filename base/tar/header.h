/* The headers of the ustar format, with the pax and GNU extensions. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#include <sys/types.h>
#include <time.h>

#define TAR_BLOCK ((size_t)512)

enum tar_type {
	TAR_FILE = '0',
	TAR_HARD_LINK = '1',
	TAR_SYMLINK = '2',
	TAR_CHARACTER_DEVICE = '3',
	TAR_BLOCK_DEVICE = '4',
	TAR_DIRECTORY = '5',
	TAR_FIFO = '6',
	/* The content of these describes the next entry, or the archive. */
	TAR_PAX = 'x',
	TAR_PAX_GLOBAL = 'g',
	TAR_LONG_NAME = 'L',
	TAR_LONG_TARGET = 'K',
};

struct tar_header {
	char type;
	char *name;
	char *target; /* of a link */
	mode_t mode;
	uint32_t uid, gid; /* read, but never written */
	uint64_t size;
	struct timespec modified;
	/* Only for extensions, whose zeroes could otherwise not be told from silence. */
	bool has_uid;
	bool has_gid;
	bool has_size;
	bool has_modified;
};

/* What follows content of this size, to fill its last block. */
size_t tar_padding(uint64_t size);
void tar_append_zeroes(struct buf *out, size_t count);
/* With a pax header before it, if ustar cannot say it all. */
void tar_append_header(struct buf *out, const struct tar_header *header);

/* Fills a zeroed header, which is then to be freed. */
int tar_parse_header(const uint8_t block[TAR_BLOCK], struct tar_header *header, struct error *err);
bool tar_is_extension(char type);
/* Adds what an extension's content says to `extended`. */
int tar_parse_extension(char type, struct buf *content, struct tar_header *extended,
			struct error *err);
/* Moves all that `extended` says into `header`. */
void tar_apply_extensions(struct tar_header *header, struct tar_header *extended);
/* Leaves it zeroed. */
void tar_header_free(struct tar_header *header);
