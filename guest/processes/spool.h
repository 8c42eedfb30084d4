/* Keeps each process's events, as ready-made frames, until the server acknowledges them.
 *
 * A queue is a list of segments. The newest is always in memory, outside any budget, so that one
 * process's flood never blocks another. Older ones stay in memory while the shared budget lasts,
 * and then go to slots in the spool file. */
#pragma once

#include "base/link.h"

#include <sys/queue.h>

/* Two events of the largest size, and a few small ones. */
#define SPOOL_SEGMENT_SIZE (2 * LINK_DATA_MAX + 4 * KIB)

struct spool;
struct segment;

struct spool_queue {
	struct spool *spool;
	uint32_t channel;
	uint64_t last_sequence;
	uint64_t unsent_bytes;
	TAILQ_HEAD(segment_list, segment) segments;
	struct segment *unsent; /* the first with something to send, or NULL */
	TAILQ_ENTRY(spool_queue) entry;
	TAILQ_ENTRY(spool_queue) turn; /* in line to send, while `unsent` is set */
};

/* `fd` stays the caller's. */
struct spool *spool_new(int fd, uint64_t file_bytes, size_t memory_bytes);
/* Its queues must be closed first. */
void spool_free(struct spool *spool);
/* Releases spare memory, and the file's space if no slot is in use. */
void spool_trim(struct spool *spool);

void spool_open(struct spool *spool, struct spool_queue *queue, uint32_t channel);
void spool_close(struct spool_queue *queue);

/* The longest body that may be appended now within the limits. After 0, ask again when something
 * has been acknowledged, or later, since the disk may have been full. */
size_t spool_room(struct spool_queue *queue);
/* Never refuses, even if that takes memory beyond the budget. */
void spool_append(struct spool_queue *queue, enum link_event_kind kind, const void *body,
		  size_t length);
void spool_acknowledge(struct spool_queue *queue, uint64_t sequence);

bool spool_has_unsent(const struct spool *spool);
/* Appends whole frames, at most a segment of them, from the queue whose turn it is. There must be
 * something unsent. */
int spool_take(struct spool *spool, struct buf *out, struct error *err);
/* Makes all that is kept unsent again. */
void spool_rewind(struct spool *spool);
