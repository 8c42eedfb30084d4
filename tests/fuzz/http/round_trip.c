/* A request to a secret's host, and after a byte 1, the host's reply. The secret goes out only as
 * its rule allows, and never comes back. */
#include "server/egress/intercept/round_trip.h"
#include "sessions/network/egress.h"
#include "sessions/secrets/grants.h"
#include "tests/fuzz/fuzz.h"

#define SECRET "s3cret-value"

static const struct parties parties = {.target = {"api.test", 443}, .server_name = "api.test"};

struct grants grants_find(const char *sandbox_uid, const struct target *target)
{
	static struct secret secret = {.name = "token", .value = "Bearer " SECRET};
	if (secret.definition == NULL)
		secret.definition =
			json_pack("{s:s, s:[{s:[s, s], s:s}]}", "header", "Authorization", "rules",
				  "methods", "GET", "POST", "path_prefix", "/a/*/b");
	return (struct grants){{&secret}, 1};
}

void egress_record_secret(const char *uid, const struct target *target, const char *method,
			  const char *secret, bool is_sent)
{
}

static bool has_secret(const struct buf *bytes)
{
	return memmem(input_of(bytes).data, bytes->length, SECRET, strlen(SECRET)) != NULL;
}

static void check_request(const struct round_trip *trip, struct buf *passed, struct buf *seen)
{
	struct http_reader *reader = http_reader_new(HTTP_PARSE_REQUESTS, MIB);
	struct error err;
	CHECK(http_parse(reader, passed, seen, &err) == HTTP_PARSED_HEAD);
	struct http_head *head = http_reader_head(reader);
	CHECK(strcmp(http_headers_get(&head->headers, "host"), parties.target.host) == 0);
	if (json_array_size(trip->carried) > 0) {
		auto_free char *path = mem_strdup(buf_text(&head->target));
		path[strcspn(path, "?")] = '\0';
		CHECK(strcmp(http_headers_get(&head->headers, "authorization"), "Bearer " SECRET) ==
		      0);
		CHECK(strcmp(head->method, "GET") == 0 || strcmp(head->method, "POST") == 0);
		CHECK(strncmp(path, "/a/", 3) == 0 &&
		      strncmp(strchrnul(path + 3, '/'), "/b", 2) == 0);
		CHECK(strstr(path, "/..") == NULL && strcasestr(path, "/%2e%2e") == NULL);
	}
	CHECK(http_parse(reader, passed, seen, &err) == HTTP_PARSED_END && passed->length == 0);
	http_reader_free(reader);
}

static void check_reply(const struct round_trip *trip, struct buf *passed, struct buf *seen)
{
	bool to_head = strcmp(trip->request.method, "HEAD") == 0;
	struct http_reader *reader =
		http_reader_new(to_head ? HTTP_PARSE_RESPONSES_TO_HEAD : HTTP_PARSE_RESPONSES, MIB);
	auto_buf struct buf body = {0};
	struct error err;
	enum http_parsed parsed;
	while ((parsed = http_parse(reader, passed, &body, &err)) > HTTP_PARSED_NEED_MORE)
		continue;
	CHECK(parsed == HTTP_PARSED_NEED_MORE && !has_secret(&body));
	buf_append(seen, body.data, body.length);
	http_reader_free(reader);
}

static void pass_reply(struct round_trip *trip, struct pieces *pieces, struct buf *seen)
{
	auto_buf struct buf input = {0};
	auto_buf struct buf passed = {0};
	struct error err;
	int status = 0;
	for (struct input piece; status == 0 && pieces_next(pieces, &piece);) {
		buf_append(&input, piece.data, piece.length);
		status = round_trip_pass_reply(trip, &input, &passed, &err);
	}
	bool is_whole = status == 0 && round_trip_close_reply(trip, &passed);
	CHECK(!has_secret(&passed));
	if (is_whole && !trip->is_upgraded)
		check_reply(trip, &passed, seen);
}

static void make_trip(struct pieces *pieces, struct buf *seen, const void *context)
{
	const struct input *request = context;
	struct round_trip trip = {0};
	auto_buf struct buf input = {0};
	auto_buf struct buf passed = {0};
	struct error err;
	buf_append(&input, request->data, request->length);
	if (round_trip_pass_request(&trip, &parties, &input, &passed, &err) == 0 &&
	    trip.request_stage == STAGE_DONE) {
		check_request(&trip, &passed, seen);
		pass_reply(&trip, pieces, seen);
	}
	round_trip_free(&trip);
}

static void run(struct input input)
{
	struct input request = take_until(&input, 1);
	check_any_split(input, make_trip, &request);
}

static const struct input seeds[] = {
	SEED("POST /a/x/b/%41?q=1&_x HTTP/1.1\r\nHost: API.test:443\r\nAuthorization: mine\r\n"
	     "Transfer-Encoding: chunked\r\n\r\n1\r\nz\r\n0\r\n\r\n\1HTTP/1.1 100 Continue\r\n\r\n"
	     "HTTP/1.1 200 OK\r\nEcho: " SECRET "\r\nTransfer-Encoding: chunked\r\n\r\n"
	     "3\r\ns3c\r\n9\r\nret-value\r\n0\r\n\r\n"),
	SEED("GET https://api.test/a/x/b HTTP/1.0\r\nRange: bytes=2-5\r\n\r\n\1HTTP/1.1 206 "
	     "Part\r\n"
	     "Content-Range: bytes 0-11/12\r\nContent-Length: 12\r\n\r\n" SECRET),
	SEED("GET /c HTTP/1.1\r\nUpgrade: websocket\r\n\r\n\1HTTP/1.1 101 "
	     "Go\r\n\r\n\x81\x0c" SECRET),
	SEED("HEAD / HTTP/1.1\r\nX_Original_URL: /\r\n\r\n\1HTTP/1.0 200 OK\r\nContent-Encoding: "
	     "br\r\n\r\n"),
	{0},
};

FUZZ_TARGET(secret_round_trip, .run = run, .short_run = 800, .seeds = seeds,
	    .words = SECRET " \r\n /.. %2e %252e _method= Content-Length: X-HTTP-Method: 204 304")
