/* Makes a tar archive of chosen files, a piece at a time. Modes, times and symbolic links are kept;
 * owners are not, and each name of a hard-linked file gets its own copy. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

struct tar_packer;

enum tar_reach {
	TAR_ALONE, /* just this file, link or directory */
	TAR_TREE,  /* what `path` leads to, and all below it */
};

struct tar_survey {
	uint64_t bytes;   /* of the archive, if nothing changes meanwhile */
	uint64_t skipped; /* sockets, FIFOs and devices, which are left out */
};

struct tar_packer *tar_packer_new(void);
void tar_packer_free(struct tar_packer **packer);
#define auto_tar_packer __attribute__((cleanup(tar_packer_free)))

/* Adds `path` under `name`. For a directory, an empty name puts its content at the top. */
void tar_packer_add(struct tar_packer *packer, const char *path, const char *name,
		    enum tar_reach reach);
/* Goes through all that was added without reading it, and fails if something cannot be read. */
int tar_packer_survey(struct tar_packer *packer, struct tar_survey *survey, struct error *err);
/* Appends the next piece, of about 128 KiB. Returns 0 if that was the last, else 1 or -1. */
int tar_pack(struct tar_packer *packer, struct buf *out, struct error *err);
/* Makes tar_pack start again. */
void tar_packer_rewind(struct tar_packer *packer);
