/* Reading a log in each way that there is, into its transcript. */
#pragma once

#include "tests/torture/transcript.h"

/* Input that goes over the reader's WebSocket. */
struct feed {
	const char *data;
	size_t length;
	bool closes;
	size_t acknowledged;
	bool was_dropped; /* refused or forgotten, which only a loss excuses */
};

struct reader {
	struct client *client;
	struct transcript *transcript;
	size_t offset; /* of the next byte */
	size_t goal;   /* it stops here, or where the log ends */
	struct feed *feed;
	bool has_ended; /* the log has */
};

/* Follows to the goal, in a new way after each broken connection. */
void reader_follow(struct reader *reader);
/* Tries once to read a part of what has been shown before. */
void read_again(struct client *client, struct transcript *transcript);

/* For the ways of reading. Each must go on exactly where the last one stopped. */
void reader_take_bytes(struct reader *reader, enum stream label, size_t offset, const void *data,
		       size_t length);
void reader_take_message(struct reader *reader, const char *type, const json_t *members);
/* One connection, in attachment.c. */
void reader_attach(struct reader *reader);
