#include "tests/e2e/upgrade/tape.h"

#include "base/id.h"
#include "tests/e2e/upgrade/old_guest.h"
#include "tests/support/e2e.h"

const char *difference(json_t *recorded, json_t *actual)
{
	const char *found;
	if (json_is_object(recorded) && json_is_object(actual)) {
		const char *name;
		json_t *member;
		json_object_foreach (recorded, name, member)
			if ((found = difference(member, json_object_get(actual, name))) != NULL)
				return text(".%s%s", name, found);
		return NULL;
	}
	if (json_array_size(recorded) > 0 && json_array_size(recorded) == json_array_size(actual)) {
		for (size_t i = 0; i < json_array_size(recorded); i++)
			if ((found = difference(json_array_get(recorded, i),
						json_array_get(actual, i))) != NULL)
				return text(".%zu%s", i, found);
		return NULL;
	}
	return json_equal(recorded, actual)
		       ? NULL
		       : text(" was %.500s, and is %.500s", text_of_json(pack("[O]", recorded)),
			      text_of_json(pack("[O*]", actual)));
}

static struct buf bytes_of(const json_t *entry)
{
	const char *hex = json_get_text(entry, "bytes", "");
	struct buf bytes = {.length = strlen(hex) / 2};
	bytes.data = scratch_alloc(bytes.length + 1);
	for (size_t i = 0; i < bytes.length; i++)
		bytes.data[i] = (uint8_t)(hex_value(hex[2 * i]) << 4 | hex_value(hex[2 * i + 1]));
	return bytes;
}

static struct api_call *begin_request(const json_t *entry)
{
	const char *line = json_get_text(entry, "request", "");
	int method_length = (int)strcspn(line, " ");
	const json_t *recorded = json_object_get(entry, "headers");
	const char **headers = scratch_alloc((json_array_size(recorded) + 1) * sizeof *headers);
	bool has_token = false;
	for (size_t i = 0; i < json_array_size(recorded); i++) {
		headers[i] = json_string_value(json_array_get(recorded, i));
		has_token = has_token || strstr(headers[i], "Authorization:") != NULL;
	}
	struct buf body = bytes_of(entry);
	return api_begin(text("%.*s", method_length, line), line + method_length + 1,
			 .headers = headers, .no_token = has_token,
			 .body = body.length > 0 ? body.data : NULL, .body_length = body.length);
}

static void check_reply(const char *place, const json_t *entry, struct reply *reply)
{
	check_status(place, reply, (int)json_get_int(entry, "reply", 0));
	json_t *recorded = json_object_get(entry, "json");
	if (recorded == NULL) {
		struct buf bytes = bytes_of(entry);
		check_bytes(place, &reply->body, bytes.data, bytes.length);
	} else if (difference(recorded, reply->json) != NULL) {
		fail_test(place, "the reply%s", difference(recorded, reply->json));
	}
}

static struct link_frame frame_of(const json_t *entry)
{
	struct buf bytes = bytes_of(entry);
	struct link_frame frame;
	struct error err;
	require(link_parse(bytes.data, bytes.length, bytes.length, &frame, &err) == 1);
	return frame;
}

void tape_play(const char *path, int link_listener)
{
	struct old_guest *guest = NULL;
	struct api_call *call = NULL;
	struct raw *visitor = NULL;
	const char *request = "";
	const char *line = assert_exit(program_run("gzip", "-dc", path), 0)->out;
	require(*line != '\0');
	for (size_t number = 1; *line != '\0'; number++) {
		size_t length = strcspn(line, "\n");
		json_t *entry = scratch_json(json_loadb(line, length, JSON_ALLOW_NUL, NULL));
		line += length + 1;
		request = json_get_text(entry, "request", request);
		const char *place = text("%s:%zu, after %s", path, number, request);

		if (json_object_get(entry, "request") != NULL) {
			call = begin_request(entry);
		} else if (json_object_get(entry, "reply") != NULL) {
			check_reply(place, entry, api_finish(call));
		} else if (json_object_get(entry, "visit") != NULL) {
			visitor = raw_connect();
			raw_send_head(visitor, "GET", json_get_text(entry, "visit", ""), "");
		} else if (json_object_get(entry, "leave") != NULL) {
			check_contains(place, raw_read_through(visitor, "\r\n"), " 200 ");
			raw_close(visitor);
		} else if (json_object_get(entry, "connection") != NULL) {
			guest = old_guest_accept(place, link_listener, guest);
		} else if (strcmp(json_get_text(entry, "frame", ""), "guest") == 0) {
			old_guest_send(place, guest, frame_of(entry));
		} else {
			old_guest_expect(place, guest, frame_of(entry));
		}
	}
	if (guest != NULL)
		old_guest_finish(path, guest);
}
