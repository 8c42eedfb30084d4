#include "server/e2b/frames.h"

#include "base/net/loop.h"
#include "server/flags.h"

#include <string.h>
#include <sys/param.h>

#define HEADER_BYTES 5
#define FLAG_END 2
#define MESSAGE_BYTES_MAX (4 * MIB)
#define TIMEOUT_MS_MAX INT64_C(9999999999)
#define KEEPALIVE_S_MAX 50

/* Reading */

static json_t *parse_message(const uint8_t *text, size_t length, struct error *err)
{
	if (json_measure(text, length).values > flags.json_values_max) {
		fail(err, E_TOO_LARGE, "the message has too many values (--max-json-values)");
		return NULL;
	}
	return json_parse(text, length, flags.json_depth_max, err);
}

/* Returns 1 with errand->message set, or 0 if more must arrive. */
static int take_message(struct errand *errand, struct error *err)
{
	struct buf *input = &errand->input;
	size_t length = input->length >= HEADER_BYTES ? load_u32(input->data + 1) : 0;
	if (input->length > 0 && input->data[0] != 0)
		return fail(err, E_INVALID, "send each message in a frame, and uncompressed");
	if (length > MESSAGE_BYTES_MAX)
		return fail(err, E_TOO_LARGE,
			    "a message in a stream is over 4 MiB; send less at once");
	if (input->length < HEADER_BYTES + length)
		return errand->input_ended && input->length > 0
			       ? fail(err, E_INVALID, "the request ends in the middle of a frame")
			       : errand_charge_input(errand, err);
	json_decref(errand->message);
	errand->message = parse_message(input->data + HEADER_BYTES, length, err);
	buf_consume(input, HEADER_BYTES + length);
	return errand->message != NULL ? 1 : -1;
}

static void on_input(struct errand *errand)
{
	if (errand->call != NULL)
		return;
	struct error err;
	int taken = take_message(errand, &err);
	if (taken < 0)
		errand_fail(errand, &err);
	else if (taken > 0 || errand->input_ended)
		errand->next(errand, taken > 0 ? errand->message : NULL);
	else
		errand_want_input(errand);
}

void frames_read(struct errand *errand, errand_step *next)
{
	errand->next = next;
	errand->events.input = on_input;
	on_input(errand);
}

/* Writing */

static int64_t header_number(const struct errand *errand, const char *name, int64_t most)
{
	const char *text = http_header(errand->request, name);
	int64_t number = text != NULL ? strtoll(text, NULL, 10) : 0;
	return MIN(MAX(number, 0), most);
}

int64_t frames_timeout_ms(const struct errand *errand)
{
	return header_number(errand, "connect-timeout-ms", TIMEOUT_MS_MAX);
}

static void begin_reply(struct errand *errand)
{
	if (errand->replying)
		return;
	errand->replying = true;
	http_set_header(errand->request, "Cache-Control", "no-store");
	http_set_header(errand->request, "X-Accel-Buffering", "no");
	http_begin(errand->request, 200, "application/connect+json", -1);
}

static bool write_frame(struct errand *errand, uint8_t frame_flags, const void *text, size_t length)
{
	auto_buf struct buf header = {0};
	buf_append_u8(&header, frame_flags);
	buf_append_u32(&header, (uint32_t)length);
	begin_reply(errand);
	http_write(errand->request, header.data, header.length);
	return http_write(errand->request, text, length);
}

static bool write_message(struct errand *errand, uint8_t frame_flags, json_t *message)
{
	auto_buf struct buf text = {0};
	json_append(&text, message);
	json_decref(message);
	return write_frame(errand, frame_flags, text.data, text.length);
}

bool frames_send_text(struct errand *errand, const void *text, size_t length)
{
	return write_frame(errand, 0, text, length);
}

bool frames_send(struct errand *errand, json_t *message)
{
	return write_message(errand, 0, message);
}

void frames_end(struct errand *errand, json_t *error)
{
	write_message(errand, FLAG_END, json_pack("{s:o*}", "error", error));
	http_end(errand->request);
	errand_free(errand);
}

static void plan_keepalive(struct errand *errand)
{
	int64_t seconds = header_number(errand, "keepalive-ping-interval", KEEPALIVE_S_MAX);
	timer_start(errand->keepalive, 1000 * (uint64_t)(seconds > 0 ? seconds : KEEPALIVE_S_MAX));
}

static void send_keepalive(void *context)
{
	struct errand *errand = context;
	frames_send_text(errand, errand->keepalive_message, strlen(errand->keepalive_message));
	plan_keepalive(errand);
}

static void on_deadline(void *context)
{
	errand_refuse(context, E_TIMEOUT, "the call's timeout has passed");
}

void frames_begin(struct errand *errand, const char *keepalive)
{
	begin_reply(errand);
	errand->keepalive_message = keepalive;
	errand->keepalive = timer_new(send_keepalive, errand);
	plan_keepalive(errand);
	errand->deadline = timer_new(on_deadline, errand);
	if (frames_timeout_ms(errand) > 0)
		timer_start(errand->deadline, (uint64_t)frames_timeout_ms(errand));
}
