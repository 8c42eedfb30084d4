#include "sessions/screen/renderer.h"

#include "base/fd.h"
#include "sessions/screen/emulator.h"

#include <errno.h>
#include <seccomp.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define CPU_SECONDS_MAX 5
#define TOKENS_PER_CLOCK_READING 64
/* No usual escape sequence is longer. */
#define TORN_BYTES_MAX 64

struct renderer {
	struct emulator emulator;
	struct buf pending; /* the start of an unfinished token */
	uint64_t offset;    /* of `pending` */
	uint64_t end;
};

/* Leaves the process its memory and its one socket. */
static bool confine(void)
{
	static const int allowed[] = {
		SCMP_SYS(read),          SCMP_SYS(write),   SCMP_SYS(brk),
		SCMP_SYS(mmap),          SCMP_SYS(munmap),  SCMP_SYS(mremap),
		SCMP_SYS(clock_gettime), SCMP_SYS(madvise), SCMP_SYS(exit_group),
	};
	json_object_seed(0);
	prctl(PR_SET_DUMPABLE, 0);
	setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS_MAX, CPU_SECONDS_MAX});
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
	bool ready = filter != NULL;
	for (size_t i = 0; i < COUNT(allowed) && ready; i++)
		ready = seccomp_rule_add(filter, SCMP_ACT_ALLOW, allowed[i], 0) == 0;
	return ready && seccomp_load(filter) == 0;
}

static void read_exactly(void *destination, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t got = read(STDIN_FILENO, (char *)destination + done, length - done);
		if (got <= 0)
			_exit(EXIT_FAILURE);
		done += (size_t)got;
	}
}

/* When drawing takes too long, the time that is left goes to the newest output. */
static bool is_behind(uint64_t bytes_left)
{
	struct timespec used = {0};
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	int64_t used_ms = used.tv_sec * 1000 + used.tv_nsec / 1000000;
	return (used_ms > 1000 && bytes_left > 256 * KIB) ||
	       (used_ms > 2000 && bytes_left > 4 * KIB);
}

static void advance(struct renderer *renderer, size_t length)
{
	buf_consume(&renderer->pending, length);
	renderer->offset += length;
}

/* After a gap, the first bytes may be the rest of a sequence or of a character. */
static size_t torn_length(const struct buf *log)
{
	for (size_t i = 0; i < MIN(log->length, TORN_BYTES_MAX); i++)
		if (log->data[i] < ' ')
			return i;
	return 0;
}

static void draw_log(struct renderer *renderer, uint64_t offset, const struct buf *log)
{
	struct emulator *emulator = &renderer->emulator;
	struct buf *pending = &renderer->pending;
	bool follows_gap = offset != renderer->offset + pending->length;
	if (follows_gap) {
		buf_free(pending);
		renderer->offset = offset;
	}
	buf_append(pending, log->data, log->length);
	if (follows_gap)
		advance(renderer, torn_length(pending));
	for (size_t count = 0;; count++) {
		if (count % TOKENS_PER_CLOCK_READING == 0)
			emulator->skimming = is_behind(renderer->end - renderer->offset);
		size_t taken = emulator_step(emulator, pending->data, pending->length);
		if (taken == 0)
			return;
		advance(renderer, taken);
	}
}

static int answer(struct renderer *renderer)
{
	struct picture picture;
	auto_buf struct buf repaint = {0};
	auto_buf struct buf text = {0};
	emulator_finish(&renderer->emulator, &picture);
	picture_repaint(&picture, &repaint);
	auto_json json_t *screen =
		json_pack("{s:i, s:i, s:o, s:{s:i, s:i, s:b}, s:I, s:o}", "rows", picture.rows,
			  "cols", picture.cols, "lines", picture_lines(&picture), "cursor", "row",
			  picture.cursor.row, "col", picture.cursor.col, "visible",
			  modes_get(&picture.modes, MODE_CURSOR_VISIBLE), "offset",
			  (json_int_t)renderer->offset, "repaint",
			  json_from_bytes(repaint.data, repaint.length));
	picture_free(&picture);
	json_append(&text, screen);
	return fd_write_all(STDOUT_FILENO, text.data, text.length);
}

void renderer_main(void)
{
	if (!confine())
		_exit(EXIT_FAILURE);
	struct renderer renderer = {0};
	struct buf payload = {0};
	for (;;) {
		struct record record;
		read_exactly(&record, sizeof record);
		payload.length = 0;
		read_exactly(buf_reserve(&payload, record.length), record.length);
		payload.length = record.length;
		if (record.kind == RECORD_BEGIN) {
			renderer.end = record.offset;
		} else if (record.kind == RECORD_SIZE) {
			emulator_resize(&renderer.emulator, record.rows, record.cols);
		} else if (record.kind == RECORD_REPAINT) {
			emulator_write(&renderer.emulator, payload.data, payload.length);
			renderer.offset = record.offset;
		} else if (record.kind == RECORD_LOG) {
			draw_log(&renderer, record.offset, &payload);
		} else {
			_exit(answer(&renderer) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
		}
	}
}
