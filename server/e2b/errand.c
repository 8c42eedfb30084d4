#include "server/e2b/errand.h"

#include "base/net/loop.h"
#include "server/e2b/frames.h"
#include "server/exchange.h"
#include "server/flags.h"

#include <stdarg.h>
#include <stdio.h>

/* An errand may hold this much input whatever the others do. */
#define SMALL_INPUT_BYTES (64 * KIB)

static size_t total_input_bytes;

void errand_free(struct errand *errand)
{
	call_cancel(errand->call);
	access_watch_stop(&errand->watch);
	timer_free(errand->deadline);
	timer_free(errand->keepalive);
	if (errand->free_state != NULL)
		errand->free_state(errand->state);
	total_input_bytes -= errand->charged;
	buf_free(&errand->input);
	json_decref(errand->query);
	json_decref(errand->message);
	json_decref(errand->sandbox);
	json_decref(errand->process);
	json_decref(errand->items);
	free(errand);
}

/* From the peer */

static void tell_of_input(void *context)
{
	struct errand *errand = context;
	if (errand->events.input != NULL)
		errand->events.input(errand);
}

static void on_body(void *context, const uint8_t *data, size_t length)
{
	struct errand *errand = context;
	if (errand->events.input == NULL)
		return;
	buf_append(&errand->input, data, length);
	http_pause_body(errand->request, true);
	tell_of_input(errand);
}

static void on_body_end(void *context)
{
	struct errand *errand = context;
	errand->input_ended = true;
	tell_of_input(errand);
}

static void on_peer_writable(void *context)
{
	struct errand *errand = context;
	if (errand->call != NULL)
		call_resume(errand->call);
}

static void on_aborted(void *context)
{
	errand_free(context);
}

static const struct http_request_events peer_events = {on_body, on_body_end, on_peer_writable,
						       on_aborted};

struct errand *errand_new(struct http_request *request, enum dialect dialect)
{
	struct errand *errand = mem_alloc(sizeof *errand);
	*errand = (struct errand){.request = request, .dialect = dialect, .items = json_array()};
	return errand;
}

void errand_watch(struct errand *errand)
{
	http_watch(errand->request, &peer_events, errand);
	http_pause_body(errand->request, true);
}

void errand_want_input(struct errand *errand)
{
	http_pause_body(errand->request, false);
}

void errand_ignore_input(struct errand *errand)
{
	errand->events.input = NULL;
	buf_free(&errand->input);
	errand_want_input(errand);
}

int errand_charge_input(struct errand *errand, struct error *err)
{
	size_t size = errand->input.length > SMALL_INPUT_BYTES ? errand->input.length : 0;
	size_t others = total_input_bytes - errand->charged;
	if (size > errand->charged && others > 0 && others + size > flags.json_total_bytes_max)
		return fail(err, E_UNAVAILABLE,
			    "the server is holding %zu bytes of other large messages "
			    "(--max-json-total-bytes); try again",
			    others);
	errand->charged = size;
	total_input_bytes = others + size;
	return 0;
}

static void on_token_ended(struct access_watch *watch, const struct error *err)
{
	errand_fail(container_of(watch, struct errand, watch), err);
}

int errand_end_with_token(struct errand *errand, struct error *err)
{
	return access_watch_start(&errand->watch, &errand->caller, on_token_ended, err);
}

static void on_json(void *context, struct http_request *request, json_t *body,
		    const struct error *err)
{
	struct errand *errand = context;
	if (request == NULL) {
		errand_free(errand);
		return;
	}
	http_watch(request, &peer_events, errand);
	if (err != NULL) {
		errand_fail(errand, err);
	} else if (json_is_array(body)) {
		errand_refuse(errand, E_INVALID, "the body must be a JSON object");
	} else {
		errand->message = body != NULL ? json_incref(body) : json_object();
		errand->next(errand, errand->message);
	}
}

void errand_read_json(struct errand *errand, errand_step *next)
{
	errand->next = next;
	errand_want_input(errand);
	read_json_body(errand->request, on_json, errand);
}

/* From the call */

static void on_head(void *context, const json_t *head)
{
	struct errand *errand = context;
	if (errand->events.head != NULL)
		errand->events.head(errand, head);
}

static bool on_piece(void *context, const struct piece *piece)
{
	struct errand *errand = context;
	return errand->events.piece == NULL || errand->events.piece(errand, piece);
}

static void on_done(void *context, const struct outcome *outcome)
{
	struct errand *errand = context;
	const struct error *err = outcome->err;
	errand->call = NULL;
	if (err == NULL || (errand->tolerated & TOLERATE(err->code)))
		errand->next(errand, err == NULL ? outcome->result : NULL);
	else if (err->code == E_GONE || (err->code == E_NOT_FOUND && errand->replying))
		errand_lack_sandbox(errand);
	else
		errand_fail(errand, err);
}

void errand_try(struct errand *errand, const char *operation, json_t *args, unsigned tolerated,
		errand_step *next)
{
	static const struct call_events events = {on_head, on_piece, tell_of_input, on_done};
	auto_json json_t *all = args != NULL ? args : json_object();
	if (errand->sandbox != NULL)
		json_object_set(all, "sandbox", json_object_get(errand->sandbox, "id"));
	struct call_request request = {.operation = operation,
				       .args = all,
				       .caller = errand->caller,
				       .idempotency_key = errand->idempotency_key,
				       .sandbox_uid = json_get_text(errand->sandbox, "uid", NULL)};
	errand->next = next;
	errand->tolerated = tolerated;
	errand->call = call_start(&request, &events, errand);
}

void errand_call(struct errand *errand, const char *operation, json_t *args, errand_step *next)
{
	errand_try(errand, operation, args, 0, next);
}

/* Finishing */

void errand_reply(struct errand *errand, int status, json_t *body)
{
	if (body != NULL)
		http_reply_json(errand->request, status, body);
	else
		http_reply(errand->request, status, NULL, NULL, 0);
	json_decref(body);
	errand_free(errand);
}

void errand_succeed(struct errand *errand, json_t *unused)
{
	errand_reply(errand, 200, json_object());
}

void errand_fail_as(struct errand *errand, int status, const char *code, const char *message)
{
	json_t *error = json_pack("{s:o, s:o}", "code",
				  errand->dialect >= DIALECT_UNARY ? json_string(code)
								   : json_integer(status),
				  "message", json_from_text(message));
	if (errand->dialect == DIALECT_STREAM) {
		frames_end(errand, error);
	} else if (errand->replying) {
		json_decref(error);
		http_abort(errand->request);
		errand_free(errand);
	} else {
		errand_reply(errand, status, error);
	}
}

void errand_fail(struct errand *errand, const struct error *err)
{
	static const struct {
		int status;
		const char *code;
	} translations[] = {
		[E_NONE] = {500, "internal"},
		[E_INVALID] = {400, "invalid_argument"},
		[E_UNAUTHORIZED] = {401, "unauthenticated"},
		[E_FORBIDDEN] = {403, "permission_denied"},
		[E_NOT_FOUND] = {404, "not_found"},
		[E_METHOD_NOT_ALLOWED] = {405, "unimplemented"},
		[E_TIMEOUT] = {408, "deadline_exceeded"},
		[E_CONFLICT] = {409, "failed_precondition"},
		[E_GONE] = {404, "not_found"},
		[E_PRECONDITION_FAILED] = {412, "failed_precondition"},
		[E_TOO_LARGE] = {413, "invalid_argument"},
		[E_OUT_OF_RANGE] = {400, "out_of_range"},
		[E_HEADERS_TOO_LARGE] = {431, "invalid_argument"},
		[E_LIMIT_REACHED] = {429, "resource_exhausted"},
		[E_INTERNAL] = {500, "internal"},
		[E_UNSUPPORTED] = {501, "unimplemented"},
		[E_UNAVAILABLE] = {503, "unavailable"},
		[E_NO_SPACE] = {507, "failed_precondition"},
	};
	if (err->retry_after_s > 0 && !errand->replying)
		http_set_header(errand->request, "Retry-After", "%u", err->retry_after_s);
	errand_fail_as(errand, translations[err->code].status, translations[err->code].code,
		       err->message);
}

void errand_refuse(struct errand *errand, enum error_code code, const char *format, ...)
{
	struct error err = {.code = code};
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(err.message, sizeof err.message, format, arguments);
	va_end(arguments);
	errand_fail(errand, &err);
}

void errand_lack_sandbox(struct errand *errand)
{
	errand_fail_as(errand, errand->dialect == DIALECT_CONTROL ? 404 : 502, "unavailable",
		       "the sandbox was not found");
}
