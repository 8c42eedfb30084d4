/* Exporting processes, their logs, and sessions. */
#include "clients/cli/download.h"
#include "clients/cli/export/parts.h"

#include <inttypes.h>

/* Bytes of a log that go into one entry. */
struct span {
	struct archive *archive;
	struct process_address address;
	const char *stream; /* NULL for the whole log */
	int64_t to;
};

static char *begin_span(void *context)
{
	const struct span *span = context;
	int64_t left = (int64_t)span->archive->left;
	auto_free char *query = mem_printf(
		"/output?offset=%" PRId64 "&limit=%" PRId64 "%s%s", span->to - left, left,
		span->stream == NULL ? "" : "&stream=", span->stream == NULL ? "" : span->stream);
	return address_path(&span->address, query);
}

static int take_span(void *context, const uint8_t *data, size_t length, struct error *err)
{
	const struct span *span = context;
	archive_write(span->archive, data, length);
	return archive_check(span->archive, err) < 0 ? -1 : 1;
}

static int save_span(struct span *span, struct endpoint *endpoint, const char *file, int64_t from,
		     struct error *err)
{
	struct archive *archive = span->archive;
	auto_free char *name = mem_printf("processes/%s/%s", span->address.process, file);
	struct download download = {.endpoint = endpoint,
				    .uid = span->address.uid,
				    .begin = begin_span,
				    .take = take_span,
				    .context = span};
	archive_begin_file(archive, name, (uint64_t)(span->to - from));
	if (archive->left > 0 && download_run(&download, err) < 0 && err->code != E_GONE)
		return -1;
	if (archive->left > 0)
		archive_note(archive, ABSENT_UNSAVED, name,
			     "retention dropped bytes during the export, so the last %" PRIu64
			     " are zeroes here",
			     archive->left);
	archive_end(archive);
	return 0;
}

/* Each run of bytes between gaps gets a file, named for its offsets. */
static int save_around_gaps(struct span *span, struct endpoint *endpoint, const json_t *process,
			    struct error *err)
{
	const json_t *gaps = json_object_get(process, "gaps");
	int64_t length = json_get_int(process, "output_bytes", 0);
	auto_free char *directory = mem_printf("processes/%s", span->address.process);
	int64_t from = 0;
	for (size_t i = 0; i <= json_array_size(gaps); i++) {
		const json_t *gap = json_array_get(gaps, i);
		span->to = json_get_int(gap, "from", length);
		auto_free char *file =
			mem_printf("output.%" PRId64 "-%" PRId64 ".log", from, span->to);
		if (from < span->to && save_span(span, endpoint, file, from, err) < 0)
			return -1;
		from = json_get_int(gap, "to", length);
		if (gap != NULL)
			archive_note(span->archive, ABSENT_FOR_GOOD, directory,
				     "retention dropped bytes %" PRId64 "-%" PRId64 " of the log",
				     span->to, from);
	}
	return 0;
}

static int save_process(struct archive *archive, const struct remote *remote, const json_t *process,
			struct error *err)
{
	const char *id = json_get_text(process, "id", "");
	if (!id_is_valid(id))
		return fail(err, E_INTERNAL, "the answer is not a process; check SANDBAR_URL");
	struct span span = {.archive = archive, .address = remote->address};
	text_copy(span.address.process, ID_SIZE, id);
	auto_free char *directory = mem_printf("processes/%s", id);
	auto_free char *name = mem_printf("%s/process.json", directory);
	archive_add_json(archive, name, process);
	if (json_get_bool(process, "output_cut_short"))
		archive_note(archive, ABSENT_FOR_GOOD, directory,
			     "the sandbox ended early, so the end of the log may be missing");
	if (json_array_size(json_object_get(process, "gaps")) > 0)
		return save_around_gaps(&span, remote->endpoint, process, err);
	span.to = json_get_int(process, "output_bytes", 0);
	if (save_span(&span, remote->endpoint, "output.log", 0, err) < 0)
		return -1;
	span.stream = "stderr";
	span.to = json_get_int(process, "stderr_bytes", 0);
	return span.to > 0 ? save_span(&span, remote->endpoint, "stderr.log", 0, err) : 0;
}

int export_processes(struct archive *archive, const struct remote *remote, struct error *err)
{
	auto_free char *path =
		mem_printf("/v1/sandboxes/%s/processes?limit=1000", remote->address.sandbox);
	auto_json json_t *processes = api_list(remote->endpoint, path, err);
	if (processes == NULL)
		return -1;
	for (size_t i = json_array_size(processes); i-- > 0;)
		if (archive_check(archive, err) < 0 ||
		    save_process(archive, remote, json_array_get(processes, i), err) < 0)
			return -1;
	return 0;
}

static json_t *get_session(const struct remote *remote, const char *name, const char *query,
			   struct error *err)
{
	auto_free char *path =
		mem_printf("/v1/sandboxes/%s/sessions/%s%s", remote->address.sandbox, name, query);
	struct api_request request = {.method = "GET", .path = path, .uid = remote->address.uid};
	return api_call(remote->endpoint, &request, err);
}

static int save_session(struct archive *archive, const struct remote *remote, const char *name,
			struct error *err)
{
	if (!id_is_valid(name))
		return fail(err, E_INTERNAL, "the answer is not a session; check SANDBAR_URL");
	auto_free char *entry = mem_printf("sessions/%s.json", name);
	auto_json json_t *session = get_session(remote, name, "?values=true", err);
	if (session == NULL && err->code == E_FORBIDDEN) {
		archive_note(archive, ABSENT_UNSAVED, entry, "without values: %s", err->message);
		session = get_session(remote, name, "", err);
	}
	if (session != NULL)
		archive_add_json(archive, entry, session);
	else if (err->code == E_NOT_FOUND)
		archive_note(archive, ABSENT_FOR_GOOD, entry, "deleted during the export");
	else
		return -1;
	return archive_check(archive, err);
}

int export_sessions(struct archive *archive, const struct remote *remote, struct error *err)
{
	auto_free char *path = mem_printf("/v1/sandboxes/%s/sessions", remote->address.sandbox);
	auto_json json_t *sessions = api_list(remote->endpoint, path, err);
	size_t index;
	const json_t *session;
	json_array_foreach (sessions, index, session)
		if (save_session(archive, remote, json_get_text(session, "name", ""), err) < 0)
			return -1;
	return sessions == NULL ? -1 : 0;
}
