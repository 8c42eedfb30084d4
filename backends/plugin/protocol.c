#include "backends/plugin/protocol.h"

#include "backends/plugin/provided.h"
#include "base/clock.h"
#include "base/utf8.h"

#include <string.h>

#define LINE_BYTES_MAX (64 * KIB)
#define IGNORED_BYTES_MAX (256 * KIB)
#define ERRORS_KEPT 220
#define ACTION_MS_MAX (60 * 60 * 1000)

char *remote_program_path(const struct backend_settings *settings)
{
	const char *slash = strrchr(settings->guest_path, '/');
	int length = slash == NULL ? 0 : (int)(slash + 1 - settings->guest_path);
	return mem_printf("%.*ssandbar-remote", length, settings->guest_path);
}

json_t *protocol_request(const struct box *box, const struct box *snapshot, const char *action,
			 json_t *options)
{
	const struct backend_settings *settings = box->settings;
	json_t *limits = json_object_get(box->definition, "limits");
	return json_pack("{s:i, s:s, s:s, s:s, s:O, s:o, s:s*, s:I, s:I, s:I, s:b, s:s*}",
			 PROTOCOL_MARK, PROTOCOL_VERSION, "action", action, "name", box->name,
			 "hostname", box->hostname, "options", options, "limits",
			 limits != NULL ? json_deep_copy(limits) : json_object(), "image",
			 json_get_text(box->definition, "image", NULL), "spool_bytes",
			 (json_int_t)settings->spool_bytes, "first_uid",
			 (json_int_t)settings->first_uid, "uid_count",
			 (json_int_t)settings->uid_count, "has_run", box_has_run(box), "snapshot",
			 snapshot != NULL ? snapshot->name : NULL);
}

void protocol_keep_errors(struct buf *errors, const void *data, size_t length)
{
	buf_append(errors, data, length);
	if (errors->length > ERRORS_KEPT)
		buf_consume(errors, errors->length - ERRORS_KEPT);
}

/* Fails with `what` the provider did, and its last words as one line of valid text. */
static int blame(const struct provider *provider, const char *what, struct error *err)
{
	auto_buf struct buf words = {0};
	if (provider->errors->length > 0)
		utf8_append_valid(&words, provider->errors->data, provider->errors->length);
	for (size_t i = 0; i < words.length; i++)
		if (words.data[i] < ' ')
			words.data[i] = ' ';
	while (words.length > 0 && words.data[words.length - 1] == ' ')
		words.length--;
	return fail(err, E_UNAVAILABLE, "%s %s%s%s", provider->name, what,
		    words.length > 0 ? "; it last said: " : "", buf_text(&words));
}

int protocol_read_line(struct provider *provider, struct buf *line, int64_t deadline_ms,
		       struct error *err)
{
	buf_consume(line, line->length);
	while (line->length <= LINE_BYTES_MAX && provider->ignored <= IGNORED_BYTES_MAX) {
		uint8_t byte;
		int got = provider->read_byte(provider->context, &byte, deadline_ms, err);
		if (got < 0 && err->code == E_TIMEOUT) {
			auto_free char *what = mem_printf("gave no answer in %g s",
							  provider->patience_ms / 1000.0);
			return blame(provider, what, err);
		}
		if (got <= 0)
			return got < 0 ? -1 : blame(provider, "ended without an answer", err);
		if (byte == '\n')
			return 0;
		buf_append_u8(line, byte);
	}
	return blame(provider, "printed too much on its standard output that is no answer", err);
}

static json_t *read_message(struct provider *provider, struct error *err)
{
	int64_t deadline_ms = clock_steady_ms() + provider->patience_ms;
	auto_buf struct buf line = {0};
	while (protocol_read_line(provider, &line, deadline_ms, err) == 0) {
		json_t *message = json_parse(buf_text(&line), line.length, JSON_DEPTH_DEFAULT, err);
		if (json_object_get(message, PROTOCOL_MARK) != NULL)
			return message;
		json_decref(message);
		provider->ignored += line.length + 1;
	}
	return NULL;
}

static int take_error(const struct provider *provider, const json_t *error, struct error *err)
{
	enum error_code code = error_from_name(json_get_text(error, "code", ""));
	bool is_known = code == E_INVALID || code == E_NOT_FOUND || code == E_NO_SPACE;
	return fail(err, is_known ? code : E_UNAVAILABLE, "%s: %s", provider->name,
		    json_get_text(error, "message", "an error with no \"message\""));
}

/* Returns 1 for the answer, and 0 for progress. */
static int take_message(const struct box *box, const struct provider *provider,
			const json_t *message, struct error *err)
{
	const char *progress = json_get_text(message, "progress", NULL);
	if (json_get_int(message, PROTOCOL_MARK, 0) != PROTOCOL_VERSION)
		return fail(err, E_UNAVAILABLE,
			    "%s does not speak version %d of the protocol; update it or the server",
			    provider->name, PROTOCOL_VERSION);
	if (json_object_get(message, "error") != NULL)
		return take_error(provider, json_object_get(message, "error"), err);
	if (json_get_bool(message, "ok"))
		return 1;
	if (progress == NULL)
		return blame(provider, "sent a message with none of ok, error and progress", err);
	box_report(box, "%s", progress);
	return 0;
}

json_t *protocol_await(const struct box *box, struct provider *provider, struct error *err)
{
	for (int64_t began_ms = clock_steady_ms(); clock_steady_ms() - began_ms < ACTION_MS_MAX;) {
		auto_json json_t *message = read_message(provider, err);
		int taken = message == NULL ? -1 : take_message(box, provider, message, err);
		if (taken != 0)
			return taken > 0 ? json_incref(message) : NULL;
	}
	blame(provider, "has not finished in an hour", err);
	return NULL;
}
