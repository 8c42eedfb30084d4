#include "base/net/loop.h"
#include "base/utf8.h"
#include "server/exchange.h"
#include "server/flags.h"

/* A larger body is parsed off the loop, and counts against --max-json-total-bytes. */
#define SMALL_BODY_BYTES (64 * KIB)

struct collector {
	struct http_request *request;
	json_body_fn *done;
	void *context;
	struct buf text;
	size_t charged;
	bool parsing; /* another thread has `text`, `body` and `err` */
	json_t *body;
	struct error err;
};

static size_t total_bytes;

static void finish(void *context)
{
	struct collector *collector = context;
	buf_free(&collector->text);
	total_bytes -= collector->charged;
	/* What was parsed stays in memory for as long as the request lasts. */
	if (collector->request != NULL && collector->body != NULL)
		http_charge(collector->request, &total_bytes, collector->charged);
	collector->done(collector->context, collector->request,
			collector->request != NULL ? collector->body : NULL,
			collector->err.code != E_NONE ? &collector->err : NULL);
	json_decref(collector->body);
	free(collector);
}

static int check_size(uint64_t size, struct error *err)
{
	if (size <= flags.json_bytes_max)
		return 0;
	return fail(err, E_TOO_LARGE,
		    "the body is over %llu bytes (--max-json-bytes); upload large data as a file",
		    (unsigned long long)flags.json_bytes_max);
}

static int charge(struct collector *collector, size_t size)
{
	if (size <= SMALL_BODY_BYTES)
		return 0;
	size_t others = total_bytes - collector->charged;
	if (others > 0 && others + size > flags.json_total_bytes_max)
		return fail(&collector->err, E_UNAVAILABLE,
			    "the server is holding %zu bytes of other large requests "
			    "(--max-json-total-bytes); try again",
			    others);
	collector->charged = size;
	total_bytes = others + size;
	return 0;
}

static void on_body(void *context, const uint8_t *data, size_t length)
{
	struct collector *collector = context;
	size_t size = collector->text.length + length;
	if (check_size(size, &collector->err) < 0 || charge(collector, size) < 0)
		finish(collector);
	else
		buf_append(&collector->text, data, length);
}

static void parse(void *context)
{
	struct collector *collector = context;
	const struct buf *text = &collector->text;
	struct json_shape shape = json_measure(text->data, text->length);
	if (shape.depth <= flags.json_depth_max && shape.values > flags.json_values_max) {
		fail(&collector->err, E_TOO_LARGE,
		     "the body has over %llu values (--max-json-values); upload large data as a "
		     "file",
		     (unsigned long long)flags.json_values_max);
		return;
	}
	collector->body =
		json_parse(text->data, text->length, flags.json_depth_max, &collector->err);
	if (shape.depth > flags.json_depth_max)
		error_wrap(&collector->err, "over --max-json-depth");
}

static void on_body_end(void *context)
{
	struct collector *collector = context;
	struct buf *text = &collector->text;
	/* Windows tools put one before the JSON that they save. */
	buf_consume(text, utf8_bom_length(buf_text(text)));
	if (text->length > SMALL_BODY_BYTES) {
		collector->parsing = true;
		loop_offload(parse, finish, collector);
		return;
	}
	if (text->length > 0)
		parse(collector);
	finish(collector);
}

static void on_aborted(void *context)
{
	struct collector *collector = context;
	collector->request = NULL;
	if (!collector->parsing)
		finish(collector);
}

void read_json_body(struct http_request *request, json_body_fn *done, void *context)
{
	static const struct http_request_events events = {
		.body = on_body, .body_end = on_body_end, .aborted = on_aborted};
	struct collector *collector = mem_alloc(sizeof *collector);
	*collector = (struct collector){.request = request, .done = done, .context = context};
	const char *declared = http_header(request, "content-length");
	if (declared != NULL && check_size(strtoull(declared, NULL, 10), &collector->err) < 0)
		finish(collector);
	else
		http_watch(request, &events, collector);
}
