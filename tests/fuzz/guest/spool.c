/* The spool against a model. Each two bytes of the input are a step. Every event comes out in order
 * and unchanged, and after a rewind so do all that were not acknowledged. */
#include "guest/processes/spool.h"
#include "base/fd.h"
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>
#include <sys/stat.h>

#define STEPS_MAX 64
#define FILE_BYTES (2 * SPOOL_SEGMENT_SIZE)

struct process {
	struct spool_queue queue;
	size_t lengths[STEPS_MAX + 1]; /* by sequence number */
	uint64_t acknowledged;
	uint64_t sent; /* the last on this connection, or 0 */
};

/* Each event's body is another window on this. */
static uint8_t pattern[LINK_DATA_MAX + STEPS_MAX + 1];

static void append(struct process *process, size_t length)
{
	uint64_t sequence = process->queue.last_sequence + 1;
	process->lengths[sequence] = length;
	spool_append(&process->queue, EVENT_STDOUT, pattern + sequence, length);
}

static void take(struct spool *spool, struct process *processes)
{
	static struct buf out;
	struct error err;
	CHECK(spool_take(spool, &out, &err) == 0);
	CHECK(out.length > 0 && out.length <= LINK_WINDOW_SLACK);
	while (out.length > 0) {
		struct link_frame frame;
		struct link_event event;
		CHECK(link_parse(out.data, out.length, LINK_GUEST_PAYLOAD_MAX, &frame, &err) == 1);
		CHECK(link_parse_event(&frame, &event, &err) == 0);
		struct process *process = &processes[frame.channel - 1];
		CHECK(event.sequence > process->sent &&
		      event.sequence <= MAX(process->sent, process->acknowledged) + 1);
		CHECK(inputs_equal((struct input){event.body, event.length},
				   (struct input){pattern + event.sequence,
						  process->lengths[event.sequence]}));
		process->sent = event.sequence;
		buf_consume(&out, LINK_HEADER_SIZE + frame.length);
	}
}

static void step(struct spool *spool, struct process processes[2], uint8_t letter, uint8_t amount)
{
	struct process *process = &processes[amount % 2];
	size_t length = MIN((size_t)amount * amount * 2, LINK_DATA_MAX);
	if (letter == 'w') {
		size_t room = spool_room(&process->queue);
		if (room > 0)
			append(process, MIN(length, room));
	} else if (letter == 'f') {
		append(process, length);
	} else if (letter == 't' && spool_has_unsent(spool)) {
		take(spool, processes);
	} else if (letter == 'a') {
		uint64_t sequence = MIN(amount / 2, process->queue.last_sequence);
		process->acknowledged = MAX(process->acknowledged, sequence);
		spool_acknowledge(&process->queue, sequence);
	} else if (letter == 'r') {
		processes[0].sent = processes[1].sent = 0;
		spool_rewind(spool);
	} else if (letter == 'm') {
		spool_trim(spool);
	}
}

static void run(struct input input)
{
	if (pattern[1] == 0)
		for (size_t i = 0; i < sizeof pattern; i++)
			pattern[i] = (uint8_t)(i % 251);
	auto_fd int fd = memfd_create("spool", MFD_CLOEXEC);
	struct spool *spool = spool_new(fd, FILE_BYTES, SPOOL_SEGMENT_SIZE);
	struct process processes[2] = {0};
	for (uint32_t i = 0; i < COUNT(processes); i++)
		spool_open(spool, &processes[i].queue, i + 1);
	for (int count = 0; count < STEPS_MAX && input.length > 0; count++) {
		uint8_t letter = take_byte(&input);
		step(spool, processes, letter, take_byte(&input));
	}

	while (spool_has_unsent(spool))
		take(spool, processes);
	struct stat status;
	CHECK(fstat(fd, &status) == 0 && status.st_size <= (off_t)FILE_BYTES);
	for (struct process *process = processes; process < processes + COUNT(processes);
	     process++) {
		CHECK(MAX(process->sent, process->acknowledged) == process->queue.last_sequence);
		CHECK(process->queue.unsent_bytes == 0);
		spool_close(&process->queue);
	}
	spool_free(spool);
}

static const struct input seeds[] = {
	SEED("w\2w\3t.f\0r.a\2t.m."),
	SEED("w\xfew\xfew\xfew\xfew\xfew\xfew\xfew\xfew\376f\376f\xfew\3t.t.a\x08r.w\xfem."),
	{0},
};

FUZZ_TARGET(spool, .run = run, .short_run = 400, .seeds = seeds)
