#include "guest/processes/spool.h"

#include "base/clock.h"
#include "base/disk.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define FRAME_OVERHEAD (LINK_HEADER_SIZE + LINK_EVENT_HEADER_SIZE)
/* A segment with less room than this counts as full, so that output is not cut into crumbs. */
#define ROOM_MIN (4 * KIB)
#define SPARES_MAX 32
/* The server may share the disk, and needs room to store what is spooled. */
#define DISK_LEFT_FREE (64 * MIB)

struct segment {
	uint8_t *memory; /* NULL when it is in the file */
	uint32_t slot;
	size_t length;
	size_t sent;
	uint64_t last_sequence;
	TAILQ_ENTRY(segment) entry;
};

struct spool {
	int fd;
	uint32_t slots_max;
	uint32_t slots_made;
	struct buf free_slots; /* a stack of 4-byte slot numbers */
	size_t memory_max;     /* in segments, not counting each queue's newest */
	size_t memory_used;
	uint8_t *spares[SPARES_MAX];
	size_t spare_count;
	TAILQ_HEAD(, spool_queue) queues;
	TAILQ_HEAD(, spool_queue) turns;
};

struct spool *spool_new(int fd, uint64_t file_bytes, size_t memory_bytes)
{
	struct spool *spool = mem_alloc(sizeof *spool);
	spool->fd = fd;
	spool->slots_max = (uint32_t)MIN(file_bytes / SPOOL_SEGMENT_SIZE, UINT32_MAX);
	spool->memory_max = memory_bytes / SPOOL_SEGMENT_SIZE;
	TAILQ_INIT(&spool->queues);
	TAILQ_INIT(&spool->turns);
	return spool;
}

void spool_free(struct spool *spool)
{
	spool_trim(spool);
	buf_free(&spool->free_slots);
	free(spool);
}

void spool_trim(struct spool *spool)
{
	while (spool->spare_count > 0)
		munmap(spool->spares[--spool->spare_count], SPOOL_SEGMENT_SIZE);
	bool drained = spool->free_slots.length == spool->slots_made * sizeof(uint32_t);
	if (spool->slots_made > 0 && drained && ftruncate(spool->fd, 0) == 0) {
		spool->slots_made = 0;
		buf_free(&spool->free_slots);
	}
}

/* Mapped apart from the heap and kept out of forks, or every keeper would pin a stale copy. */
static uint8_t *take_memory(struct spool *spool)
{
	if (spool->spare_count > 0)
		return spool->spares[--spool->spare_count];
	void *memory = mmap(NULL, SPOOL_SEGMENT_SIZE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		abort();
	madvise(memory, SPOOL_SEGMENT_SIZE, MADV_DONTFORK);
	return memory;
}

static void release_memory(struct spool *spool, struct segment *segment)
{
	if (spool->spare_count < SPARES_MAX)
		spool->spares[spool->spare_count++] = segment->memory;
	else
		munmap(segment->memory, SPOOL_SEGMENT_SIZE);
	segment->memory = NULL;
}

static off_t slot_offset(uint32_t slot)
{
	return (off_t)slot * (off_t)SPOOL_SEGMENT_SIZE;
}

static bool move_to_file(struct spool *spool, struct segment *segment)
{
	struct buf *free_slots = &spool->free_slots;
	if (free_slots->length == 0) {
		if (spool->slots_made == spool->slots_max ||
		    disk_free_bytes(spool->fd) < DISK_LEFT_FREE)
			return false;
		buf_append_u32(free_slots, spool->slots_made++);
	}
	segment->slot = load_u32(free_slots->data + free_slots->length - sizeof(uint32_t));
	if (pwrite(spool->fd, segment->memory, segment->length, slot_offset(segment->slot)) !=
	    (ssize_t)segment->length)
		return false;
	free_slots->length -= sizeof(uint32_t);
	release_memory(spool, segment);
	return true;
}

static struct segment *newest(const struct spool_queue *queue)
{
	return TAILQ_LAST(&queue->segments, segment_list);
}

static size_t space_in(const struct segment *segment)
{
	return segment == NULL ? 0 : SPOOL_SEGMENT_SIZE - segment->length;
}

/* Finds the newest segment a lasting place, and starts another. */
static bool add_segment(struct spool_queue *queue, bool beyond_budget)
{
	struct spool *spool = queue->spool;
	struct segment *full = newest(queue);
	if (full != NULL) {
		bool in_budget = spool->memory_used < spool->memory_max;
		if (in_budget || !move_to_file(spool, full)) {
			if (!in_budget && !beyond_budget)
				return false;
			spool->memory_used++;
		}
	}
	struct segment *segment = mem_alloc(sizeof *segment);
	segment->memory = take_memory(spool);
	segment->last_sequence = queue->last_sequence;
	TAILQ_INSERT_TAIL(&queue->segments, segment, entry);
	return true;
}

/* Also sends the queue to the back of the line, or out of it. */
static void set_unsent(struct spool_queue *queue, struct segment *segment)
{
	if (queue->unsent != NULL)
		TAILQ_REMOVE(&queue->spool->turns, queue, turn);
	queue->unsent = segment != NULL && segment->length > 0 ? segment : NULL;
	if (queue->unsent != NULL)
		TAILQ_INSERT_TAIL(&queue->spool->turns, queue, turn);
}

void spool_open(struct spool *spool, struct spool_queue *queue, uint32_t channel)
{
	*queue = (struct spool_queue){.spool = spool, .channel = channel};
	TAILQ_INIT(&queue->segments);
	TAILQ_INSERT_TAIL(&spool->queues, queue, entry);
}

void spool_close(struct spool_queue *queue)
{
	spool_acknowledge(queue, queue->last_sequence);
	TAILQ_REMOVE(&queue->spool->queues, queue, entry);
}

size_t spool_room(struct spool_queue *queue)
{
	if (TAILQ_EMPTY(&queue->segments))
		return LINK_DATA_MAX;
	if (space_in(newest(queue)) < FRAME_OVERHEAD + ROOM_MIN && !add_segment(queue, false))
		return 0;
	return MIN(space_in(newest(queue)) - FRAME_OVERHEAD, LINK_DATA_MAX);
}

void spool_append(struct spool_queue *queue, enum link_event_kind kind, const void *body,
		  size_t length)
{
	if (space_in(newest(queue)) < FRAME_OVERHEAD + length)
		add_segment(queue, true);
	struct segment *segment = newest(queue);
	struct link_event event = {
		.sequence = ++queue->last_sequence,
		.kind = (uint8_t)kind,
		.time_ms = clock_wall_ms(),
		.body = body,
		.length = length,
	};
	/* The frame fits, so this view of the segment never has to grow. */
	struct buf view = {
		.data = segment->memory,
		.length = segment->length,
		.memory = segment->memory,
		.capacity = SPOOL_SEGMENT_SIZE,
	};
	link_append_event(&view, queue->channel, &event);
	queue->unsent_bytes += view.length - segment->length;
	segment->length = view.length;
	segment->last_sequence = event.sequence;
	if (queue->unsent == NULL)
		set_unsent(queue, segment);
}

void spool_acknowledge(struct spool_queue *queue, uint64_t sequence)
{
	struct spool *spool = queue->spool;
	struct segment *segment = TAILQ_FIRST(&queue->segments);
	while (segment != NULL && segment->last_sequence <= sequence) {
		struct segment *next = TAILQ_NEXT(segment, entry);
		queue->unsent_bytes -= segment->length - segment->sent;
		if (queue->unsent == segment)
			set_unsent(queue, next);
		if (segment->memory == NULL) {
			buf_append_u32(&spool->free_slots, segment->slot);
		} else {
			release_memory(spool, segment);
			spool->memory_used -= next != NULL;
		}
		TAILQ_REMOVE(&queue->segments, segment, entry);
		free(segment);
		segment = next;
	}
}

bool spool_has_unsent(const struct spool *spool)
{
	return !TAILQ_EMPTY(&spool->turns);
}

int spool_take(struct spool *spool, struct buf *out, struct error *err)
{
	struct spool_queue *queue = TAILQ_FIRST(&spool->turns);
	struct segment *segment = queue->unsent;
	size_t length = segment->length - segment->sent;
	if (segment->memory != NULL) {
		buf_append(out, segment->memory + segment->sent, length);
	} else {
		off_t offset = slot_offset(segment->slot) + (off_t)segment->sent;
		errno = EIO;
		if (pread(spool->fd, buf_reserve(out, length), length, offset) != (ssize_t)length)
			return fail_errno(err, "cannot read the spool file");
		out->length += length;
	}
	segment->sent = segment->length;
	queue->unsent_bytes -= length;
	set_unsent(queue, TAILQ_NEXT(segment, entry));
	return 0;
}

void spool_rewind(struct spool *spool)
{
	struct spool_queue *queue;
	TAILQ_FOREACH (queue, &spool->queues, entry) {
		struct segment *segment;
		TAILQ_FOREACH (segment, &queue->segments, entry) {
			queue->unsent_bytes += segment->sent;
			segment->sent = 0;
		}
		set_unsent(queue, TAILQ_FIRST(&queue->segments));
	}
}
