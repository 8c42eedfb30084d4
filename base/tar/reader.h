/* Reads a tar archive that arrives in pieces, and shows its entries to a visitor. */
#pragma once

#include "base/tar/header.h"

/* Each returns -1 after filling `err`. Only a plain file has content. */
struct tar_visitor {
	int (*begin)(void *context, const struct tar_header *entry, struct error *err);
	int (*content)(void *context, const void *data, size_t length, struct error *err);
	int (*end)(void *context, const struct tar_header *entry, struct error *err);
};

/* Set the first two in a zeroed one. */
struct tar_reader {
	const struct tar_visitor *visitor;
	void *context;
	struct buf gathered; /* of a header, or of an extension's content */
	struct tar_header entry;
	struct tar_header extended;
	bool began;
	bool ended;
	uint64_t content_left;
	size_t padding_left;
	uint64_t entries;
};

/* Pieces may be cut anywhere. After a failure, the reader can only be freed. */
int tar_read(struct tar_reader *reader, const void *data, size_t length, struct error *err);
/* Fails if the archive was cut short. Without `needs_mark`, it may stop after any whole entry. */
int tar_read_end(struct tar_reader *reader, bool needs_mark, struct error *err);
void tar_reader_free(struct tar_reader *reader);
