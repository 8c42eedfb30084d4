#include "base/net/http_forward.h"
#include "server/egress/intercept/round_trip.h"
#include "server/http/request.h"

#include <inttypes.h>
#include <string.h>

static bool has_body(const struct round_trip *trip, int status)
{
	return status >= 200 && status != 204 && status != 304 &&
	       strcmp(trip->request.method, "HEAD") != 0;
}

static int check_readable(const struct round_trip *trip, const struct http_head *head,
			  struct error *err)
{
	const char *encoding = http_headers_get(&head->headers, "content-encoding");
	if (head->status == 101 && !trip->wants_websocket)
		return fail(err, E_UNAVAILABLE, "it switched protocols unasked");
	if (json_array_size(trip->carried) > 0 && has_body(trip, head->status) &&
	    encoding != NULL && encoding[0] != '\0' && strcasecmp(encoding, "identity") != 0)
		return fail(
			err, E_UNAVAILABLE,
			"it compressed its reply though it was asked not to, so the reply cannot "
			"be checked for the secret; give the secret rules that leave this path "
			"out");
	return 0;
}

/* The headers that describe the body and the connection. */
static void write_framing(struct round_trip *trip, const struct http_head *head, struct buf *out)
{
	const char *length = http_headers_get(&head->headers, "content-length");
	bool chunked = http_headers_get(&head->headers, "transfer-encoding") != NULL;
	trip->reply_chunked = chunked && has_body(trip, head->status) && !trip->is_old;
	if (trip->reply_chunked)
		buf_append_text(out, "Transfer-Encoding: chunked\r\n");
	else if (trip->range.narrowed)
		buf_printf(out, "Content-Length: %" PRIu64 "\r\n", trip->range.to_keep);
	else if (length != NULL)
		buf_printf(out, "Content-Length: %s\r\n", length);

	/* After anything but success, the host may not have read the request's body. */
	trip->is_last |= !head->keep_alive || trip->request_stage != STAGE_DONE ||
			 (trip->has_body && head->status >= 300) ||
			 (has_body(trip, head->status) && !chunked && length == NULL);
	if (trip->is_last)
		buf_append_text(out, "Connection: close\r\n");
	size_t index;
	json_t *name;
	json_array_foreach (trip->withheld, index, name)
		buf_printf(out, "Sandbar-Secret-Withheld: %s\r\n", json_string_value(name));
}

static int pass_head(struct round_trip *trip, struct buf *out, struct error *err)
{
	struct http_head *head = http_reader_head(trip->reply_reader);
	if (check_readable(trip, head, err) < 0)
		return -1;
	auto_buf struct buf fields = {0};
	int status = head->status;
	if (status == 206 && trip->range.asked)
		status = range_narrow(&trip->range,
				      http_headers_get(&head->headers, "content-range"), &fields);
	if (status == 0)
		return fail(err, E_UNAVAILABLE, "it answered one range with something else");
	for (size_t i = 0; i < head->headers.count; i++) {
		struct http_field *field = &head->headers.items[i];
		if (!http_is_hop_header(&head->headers, field->name) &&
		    !http_list_has(trip->range.narrowed ? "alt-svc content-range" : "alt-svc",
				   field->name))
			buf_printf(&fields, "%s: %s\r\n", field->name, buf_text(&field->value));
	}
	redactor_mask(&trip->redactor, fields.data, fields.length);

	trip->is_upgraded = status == 101;
	trip->is_interim = status < 200 && !trip->is_upgraded;
	if (trip->is_upgraded)
		buf_append_text(&fields, "Connection: Upgrade\r\nUpgrade: websocket\r\n");
	else if (!trip->is_interim)
		write_framing(trip, head, &fields);
	if (!trip->is_interim || !trip->is_old)
		buf_printf(out, "HTTP/1.1 %03d %s\r\n%s\r\n", status, http_reason_phrase(status),
			   buf_text(&fields));
	trip->reply_stage = trip->is_interim ? STAGE_HEAD : STAGE_BODY;
	return 0;
}

static void pass_body(struct round_trip *trip, const struct buf *body, bool ends, struct buf *out)
{
	auto_buf struct buf safe = {0};
	redactor_pass(&trip->redactor, body->data, body->length, &safe);
	if (ends)
		redactor_end(&trip->redactor, &safe);
	range_trim(&trip->range, &safe);
	if (safe.length > 0)
		http_forward_body(out, safe.data, safe.length, trip->reply_chunked);
	if (ends) {
		http_forward_body(out, "", 0, trip->reply_chunked);
		trip->reply_stage = STAGE_DONE;
	}
}

int round_trip_pass_reply(struct round_trip *trip, struct buf *input, struct buf *out,
			  struct error *err)
{
	if (trip->reply_reader == NULL)
		trip->reply_reader = http_reader_new(strcmp(trip->request.method, "HEAD") == 0
							     ? HTTP_PARSE_RESPONSES_TO_HEAD
							     : HTTP_PARSE_RESPONSES,
						     ROUND_TRIP_HEAD_BYTES_MAX);
	while (trip->reply_stage != STAGE_DONE) {
		auto_buf struct buf body = {0};
		enum http_parsed parsed = http_parse(trip->reply_reader, input, &body, err);
		if (parsed == HTTP_PARSED_ERROR) {
			err->code = E_UNAVAILABLE;
			return error_wrap(err, "its reply");
		}
		if (parsed == HTTP_PARSED_HEAD && pass_head(trip, out, err) < 0)
			return -1;
		if (trip->reply_stage == STAGE_BODY)
			pass_body(trip, &body, parsed == HTTP_PARSED_END, out);
		if (parsed == HTTP_PARSED_NEED_MORE)
			return 0;
	}
	if (trip->is_upgraded && frames_pass(&trip->frames, &trip->redactor, input, out) < 0)
		return fail(err, E_UNAVAILABLE, "it sent a malformed WebSocket frame");
	return 0;
}

bool round_trip_close_reply(struct round_trip *trip, struct buf *out)
{
	if (trip->reply_stage == STAGE_BODY && http_parse_close(trip->reply_reader))
		pass_body(trip, &(struct buf){0}, true, out);
	return trip->reply_stage == STAGE_DONE;
}
