#include "tests/torture/transcript.h"

#include "tests/torture/arena.h"

#include <string.h>
#include <sys/param.h>

static const char *const size_names[] = {"output_bytes", "stdout_bytes", "stderr_bytes"};

void transcript_open(struct transcript *transcript)
{
	pthread_mutex_init(&transcript->lock, NULL);
	transcript->log = mem_alloc(transcript->planned[BOTH] + 1);
	transcript->gap_from = SIZE_MAX;
	transcript->end = -1;
}

void transcript_free(struct transcript *transcript)
{
	pthread_mutex_destroy(&transcript->lock);
	free(transcript->log);
	json_decref(transcript->fate);
}

static enum stream stream_of(char letter)
{
	return letter >= 'a' ? STDOUT : STDERR;
}

static const char *plan_of(const struct transcript *transcript, enum stream stream)
{
	return (stream == STDOUT ? lower : upper) + transcript->base;
}

static void reach(struct transcript *transcript, enum stream stream, size_t end)
{
	verify(end <= transcript->planned[stream], "%s: %s reach %zu, but it writes only %zu",
	       transcript->path, size_names[stream], end, transcript->planned[stream]);
	pthread_mutex_lock(&transcript->lock);
	transcript->shown[stream] = MAX(transcript->shown[stream], end);
	pthread_mutex_unlock(&transcript->lock);
}

void saw_log(struct transcript *transcript, enum stream label, size_t offset, const void *data,
	     size_t length)
{
	reach(transcript, BOTH, offset + length);
	if (transcript->planned[STDERR] == 0)
		saw_stream(transcript, STDOUT, offset, data, length);
	pthread_mutex_lock(&transcript->lock);
	char *kept = transcript->log + offset;
	const char *fresh = data;
	for (size_t i = 0; i < length; i++) {
		verify(kept[i] == 0 || kept[i] == fresh[i], "%s: byte %zu was %c, and is now %c",
		       transcript->path, offset + i, kept[i], fresh[i]);
		verify(fresh[i] != 0 && (label == BOTH || label == stream_of(fresh[i])),
		       "%s: byte %zu is not of its stream", transcript->path, offset + i);
		kept[i] = fresh[i];
	}
	pthread_mutex_unlock(&transcript->lock);
}

void saw_stream(struct transcript *transcript, enum stream stream, size_t offset, const void *data,
		size_t length)
{
	reach(transcript, stream, offset + length);
	verify(length == 0 || memcmp(data, plan_of(transcript, stream) + offset, length) == 0,
	       "%s: wrong %s among the %zu from %zu", transcript->path, size_names[stream], length,
	       offset);
}

void saw_gap(struct transcript *transcript, size_t from, size_t to)
{
	verify(from < to, "%s: a gap from %zu to %zu", transcript->path, from, to);
	reach(transcript, BOTH, to);
	pthread_mutex_lock(&transcript->lock);
	transcript->gap_from = MIN(transcript->gap_from, from);
	transcript->gap_to = MAX(transcript->gap_to, to);
	pthread_mutex_unlock(&transcript->lock);
	tally(GAP_REPORTED);
}

void saw_end(struct transcript *transcript, size_t offset)
{
	pthread_mutex_lock(&transcript->lock);
	verify(transcript->end < 0 || (size_t)transcript->end == offset,
	       "%s: the log ended at %lld, and now at %zu", transcript->path,
	       (long long)transcript->end, offset);
	transcript->end = (int64_t)offset;
	pthread_mutex_unlock(&transcript->lock);
}

static void saw_fate(struct transcript *transcript, const json_t *status)
{
	static const char *const fixed[] = {"state",  "exit_code",   "signal",  "reason",
					    "number", "exit_offset", "ended_at"};
	pthread_mutex_lock(&transcript->lock);
	if (transcript->fate == NULL)
		transcript->fate = json_deep_copy(status);
	for (size_t i = 0; i < COUNT(fixed); i++)
		verify(json_equal(json_object_get(status, fixed[i]),
				  json_object_get(transcript->fate, fixed[i])),
		       "%s: its %s changed, from %.900s to %.900s", transcript->path, fixed[i],
		       json_dumps(transcript->fate, 0), json_dumps(status, 0));
	pthread_mutex_unlock(&transcript->lock);
}

void saw_status(struct transcript *transcript, const json_t *status)
{
	for (enum stream stream = BOTH; stream <= STDERR; stream++)
		reach(transcript, stream, (size_t)json_get_int(status, size_names[stream], -1));
	if (json_get_text(status, "ended_at", NULL) != NULL)
		saw_fate(transcript, status);
	else
		verify(json_is_null(json_object_get(status, "exit_code")),
		       "%s has an exit code before its end", transcript->path);
	if (!json_get_bool(status, "output_open"))
		saw_end(transcript, (size_t)json_get_int(status, "output_bytes", -1));
	if (json_object_get(status, "stdout") == NULL || json_get_bool(status, "truncated"))
		return;
	for (enum stream stream = STDOUT; stream <= STDERR; stream++) {
		const char *text =
			json_get_text(status, stream == STDOUT ? "stdout" : "stderr", "");
		verify((int64_t)strlen(text) == json_get_int(status, size_names[stream], -1),
		       "%s: a wait gave %zu of its %s", transcript->path, strlen(text),
		       size_names[stream]);
		saw_stream(transcript, stream, 0, text, strlen(text));
	}
}

struct range {
	size_t from, to;
};

static struct range gap_of(const json_t *status)
{
	const json_t *gap = json_array_get(json_object_get(status, "gaps"), 0);
	return (struct range){(size_t)json_get_int(gap, "from", 0),
			      (size_t)json_get_int(gap, "to", 0)};
}

static void settle_gap(const struct transcript *transcript, struct range gap, size_t size)
{
	verify(transcript->gap_to == 0 ||
		       (transcript->gap_from >= gap.from && transcript->gap_to <= gap.to),
	       "%s: readers were denied %zu to %zu, but its gap is %zu to %zu", transcript->path,
	       transcript->gap_from, transcript->gap_to, gap.from, gap.to);
	verify(gap.to == 0 ||
		       (gap.from >= LOG_HEAD_BYTES && gap.to + LOG_BYTES - LOG_HEAD_BYTES <= size),
	       "%s: retention may not drop %zu to %zu of %zu", transcript->path, gap.from, gap.to,
	       size);
}

void transcript_settle(struct transcript *transcript, const json_t *status)
{
	saw_status(transcript, status);
	for (enum stream stream = BOTH; stream <= STDERR; stream++)
		verify((int64_t)transcript->shown[stream] ==
			       json_get_int(status, size_names[stream], -1),
		       "%s: %zu %s were shown, but it ends as %.900s", transcript->path,
		       (size_t)transcript->shown[stream], size_names[stream],
		       json_dumps(status, 0));
	size_t size = transcript->shown[BOTH];
	struct range gap = gap_of(status);
	settle_gap(transcript, gap, size);
	size_t taken[3] = {0};
	for (size_t at = 0; at < size; at++) {
		bool is_dropped = at >= gap.from && at < gap.to;
		enum stream stream = is_dropped ? STDOUT : stream_of(transcript->log[at]);
		verify(is_dropped ||
			       transcript->log[at] == plan_of(transcript, stream)[taken[stream]],
		       "%s: byte %zu of %zu is wrong or missing", transcript->path, at, size);
		taken[stream]++;
	}
	verify(taken[STDOUT] == transcript->shown[STDOUT], "%s: its log holds %zu bytes of stdout",
	       transcript->path, taken[STDOUT]);
}

/* FNV-1a. */
uint64_t transcript_digest(const struct transcript *transcript, const json_t *status)
{
	struct range gap = gap_of(status);
	uint64_t digest = 0xcbf29ce484222325;
	for (size_t at = 0, size = transcript->shown[BOTH]; at < size; at++)
		if (at < gap.from || at >= gap.to)
			digest = (digest ^ (uint8_t)transcript->log[at]) * 0x100000001b3;
	return digest;
}
