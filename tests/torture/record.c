#include "tests/torture/record.h"

#include "base/id.h"
#include "tests/torture/reader.h"

#include <string.h>

struct record {
	char name[ID_SIZE];
	struct transcript blank;
	char *status;
	uint64_t digest;
	bool surely_ran;
};

void record_add(struct worker *worker, const char *name, const struct transcript *transcript,
		const json_t *status)
{
	struct record record = {
		.blank.base = transcript->base,
		.status = json_dumps(status, JSON_COMPACT),
		.digest = transcript_digest(transcript, status),
		.surely_ran = transcript->shown[BOTH] > 0 ||
			      strcmp(json_get_text(status, "state", ""), "exited") == 0,
	};
	text_copy(record.name, sizeof record.name, name);
	memcpy(record.blank.path, transcript->path, sizeof transcript->path);
	memcpy(record.blank.planned, transcript->planned, sizeof transcript->planned);
	buf_append(&worker->records, &record, sizeof record);
}

static void check_runs(const struct record *record, const char *ran)
{
	const char *line = path_of("\n%s\n", record->name);
	const char *first = strstr(ran, line);
	verify(first != NULL || !record->surely_ran, "%s never ran", record->blank.path);
	verify(first == NULL || strstr(first + 1, line) == NULL, "%s ran twice",
	       record->blank.path);
}

static void check_journal(struct client *client, struct record *record)
{
	struct transcript *transcript = &record->blank;
	transcript_open(transcript);
	reader_follow(&(struct reader){client, transcript, .goal = SIZE_MAX});
	struct answer *answer = succeeded(client_call(client, "GET", transcript->path));
	auto_json json_t *before = json_loads(record->status, 0, NULL);
	verify(json_equal(before, answer->json), "%s was %.1500s and is now %.1500s",
	       transcript->path, record->status, buf_text(&answer->body));
	verify(transcript_digest(transcript, before) == record->digest, "the log of %s has changed",
	       transcript->path);
	transcript_free(transcript);
}

void records_check(struct worker *worker)
{
	struct client *client = &worker->client;
	struct answer *answer = succeeded(
		client_call(client, "GET", path_of("%s/files?path=ran", worker->arena->path)));
	auto_free char *ran = mem_printf("\n%s", buf_text(&answer->body));
	struct record *records = (struct record *)worker->records.data;
	for (size_t i = 0; i < worker->records.length / sizeof *records; i++) {
		check_runs(&records[i], ran);
		check_journal(client, &records[i]);
		free(records[i].status);
	}
	buf_free(&worker->records);
}
