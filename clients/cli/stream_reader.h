/* Follows one stream of a process until its log closes, across gaps and broken connections.
 * Offsets count in that stream. */
#pragma once

#include "clients/cli/api.h"

struct stream_reader;

/* As for an attachment, except that `fd` is always 1. */
struct stream_reader_events {
	void (*output)(void *context, int fd, uint64_t offset, const uint8_t *data, size_t length);
	void (*gap)(void *context, uint64_t from, uint64_t to);
	void (*ended)(void *context, const struct error *err);
};

/* `address` and `stream` must outlive the reader. */
struct stream_reader *stream_reader_open(struct endpoint *endpoint,
					 const struct process_address *address, const char *stream,
					 uint64_t offset, const struct stream_reader_events *events,
					 void *context);
void stream_reader_set_reading(struct stream_reader *reader, bool reading);
void stream_reader_close(struct stream_reader *reader);
