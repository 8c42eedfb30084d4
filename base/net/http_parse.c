#include "base/net/http_parse.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#ifdef HAVE_LLHTTP
#include <llhttp.h>
typedef llhttp_t engine;
typedef llhttp_settings_t engine_callbacks;
#define ENGINE_LEAVES_LAST_BYTE_OF_HEAD false
#else
#include <http_parser.h>
typedef http_parser engine;
typedef http_parser_settings engine_callbacks;
#define ENGINE_LEAVES_LAST_BYTE_OF_HEAD true
#endif

#define TRANSFER_ENCODING "transfer-encoding"

struct http_reader {
	engine engine;
	enum http_message_kind kind;
	size_t head_bytes_max;
	struct http_head head;
	bool head_complete;
	bool message_complete;

	/* The header being read. */
	struct buf name;
	struct buf value;
	bool in_value;

	/* Framing is all that is not body. These describe what came since the last body byte. */
	size_t framing_bytes;
	char last_framing_byte;
	bool after_body;

	/* For the length of one http_parse. */
	enum http_parsed event;
	const char *unchecked;
	struct buf *body;
	struct error *err;
};

static struct http_field *find_header(const struct http_headers *headers, const char *name)
{
	for (size_t i = 0; i < headers->count; i++)
		if (strcasecmp(headers->items[i].name, name) == 0)
			return &headers->items[i];
	return NULL;
}

int http_headers_add(struct http_headers *headers, const char *name, const char *value,
		     struct error *err)
{
	struct http_field *header = find_header(headers, name);
	if (header != NULL && strcasecmp(name, "set-cookie") != 0) {
		buf_append_text(&header->value, strcasecmp(name, "cookie") == 0 ? "; " : ", ");
	} else if (headers->count == HTTP_HEADERS_MAX) {
		return fail(err, E_HEADERS_TOO_LARGE, "there are more than %d headers; send fewer",
			    HTTP_HEADERS_MAX);
	} else {
		headers->items = mem_resize(headers->items, (headers->count + 1) * sizeof *header);
		header = &headers->items[headers->count++];
		*header = (struct http_field){.name = mem_strdup(name)};
		for (char *letter = header->name; *letter != '\0'; letter++)
			*letter = (char)tolower((unsigned char)*letter);
	}
	buf_append_text(&header->value, value);
	buf_text(&header->value);
	return 0;
}

const char *http_headers_get(const struct http_headers *headers, const char *name)
{
	const struct http_field *header = find_header(headers, name);
	return header == NULL ? NULL : (const char *)header->value.data;
}

void http_headers_free(struct http_headers *headers)
{
	for (size_t i = 0; i < headers->count; i++) {
		free(headers->items[i].name);
		buf_free(&headers->items[i].value);
	}
	free(headers->items);
	*headers = (struct http_headers){0};
}

/* What differs between the two libraries. */
#ifdef HAVE_LLHTTP

static void engine_start(engine *parser, bool requests, const engine_callbacks *callbacks)
{
	llhttp_init(parser, requests ? HTTP_REQUEST : HTTP_RESPONSE, callbacks);
}

/* Returns how much was consumed. Sets `problem` if the input is malformed. */
static size_t engine_run(engine *parser, const engine_callbacks *callbacks, const char *data,
			 size_t length, const char **problem)
{
	llhttp_errno_t result = llhttp_execute(parser, data, length);
	if (result == HPE_OK)
		return length;
	if (result != HPE_PAUSED) {
		*problem = llhttp_get_error_reason(parser);
		return 0;
	}
	size_t consumed = (size_t)(llhttp_get_error_pos(parser) - data);
	llhttp_resume(parser);
	return consumed;
}

/* A callback returns this to make engine_run return. */
static int engine_pause(engine *parser)
{
	return HPE_PAUSED;
}

static void engine_finish(engine *parser, const engine_callbacks *callbacks)
{
	llhttp_finish(parser);
}

static void engine_describe(engine *parser, struct http_head *head)
{
	head->method = llhttp_method_name(parser->method);
	head->keep_alive = llhttp_should_keep_alive(parser);
}

#else

static void engine_start(engine *parser, bool requests, const engine_callbacks *callbacks)
{
	http_parser_set_max_header_size(UINT32_MAX); /* check_framing has the limit */
	http_parser_init(parser, requests ? HTTP_REQUEST : HTTP_RESPONSE);
}

static size_t engine_run(engine *parser, const engine_callbacks *callbacks, const char *data,
			 size_t length, const char **problem)
{
	if (length == 0)
		return 0; /* the library would take it for the end of the connection */
	size_t consumed = http_parser_execute(parser, callbacks, data, length);
	if (HTTP_PARSER_ERRNO(parser) == HPE_PAUSED)
		http_parser_pause(parser, 0);
	else if (HTTP_PARSER_ERRNO(parser) != HPE_OK)
		*problem = http_errno_description(HTTP_PARSER_ERRNO(parser));
	return consumed;
}

static int engine_pause(engine *parser)
{
	http_parser_pause(parser, 1);
	return 0;
}

static void engine_finish(engine *parser, const engine_callbacks *callbacks)
{
	http_parser_execute(parser, callbacks, NULL, 0);
}

static void engine_describe(engine *parser, struct http_head *head)
{
	head->method = http_method_str(parser->method);
	head->keep_alive = http_should_keep_alive(parser);
}

#endif

static struct http_reader *reader_of(engine *parser)
{
	return container_of(parser, struct http_reader, engine);
}

static int malformed(struct http_reader *reader, const char *problem)
{
	reader->event = HTTP_PARSED_ERROR;
	return fail(reader->err, E_INVALID, "malformed HTTP/1.1: %s", problem);
}

/* Two parsers that disagree about where a line ends can be made to see different requests, so we
 * refuse the loose forms that http-parser lets through. */
static int check_framing(struct http_reader *reader, const char *end)
{
	for (; reader->unchecked < end; reader->unchecked++) {
		char byte = *reader->unchecked;
		char last = reader->last_framing_byte;
		if (reader->after_body && byte != '\r')
			return malformed(reader, "a chunk is longer than its declared size");
		if ((byte == '\n') != (last == '\r'))
			return malformed(reader, "every line must end with CR LF");
		if (last == '\n' && (byte == ' ' || byte == '\t'))
			return malformed(reader, "a header must not be folded over lines");
		reader->after_body = false;
		reader->last_framing_byte = byte;
		if (++reader->framing_bytes > reader->head_bytes_max) {
			reader->event = HTTP_PARSED_ERROR;
			return fail(reader->err, E_HEADERS_TOO_LARGE,
				    "the headers are longer than the limit of %zu bytes%s",
				    reader->head_bytes_max,
				    reader->kind == HTTP_PARSE_REQUESTS ? " (--max-header-bytes)"
									: "");
		}
	}
	return 0;
}

static int finish_header(struct http_reader *reader)
{
	struct buf *value = &reader->value;
	while (value->length > 0 && isblank(value->data[value->length - 1]))
		value->length--;
	if (strpbrk(buf_text(&reader->name), " \t") != NULL)
		return malformed(reader, "a header's name must not contain a space");
	/* http-parser takes it for the real one, and would fail only after the head. */
	if (reader->name.length > strlen(TRANSFER_ENCODING) &&
	    strncasecmp(buf_text(&reader->name), TRANSFER_ENCODING, strlen(TRANSFER_ENCODING)) == 0)
		return malformed(reader, "a header's name must not extend Transfer-Encoding");
	if (memchr(buf_text(value), '\0', value->length) != NULL)
		return malformed(reader, "a header's value must not contain a NUL");
	if (http_headers_add(&reader->head.headers, buf_text(&reader->name), buf_text(value),
			     reader->err) < 0) {
		reader->event = HTTP_PARSED_ERROR;
		return -1;
	}
	reader->name.length = value->length = 0;
	reader->in_value = false;
	return 0;
}

static int on_target(engine *parser, const char *data, size_t length)
{
	buf_append(&reader_of(parser)->head.target, data, length);
	return 0;
}

static int on_header_name(engine *parser, const char *data, size_t length)
{
	struct http_reader *reader = reader_of(parser);
	if (reader->head_complete)
		return 0;
	if (reader->in_value && finish_header(reader) < 0)
		return -1;
	buf_append(&reader->name, data, length);
	return 0;
}

static int on_header_value(engine *parser, const char *data, size_t length)
{
	struct http_reader *reader = reader_of(parser);
	if (reader->head_complete)
		return 0;
	reader->in_value = true;
	buf_append(&reader->value, data, length);
	return 0;
}

static int check_body_headers(struct http_reader *reader)
{
	const char *encoding = http_headers_get(&reader->head.headers, TRANSFER_ENCODING);
	const char *length = http_headers_get(&reader->head.headers, "content-length");
	if (length != NULL && (*length == '\0' || length[strspn(length, "0123456789")] != '\0'))
		return malformed(reader, "Content-Length must be one decimal number");
	if (encoding == NULL)
		return 0;
	if (length != NULL)
		return malformed(reader, "send Content-Length or Transfer-Encoding, not both");
	if (strcasecmp(encoding, "chunked") != 0 || !(reader->engine.flags & F_CHUNKED))
		return malformed(reader, "the only Transfer-Encoding is \"chunked\"");
	if (reader->head.minor_version == 0)
		return malformed(reader, "HTTP/1.0 has no Transfer-Encoding");
	return 0;
}

static bool is_bodiless_response(const struct http_reader *reader)
{
	int status = reader->head.status;
	if (reader->kind == HTTP_PARSE_RESPONSES)
		return status < 200 || status == 204 || status == 304;
	return reader->kind == HTTP_PARSE_RESPONSES_TO_HEAD;
}

static int on_head(engine *parser)
{
	struct http_reader *reader = reader_of(parser);
	if (parser->http_major != 1)
		return malformed(reader, "the version must be HTTP/1.1 or HTTP/1.0");
	reader->head.status = parser->status_code;
	reader->head.minor_version = parser->http_minor;
	if ((reader->in_value && finish_header(reader) < 0) || check_body_headers(reader) < 0)
		return -1;
	if (is_bodiless_response(reader))
		parser->flags |= F_SKIPBODY;
	parser->upgrade = 0; /* the caller decides, once the message has ended */
	engine_describe(parser, &reader->head);
	reader->head_complete = true;
	reader->event = HTTP_PARSED_HEAD;
	return engine_pause(parser);
}

static int on_body(engine *parser, const char *data, size_t length)
{
	struct http_reader *reader = reader_of(parser);
	if (length == 0)
		return 0;
	if (check_framing(reader, data) < 0)
		return -1;
	buf_append(reader->body, data, length);
	reader->unchecked = data + length;
	reader->framing_bytes = 0;
	reader->after_body = true;
	return 0;
}

static int on_end(engine *parser)
{
	struct http_reader *reader = reader_of(parser);
	reader->message_complete = true;
	reader->event = HTTP_PARSED_END;
	return engine_pause(parser);
}

static const engine_callbacks parser_callbacks = {
	.on_url = on_target,
	.on_header_field = on_header_name,
	.on_header_value = on_header_value,
	.on_headers_complete = on_head,
	.on_body = on_body,
	.on_message_complete = on_end,
};

static void free_message(struct http_reader *reader)
{
	buf_free(&reader->head.target);
	http_headers_free(&reader->head.headers);
	buf_free(&reader->name);
	buf_free(&reader->value);
}

static void start_message(struct http_reader *reader, enum http_message_kind kind,
			  size_t head_bytes_max)
{
	free_message(reader);
	*reader = (struct http_reader){.kind = kind, .head_bytes_max = head_bytes_max};
	engine_start(&reader->engine, kind == HTTP_PARSE_REQUESTS, &parser_callbacks);
}

struct http_reader *http_reader_new(enum http_message_kind kind, size_t head_bytes_max)
{
	struct http_reader *reader = mem_alloc(sizeof *reader);
	start_message(reader, kind, head_bytes_max);
	return reader;
}

void http_reader_free(struct http_reader *reader)
{
	if (reader != NULL)
		free_message(reader);
	free(reader);
}

enum http_parsed http_parse(struct http_reader *reader, struct buf *input, struct buf *body,
			    struct error *err)
{
	if (reader->message_complete)
		start_message(reader, reader->kind, reader->head_bytes_max);
	const char *data = input->length > 0 ? (const char *)input->data : "";
	/* One byte beyond the limit is enough to make check_framing fail. */
	size_t length = reader->head_complete ? input->length
					      : MIN(input->length, reader->head_bytes_max + 1);
	reader->event = HTTP_PARSED_NEED_MORE;
	reader->unchecked = data;
	reader->body = body;
	reader->err = err;

	const char *problem = NULL;
	size_t consumed = engine_run(&reader->engine, &parser_callbacks, data, length, &problem);
	if (reader->event != HTTP_PARSED_ERROR && problem != NULL)
		malformed(reader, problem);
	if (reader->event == HTTP_PARSED_ERROR || check_framing(reader, data + consumed) < 0)
		return HTTP_PARSED_ERROR;
	if (reader->event == HTTP_PARSED_HEAD && ENGINE_LEAVES_LAST_BYTE_OF_HEAD &&
	    (reader->last_framing_byte != '\r' || data[consumed] != '\n'))
		return malformed(reader, "every line must end with CR LF");
	if (reader->event == HTTP_PARSED_HEAD)
		reader->framing_bytes = 0;
	buf_consume(input, consumed);
	return reader->event;
}

bool http_parse_close(struct http_reader *reader)
{
	if (!reader->head_complete || reader->message_complete)
		return false;
	engine_finish(&reader->engine, &parser_callbacks);
	return reader->message_complete;
}

struct http_head *http_reader_head(struct http_reader *reader)
{
	return &reader->head;
}
