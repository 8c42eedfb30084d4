/* A reader of multipart/form-data that holds no more than one part's head. The caller pulls. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* RFC 2046 allows 70 characters. */
#define MULTIPART_DELIMITER_SIZE (sizeof "\r\n--" + 70)

struct multipart {
	char delimiter[MULTIPART_DELIMITER_SIZE];
	enum {
		MULTIPART_AT_START,
		MULTIPART_IN_PREAMBLE,
		MULTIPART_AFTER_DELIMITER,
		MULTIPART_IN_PART,
	} place;
};

struct multipart_event {
	enum {
		MULTIPART_NEEDS_MORE,
		MULTIPART_PART,     /* `bytes` is its file's name, and empty if it is no file */
		MULTIPART_DATA,     /* `bytes` is a piece of it */
		MULTIPART_PART_END, /* it is whole */
		MULTIPART_END,
	} kind;
	struct buf bytes; /* the caller frees it */
};

int multipart_begin(struct multipart *reader, const char *content_type, struct error *err);
/* Consumes from `input`. `event` must be zeroed. */
int multipart_next(struct multipart *reader, struct buf *input, struct multipart_event *event,
		   struct error *err);
