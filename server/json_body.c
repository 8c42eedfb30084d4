#include "server/exchange.h"
#include "server/flags.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct collector {
	struct http_request *request;
	json_body_fn *done;
	void *context;
	struct buf text;
};

static void finish(struct collector *collector, json_t *body, const struct error *err)
{
	buf_free(&collector->text);
	collector->done(collector->context, collector->request, body, err);
	free(collector);
}

static void refuse_size(struct collector *collector)
{
	struct error err;
	fail(&err, E_TOO_LARGE,
	     "the body is over %llu bytes (--max-json-bytes); upload large data as a file",
	     (unsigned long long)flags.json_bytes_max);
	finish(collector, NULL, &err);
}

static void on_body(void *context, const uint8_t *data, size_t length)
{
	struct collector *collector = context;
	if (collector->text.length + length > flags.json_bytes_max)
		refuse_size(collector);
	else
		buf_append(&collector->text, data, length);
}

static void on_body_end(void *context)
{
	struct collector *collector = context;
	struct buf *text = &collector->text;
	/* Windows tools put one before the JSON that they save. */
	if (strncmp(buf_text(text), BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
		buf_consume(text, strlen(BYTE_ORDER_MARK));
	if (text->length == 0) {
		finish(collector, NULL, NULL);
		return;
	}
	struct error err;
	auto_json json_t *body = json_parse(text->data, text->length, flags.json_depth_max, &err);
	if (body == NULL && json_nests_deeper(text->data, text->length, flags.json_depth_max))
		error_wrap(&err, "over --max-json-depth");
	finish(collector, body, body == NULL ? &err : NULL);
}

static void on_aborted(void *context)
{
	struct collector *collector = context;
	collector->request = NULL;
	finish(collector, NULL, NULL);
}

void read_json_body(struct http_request *request, json_body_fn *done, void *context)
{
	static const struct http_request_events events = {
		.body = on_body, .body_end = on_body_end, .aborted = on_aborted};
	struct collector *collector = mem_alloc(sizeof *collector);
	*collector = (struct collector){.request = request, .done = done, .context = context};
	const char *declared = http_header(request, "content-length");
	if (declared != NULL && strtoull(declared, NULL, 10) > flags.json_bytes_max)
		refuse_size(collector);
	else
		http_watch(request, &events, collector);
}
