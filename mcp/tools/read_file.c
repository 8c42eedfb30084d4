#include "base/net/base64.h"
#include "mcp/text/page.h"
#include "mcp/tools/handlers.h"
#include "sessions/digest.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

/* The kind of a file and its line ends are told from this much of its start, as in grep. */
#define SNIFF_BYTES (8 * KIB)
#define LINE_END_SNIFF_BYTES (128 * KIB)
/* In base64 this is 5 MB, which is what model providers take. */
#define IMAGE_BYTES_MAX 3750000
/* A file up to this size is read to its end, to count its lines. */
#define COUNTED_BYTES_MAX (4 * MIB)
#define READ_TIMEOUT_MS 25000

struct reading {
	struct buf start; /* the bytes until the kind is known; all of an image */
	bool sniffed;
	const char *image_type;
	struct page page;
	uint64_t bytes;
	bool stopped;
};

static void release_reading(void *state)
{
	struct reading *reading = state;
	buf_free(&reading->start);
	page_free(&reading->page);
}

static bool has_at(const struct buf *bytes, size_t offset, const char *magic)
{
	return bytes->length >= offset + strlen(magic) &&
	       memcmp(bytes->data + offset, magic, strlen(magic)) == 0;
}

static const char *find_image_type(const struct buf *start)
{
	if (has_at(start, 0, "\x89PNG\r\n\x1a\n"))
		return "image/png";
	if (has_at(start, 0, "\xff\xd8\xff"))
		return "image/jpeg";
	if (encoding_detect(start->data, MIN(start->length, SNIFF_BYTES)) != ENCODING_BINARY)
		return NULL; /* the remaining marks are letters, with which a text might begin */
	if (has_at(start, 0, "GIF87a") || has_at(start, 0, "GIF89a"))
		return "image/gif";
	return has_at(start, 0, "RIFF") && has_at(start, 8, "WEBP") ? "image/webp" : NULL;
}

static bool is_text(const struct reading *reading)
{
	return reading->image_type == NULL && reading->page.decoder.encoding != ENCODING_BINARY;
}

static void sniff(struct reading *reading)
{
	const struct buf *start = &reading->start;
	reading->sniffed = true;
	reading->image_type = find_image_type(start);
	reading->page.decoder.encoding =
		encoding_detect(start->data, MIN(start->length, SNIFF_BYTES));
	if (!is_text(reading))
		return;
	page_detect_line_end(&reading->page, start->data, MIN(start->length, LINE_END_SNIFF_BYTES));
	page_add(&reading->page, start->data, start->length);
}

static bool wants_more(const struct job *job)
{
	const struct reading *reading = job->state;
	if (reading->image_type != NULL)
		return reading->bytes <= IMAGE_BYTES_MAX;
	bool worth_counting = reading->bytes <= COUNTED_BYTES_MAX &&
			      json_get_int(job->result, "size", 0) <= (int64_t)COUNTED_BYTES_MAX;
	return is_text(reading) && (!reading->page.has_more || worth_counting);
}

static bool take_content(struct job *job, const struct piece *piece)
{
	struct reading *reading = job->state;
	reading->bytes += piece->length;
	if (reading->sniffed && is_text(reading))
		page_add(&reading->page, piece->data, piece->length);
	else
		buf_append(&reading->start, piece->data, piece->length);
	if (!reading->sniffed && reading->bytes >= LINE_END_SNIFF_BYTES)
		sniff(reading);
	reading->stopped = !wants_more(job);
	return !reading->stopped;
}

static void show_image(struct job *job)
{
	const struct reading *reading = job->state;
	const struct buf *image = &reading->start;
	auto_buf struct buf base64 = {0};
	base64_append(&base64, image->data, image->length);
	buf_printf(&job->text, "An image: %s, %zu bytes.", reading->image_type, image->length);
	job_finish_with(job, json_pack("{s:s, s:s, s:s}", "type", "image", "mimeType",
				       reading->image_type, "data", buf_text(&base64)));
}

static void describe_format(struct buf *out, const struct page *page)
{
	if (page->decoder.encoding != ENCODING_UTF8)
		buf_printf(out, " Encoding: %s.", encoding_name(page->decoder.encoding));
	if (page->has_latin1)
		buf_append_text(out, " Bytes that are not UTF-8 are shown as Latin-1.");
	if (page->crlf_lines > 0)
		buf_printf(out, " %s end in CRLF.", page->lf_lines > 0 ? "Some lines" : "Lines");
	if (page->only_returns)
		buf_append_text(out, " Lines end in CR.");
	if (page->lacks_final_newline)
		buf_append_text(out, " No newline at the end.");
}

/* Says where a line starts, in this very version of the file. */
static json_t *format_bookmark(struct line_start start, const json_t *file)
{
	auto_free char *claim = mem_printf("%" PRIu64 "-%" PRIu64 " %s", start.lines, start.bytes,
					   json_get_text(file, "etag", ""));
	char check[ID_SIZE];
	digest_text(check, "", claim);
	return json_sprintf("%" PRIu64 "-%" PRIu64 "-%.8s", start.lines, start.bytes, check);
}

/* With a bookmark, the next call does not read all that lies before its lines. */
static bool deserves_bookmark(const struct page *page)
{
	enum encoding encoding = page->decoder.encoding;
	return page->rest.bytes > COUNTED_BYTES_MAX && !page->only_returns &&
	       (encoding == ENCODING_UTF8 || encoding == ENCODING_UTF8_BOM);
}

static void suggest_more(struct job *job)
{
	const struct page *page = &((struct reading *)job->state)->page;
	uint64_t next = page->first + page->shown;
	json_t *args = job_pass_arguments(job, json_object(), "path", NULL);
	json_object_set_new(args, "offset", json_integer((json_int_t)next));
	if (deserves_bookmark(page))
		json_object_set_new(args, "bookmark", format_bookmark(page->rest, job->result));
	job_suggest(job, &job->text, "read_file", args);
}

static void suggest_rest_of_line(struct job *job)
{
	const struct page *page = &((struct reading *)job->state)->page;
	json_t *args = job_pass_arguments(job, json_object(), "path", "bookmark", NULL);
	json_object_update_new(args,
			       json_pack("{s:I, s:i, s:I}", "offset", (json_int_t)page->cut_line,
					 "limit", 1, "column", (json_int_t)page->cut_after + 1));
	job_suggest(job, &job->text, "read_file", args);
}

static void show_page(struct job *job, bool read_whole)
{
	struct page *page = &((struct reading *)job->state)->page;
	uint64_t next = page->first + page->shown;
	buf_printf(&job->text, "Lines %" PRIu64 "-%" PRIu64, page->first, next - 1);
	if (read_whole)
		buf_printf(&job->text, " of %" PRIu64, page->lines_seen);
	else
		buf_printf(&job->text, " of a file of %" PRId64 " bytes",
			   json_get_int(job->result, "size", 0));
	buf_append_text(&job->text, ".");
	describe_format(&job->text, page);
	if (page->cut_line > 0) {
		buf_append_text(&job->text, " For the rest of a cut line: ");
		suggest_rest_of_line(job);
	}
	if (page->has_more || !read_whole) {
		buf_append_text(&job->text, " For more: ");
		suggest_more(job);
	}
	buf_printf(&job->text, "\n%s", buf_text(&page->text));
	job_finish(job);
}

static void show_text(struct job *job, bool read_whole)
{
	struct page *page = &((struct reading *)job->state)->page;
	if (read_whole)
		page_end(page);
	if (page->shown > 0) {
		show_page(job, read_whole);
	} else if (!read_whole) {
		job_fail(job,
			 "reading up to the end of line %" PRIu64 " takes too long. Use shell, "
			 "with tail -c or head -c.",
			 page->first);
	} else if (page->lines_seen > 0) {
		job_fail(job, "offset %" PRIu64 " is past the end: the last line is %" PRIu64 ".",
			 page->first, page->lines_seen);
	} else {
		buf_append_text(&job->text, "The file is empty.");
		job_finish(job);
	}
}

static void show_file(struct job *job)
{
	struct reading *reading = job->state;
	bool read_whole = !reading->stopped && job->error == E_NONE;
	int64_t size = json_get_int(job->result, "size", (int64_t)reading->bytes);
	if (!reading->sniffed)
		sniff(reading);
	if (is_text(reading))
		show_text(job, read_whole);
	else if (reading->image_type == NULL)
		job_fail(job,
			 "this is a binary file of %" PRId64 " bytes. Look into it with shell, "
			 "for example with file, strings or od -c.",
			 size);
	else if (read_whole)
		show_image(job);
	else
		job_fail(job,
			 "this image has %" PRId64 " bytes, and no more than %d can be shown. "
			 "Make a smaller copy with shell.",
			 size, IMAGE_BYTES_MAX);
}

static void read_from(struct job *job, struct line_start start)
{
	struct reading *reading = job->state;
	release_reading(reading);
	*reading = (struct reading){
		.page.first = (uint64_t)json_get_int(job->args, "offset", 1),
		.page.limit = (uint64_t)json_get_int(job->args, "limit", INT64_MAX),
		.page.skipped = (uint64_t)json_get_int(job->args, "column", 1) - 1,
		.sniffed = start.bytes > 0, /* only UTF-8 is given a bookmark */
	};
	page_resume(&reading->page, start);
	json_t *args = json_pack("{s:I}", "offset", (json_int_t)start.bytes);
	job_call(job, &(struct step){.operation = "readFile",
				     .args = job_pass_arguments(job, args, "path", NULL),
				     .piece = take_content,
				     .timeout_ms = READ_TIMEOUT_MS,
				     .then = show_file});
}

/* A bookmark only saves time, so one that does not apply is passed over. */
static void read_from_bookmark(struct job *job)
{
	const char *bookmark = json_get_text(job->args, "bookmark", "");
	char *rest;
	struct line_start start = {.lines = strtoull(bookmark, &rest, 10)};
	start.bytes = *rest == '-' ? strtoull(rest + 1, NULL, 10) : 0;
	auto_json json_t *genuine = format_bookmark(start, job->result);
	bool applies = json_equal(genuine, json_object_get(job->args, "bookmark")) &&
		       start.lines < (uint64_t)json_get_int(job->args, "offset", 1);
	read_from(job, applies ? start : (struct line_start){0});
}

void tool_read_file(struct job *job)
{
	job_keep(job, sizeof(struct reading), release_reading);
	if (!job_has_argument(job, "bookmark")) {
		read_from(job, (struct line_start){0});
		return;
	}
	json_t *args = job_pass_arguments(job, json_pack("{s:b}", "follow", true), "path", NULL);
	job_call(job,
		 &(struct step){.operation = "statFile", .args = args, .then = read_from_bookmark});
}
