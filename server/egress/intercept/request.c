#include "base/net/http_forward.h"
#include "server/egress/intercept/round_trip.h"
#include "sessions/network/egress.h"
#include "sessions/secrets/grants.h"

#include <ctype.h>
#include <string.h>

#define SCHEME "https://"
/* Servers and their front ends may go by these in place of the request's own host, method or path.
 */
#define OTHER_HOSTS                                                                                \
	"forwarded x-forwarded-host x-forwarded-server x-host x-http-host-override "               \
	"x-original-host"
#define OTHER_METHODS "x-http-method x-http-method-override x-method-override"
#define OTHER_PATHS "x-forwarded-prefix x-forwarded-uri x-original-uri x-original-url x-rewrite-url"
/* These could have a secret come back in a form that is not recognised. */
#define DISGUISES "accept-encoding range request-range sec-websocket-extensions"

static int check_names_target(const char *what, const char *authority, const struct target *target,
			      struct error *err)
{
	struct target named;
	if (target_parse(authority, target->port, &named, err) == 0 && named.port == target->port &&
	    strcmp(named.host, target->host) == 0)
		return 0;
	return fail(err, E_FORBIDDEN,
		    "%s names \"%.100s\", and a connection that can carry a secret serves only its "
		    "own host",
		    what, authority);
}

static int read_path(struct round_trip *trip, const char *url, const struct target *target,
		     struct error *err)
{
	for (const char *at = url; *at != '\0'; at++)
		if (iscntrl((unsigned char)*at))
			return fail(err, E_INVALID,
				    "the path holds a control character; escape it");
	if (url[0] == '/') {
		trip->path = mem_strdup(url);
		return 0;
	}
	if (strncasecmp(url, SCHEME, strlen(SCHEME)) != 0)
		return fail(err, E_INVALID,
			    "the request must give a path, or a whole https:// URL");
	url += strlen(SCHEME);
	size_t length = strcspn(url, "/?#");
	auto_free char *authority = mem_printf("%.*s", (int)length, url);
	trip->path = mem_printf("%s%s", url[length] == '/' ? "" : "/", url + length);
	return check_names_target("the URL", authority, target, err);
}

/* To some servers, "_" and "-" in a header's name are the same. */
static bool is_among(const char *list, const char *name)
{
	auto_free char *dashed = mem_strdup(name);
	for (char *at = dashed; (at = strchr(at, '_')) != NULL;)
		*at = '-';
	return http_list_has(list, name) || http_list_has(list, dashed);
}

static bool has_any(const struct http_headers *headers, const char *list)
{
	for (size_t i = 0; i < headers->count; i++)
		if (is_among(list, headers->items[i].name))
			return true;
	return false;
}

static int read_head(struct round_trip *trip, const struct parties *parties, struct http_head *head,
		     struct error *err)
{
	const struct http_headers *headers = &head->headers;
	const struct target *target = &parties->target;
	const char *host = http_headers_get(headers, "host");
	if (http_list_has("TRACE CONNECT", head->method))
		return fail(err, E_INVALID, "%s is not passed on to a secret's host", head->method);
	if ((parties->server_name != NULL && strcasecmp(parties->server_name, target->host) != 0 &&
	     check_names_target("the TLS handshake", parties->server_name, target, err) < 0) ||
	    (host != NULL && check_names_target("the Host header", host, target, err) < 0) ||
	    read_path(trip, buf_text(&head->target), target, err) < 0)
		return -1;

	const char *length = http_headers_get(headers, "content-length");
	trip->request_chunked = http_headers_get(headers, "transfer-encoding") != NULL;
	trip->has_body =
		trip->request_chunked || (length != NULL && length[strspn(length, "0")] != '\0');
	trip->is_old = head->minor_version == 0;
	trip->is_last = trip->is_old || !head->keep_alive;
	trip->wants_websocket = strcmp(head->method, "GET") == 0 && !trip->has_body &&
				http_list_has(http_headers_get(headers, "upgrade"), "websocket");
	trip->request = (struct scoped_request){
		.method = head->method,
		.path = trip->path,
		.hides_method = trip->wants_websocket || has_any(headers, OTHER_METHODS),
		.hides_path = has_any(headers, OTHER_PATHS),
	};
	return 0;
}

/* Appends their headers to `out`, and those headers' names to `names`. */
static int add_secrets(struct round_trip *trip, const struct parties *parties, struct buf *names,
		       struct buf *out, struct error *err)
{
	struct grants grants = grants_find(parties->sandbox_uid, &parties->target);
	trip->carried = json_array();
	trip->withheld = json_array();
	for (size_t i = 0; i < grants.count; i++) {
		const struct secret *secret = grants.secrets[i];
		const char *header = json_get_text(secret->definition, "header", "");
		if (secret->value == NULL)
			return fail(err, E_UNAVAILABLE,
				    "the server's key does not open secret \"%s\"; an admin must "
				    "set it again",
				    secret->name);
		redactor_add(&trip->redactor, secret->value);
		/* A host that leaves a body unread takes it for the start of the next request,
		 * which would then lend it its secret. */
		if (trip->has_body && (json_object_get(secret->definition, "rules") != NULL ||
				       !http_list_has("POST PUT PATCH", trip->request.method)))
			trip->is_last = true;
		if (!scope_has_request(secret->definition, &trip->request)) {
			json_array_append_new(trip->withheld, json_string(secret->name));
		} else if (!http_list_has(buf_text(names), header)) {
			json_array_append_new(trip->carried, json_string(secret->name));
			buf_printf(names, " %s", header);
			buf_printf(out, "%s: %s\r\n", header, secret->value);
		}
	}
	return 0;
}

static void write_framing(struct round_trip *trip, const struct http_headers *headers,
			  struct buf *out)
{
	const char *length = http_headers_get(headers, "content-length");
	if (trip->request_chunked)
		buf_append_text(out, "Transfer-Encoding: chunked\r\n");
	else if (length != NULL)
		buf_printf(out, "Content-Length: %llu\r\n", strtoull(length, NULL, 10));
	if (strcmp(trip->request.method, "GET") == 0)
		range_widen(&trip->range, http_headers_get(headers, "range"),
			    trip->redactor.longest, out);
	buf_printf(out, "Accept-Encoding: identity\r\n%s\r\n",
		   trip->wants_websocket ? "Connection: Upgrade\r\nUpgrade: websocket\r\n"
		   : trip->is_last       ? "Connection: close\r\n"
					 : "");
}

static void record(const struct round_trip *trip, const struct parties *parties,
		   const json_t *names, bool are_sent)
{
	for (size_t i = 0; i < json_array_size(names); i++)
		egress_record_secret(parties->sandbox_uid, &parties->target, trip->request.method,
				     json_string_value(json_array_get(names, i)), are_sent);
}

static int pass_head(struct round_trip *trip, const struct parties *parties, struct buf *out,
		     struct error *err)
{
	struct http_head *head = http_reader_head(trip->request_reader);
	auto_buf struct buf replaced = {0};
	auto_buf struct buf secrets = {0};
	if (read_head(trip, parties, head, err) < 0 ||
	    add_secrets(trip, parties, &replaced, &secrets, err) < 0)
		return -1;
	record(trip, parties, trip->carried, true);
	record(trip, parties, trip->withheld, false);

	char host[TARGET_TEXT_SIZE];
	target_format(&parties->target, host);
	if (parties->target.port == 443)
		*strrchr(host, ':') = '\0';
	buf_printf(out, "%s %s HTTP/1.1\r\nHost: %s\r\n%s", head->method, trip->path, host,
		   buf_text(&secrets));
	buf_append_text(&replaced, " host max-forwards " OTHER_HOSTS " " DISGUISES);
	for (size_t i = 0; i < head->headers.count; i++) {
		struct http_field *field = &head->headers.items[i];
		if (!is_among(buf_text(&replaced), field->name) &&
		    !is_among("content-length transfer-encoding", field->name) &&
		    !http_is_hop_header(&head->headers, field->name))
			buf_printf(out, "%s: %s\r\n", field->name, buf_text(&field->value));
	}
	write_framing(trip, &head->headers, out);
	return 0;
}

int round_trip_pass_request(struct round_trip *trip, const struct parties *parties,
			    struct buf *input, struct buf *out, struct error *err)
{
	if (trip->request_reader == NULL)
		trip->request_reader =
			http_reader_new(HTTP_PARSE_REQUESTS, ROUND_TRIP_HEAD_BYTES_MAX);
	while (trip->request_stage != STAGE_DONE) {
		auto_buf struct buf body = {0};
		enum http_parsed parsed = http_parse(trip->request_reader, input, &body, err);
		if (parsed == HTTP_PARSED_ERROR ||
		    (parsed == HTTP_PARSED_HEAD && pass_head(trip, parties, out, err) < 0))
			return -1;
		if (body.length > 0)
			http_forward_body(out, body.data, body.length, trip->request_chunked);
		if (parsed == HTTP_PARSED_NEED_MORE)
			break;
		if (parsed == HTTP_PARSED_END)
			http_forward_body(out, "", 0, trip->request_chunked);
		trip->request_stage = parsed == HTTP_PARSED_HEAD ? STAGE_BODY : STAGE_DONE;
	}
	return 0;
}

bool round_trip_is_allowed(const struct round_trip *trip, const struct parties *parties)
{
	struct grants grants = grants_find(parties->sandbox_uid, &parties->target);
	size_t index;
	json_t *name;
	json_array_foreach (trip->carried, index, name) {
		bool found = false;
		for (size_t i = 0; i < grants.count && !found; i++)
			found = strcmp(grants.secrets[i]->name, json_string_value(name)) == 0 &&
				scope_has_request(grants.secrets[i]->definition, &trip->request);
		if (!found)
			return false;
	}
	return true;
}

void round_trip_free(struct round_trip *trip)
{
	http_reader_free(trip->request_reader);
	http_reader_free(trip->reply_reader);
	free(trip->path);
	json_decref(trip->carried);
	json_decref(trip->withheld);
	redactor_free(&trip->redactor);
	*trip = (struct round_trip){0};
}
