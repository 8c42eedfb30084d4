/* The tar archive that an export writes, and its account of what it lacks. A failed write is kept
 * for archive_check, and later ones do nothing. */
#pragma once

#include "base/json.h"
#include "base/tar/header.h"

struct archive {
	const char *top;  /* the directory that holds every entry */
	const char *path; /* NULL for standard output */
	char *temporary;  /* where a regular file is written until it is whole; else NULL */
	int fd;
	struct buf pending;
	uint64_t size; /* of the open entry */
	uint64_t left;
	int write_errno;
	json_t *missing;  /* [{name, reason}] */
	bool is_complete; /* all that is missing no longer exists */
};

/* Both strings must outlive it. Close it even after a failure. */
int archive_open(struct archive *archive, const char *path, const char *top, struct error *err);
/* Ends the archive, and gives it its name. */
int archive_commit(struct archive *archive, struct error *err);
/* Without a commit, this removes the file, or leaves a stream that tar reports as broken. */
void archive_close(struct archive *archive);
#define auto_archive __attribute__((cleanup(archive_close)))
/* Fails after a failed write or an interrupt. */
int archive_check(const struct archive *archive, struct error *err);

/* Names are relative to the top. */
void archive_begin(struct archive *archive, const struct tar_header *entry);
void archive_begin_file(struct archive *archive, const char *name, uint64_t size);
/* Drops what does not fit the entry. */
void archive_write(struct archive *archive, const void *data, size_t length);
/* Fills the rest of the entry with zeroes. Safe when none is open. */
void archive_end(struct archive *archive);
void archive_add_json(struct archive *archive, const char *name, const json_t *value);

enum absence {
	ABSENT_FOR_GOOD, /* the server no longer has it */
	ABSENT_UNSAVED,
};

/* Says so on standard error and in the archive. */
void archive_note(struct archive *archive, enum absence absence, const char *name,
		  const char *format, ...) PRINTF(4, 5);
