/* POST /files: one file as the body, perhaps compressed, or several as its parts. Each is a call of
 * its own, and appears only if it arrived whole. */
#include "server/e2b/handlers.h"
#include "server/e2b/multipart.h"
#include "server/e2b/query.h"

#include <string.h>
#include <zlib.h>

#define INFLATE_BYTES (64 * KIB)
#define GZIP_WINDOW (16 + MAX_WBITS)
#define REPLY_BYTES_MAX (2 * MIB)

enum progress {
	PROGRESS_FAILED = -1,
	PROGRESS_MADE,
	PROGRESS_NEEDS_INPUT,
	PROGRESS_NEEDS_CALL, /* to have room again, or to end */
	PROGRESS_COMPLETE,
};

struct upload {
	enum progress (*advance)(struct errand *errand, struct error *err);
	struct multipart parts;
	z_stream gzip;
	bool gzip_is_whole;
	bool file_ended; /* and its call is yet to */
	size_t reply_bytes;
};

static void upload_free(void *state)
{
	struct upload *upload = state;
	inflateEnd(&upload->gzip);
	free(upload);
}

static void pump(struct errand *errand)
{
	struct upload *upload = errand->state;
	struct error err;
	enum progress progress = upload->file_ended ? PROGRESS_NEEDS_CALL : PROGRESS_MADE;
	while (progress == PROGRESS_MADE)
		progress = upload->advance(errand, &err);
	if (progress == PROGRESS_FAILED)
		errand_fail(errand, &err);
	else if (progress == PROGRESS_COMPLETE)
		errand_reply(errand, 200, json_incref(errand->items));
	else if (progress == PROGRESS_NEEDS_INPUT && errand->input_ended)
		errand_refuse(errand, E_INVALID, "the body ends in the middle of a file");
	else if (progress == PROGRESS_NEEDS_INPUT)
		errand_want_input(errand);
}

/* One file */

/* The Python SDK refuses any other member. */
static void on_written(struct errand *errand, json_t *info)
{
	struct upload *upload = errand->state;
	json_t *entry = json_pack("{s:s, s:s, s:s}", "name", e2b_file_name(info), "type", "file",
				  "path", json_get_text(info, "path", ""));
	upload->reply_bytes += json_text_length(entry);
	json_array_append_new(errand->items, entry);
	upload->file_ended = false;
	if (upload->reply_bytes > REPLY_BYTES_MAX)
		errand_refuse(errand, E_TOO_LARGE,
			      "only the first %zu files were written; send fewer at once",
			      json_array_size(errand->items));
	else
		pump(errand);
}

static void begin_file(struct errand *errand, const json_t *path)
{
	errand_call(errand, "writeFile", json_pack("{s:o}", "path", e2b_path(path)), on_written);
}

static enum progress write_file(struct errand *errand, const void *data, size_t length)
{
	return call_write(errand->call, data, length) ? PROGRESS_MADE : PROGRESS_NEEDS_CALL;
}

static enum progress end_file(struct errand *errand)
{
	((struct upload *)errand->state)->file_ended = true;
	call_end_body(errand->call);
	return PROGRESS_NEEDS_CALL;
}

/* The three kinds of body */

static enum progress advance_plain(struct errand *errand, struct error *err)
{
	if (errand->call == NULL)
		return PROGRESS_COMPLETE;
	if (errand->input.length == 0)
		return errand->input_ended ? end_file(errand) : PROGRESS_NEEDS_INPUT;
	enum progress progress = write_file(errand, errand->input.data, errand->input.length);
	buf_consume(&errand->input, errand->input.length);
	return progress;
}

static enum progress advance_gzip(struct errand *errand, struct error *err)
{
	struct upload *upload = errand->state;
	z_stream *gzip = &upload->gzip;
	if (errand->call == NULL)
		return PROGRESS_COMPLETE;
	if (upload->gzip_is_whole && errand->input.length == 0)
		return errand->input_ended ? end_file(errand) : PROGRESS_NEEDS_INPUT;
	if (upload->gzip_is_whole) /* another member follows */
		inflateReset(gzip);
	auto_buf struct buf plain = {0};
	gzip->next_in = errand->input.data;
	gzip->avail_in = (uInt)errand->input.length;
	gzip->next_out = buf_reserve(&plain, INFLATE_BYTES);
	gzip->avail_out = INFLATE_BYTES;
	int status = inflate(gzip, Z_NO_FLUSH);
	buf_consume(&errand->input, errand->input.length - gzip->avail_in);
	upload->gzip_is_whole = status == Z_STREAM_END;
	if (status == Z_BUF_ERROR)
		return PROGRESS_NEEDS_INPUT;
	if (status != Z_OK && status != Z_STREAM_END)
		return fail(err, E_INVALID, "the body is not valid gzip");
	return write_file(errand, plain.data, INFLATE_BYTES - gzip->avail_out);
}

/* The query's path is exact, where a part's name has been through a form's escaping. A part that is
 * no file has no call, and is skipped. */
static void begin_part(struct errand *errand, const struct buf *name)
{
	const json_t *path = json_object_get(errand->query, "path");
	if (name->length == 0)
		return;
	auto_json json_t *named = e2b_name_to_json(name->data, name->length);
	bool is_first = json_array_size(errand->items) == 0;
	begin_file(errand, is_first && json_string_length(path) > 0 ? path : named);
}

static enum progress advance_parts(struct errand *errand, struct error *err)
{
	struct upload *upload = errand->state;
	struct multipart_event event = {0};
	if (multipart_next(&upload->parts, &errand->input, &event, err) < 0)
		return PROGRESS_FAILED;
	auto_buf struct buf bytes = buf_take(&event.bytes);
	switch (event.kind) {
	case MULTIPART_PART:
		begin_part(errand, &bytes);
		return PROGRESS_MADE;
	case MULTIPART_DATA:
		return errand->call != NULL ? write_file(errand, bytes.data, bytes.length)
					    : PROGRESS_MADE;
	case MULTIPART_PART_END:
		return errand->call != NULL ? end_file(errand) : PROGRESS_MADE;
	case MULTIPART_END:
		return json_array_size(errand->items) > 0
			       ? PROGRESS_COMPLETE
			       : fail(err, E_INVALID, "the body has no part with a filename");
	default:
		return PROGRESS_NEEDS_INPUT;
	}
}

static int choose_kind(struct errand *errand, struct upload *upload, struct error *err)
{
	const char *type = http_header(errand->request, "content-type");
	const char *encoding = http_header(errand->request, "content-encoding");
	const json_t *path = json_object_get(errand->query, "path");
	bool has_parts = type != NULL && strncasecmp(type, "multipart/", strlen("multipart/")) == 0;
	bool is_encoded = encoding != NULL && strcasecmp(encoding, "identity") != 0;
	if (is_encoded && (has_parts || strcasecmp(encoding, "gzip") != 0))
		return fail(err, E_UNSUPPORTED,
			    "the only Content-Encoding is gzip, for application/octet-stream");
	if (has_parts) {
		upload->advance = advance_parts;
		return multipart_begin(&upload->parts, type, err);
	}
	if (json_string_length(path) == 0)
		return fail(err, E_INVALID, "give the file's path in the query");
	if (is_encoded && inflateInit2(&upload->gzip, GZIP_WINDOW) != Z_OK)
		return fail(err, E_UNAVAILABLE, "zlib has no memory; try again");
	upload->advance = is_encoded ? advance_gzip : advance_plain;
	begin_file(errand, path);
	return 0;
}

void e2b_upload(struct errand *errand, json_t *message)
{
	struct upload *upload = mem_alloc(sizeof *upload);
	errand->state = upload;
	errand->free_state = upload_free;
	errand->events.input = pump;
	struct error err;
	if (choose_kind(errand, upload, &err) < 0)
		errand_fail(errand, &err);
	else
		pump(errand);
}
