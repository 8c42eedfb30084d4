#include "tests/e2e/mcp/harness.h"

struct harness *harness_start_with(const char *const *argv)
{
	struct harness *harness = scratch_alloc(sizeof *harness);
	harness->relay = program_start(.argv = argv, .open_input = true);
	harness->received = pack("[]");
	return harness;
}

static void read_messages(struct harness *harness)
{
	const char *output = program_output(harness->relay);
	for (const char *end; (end = strchr(output + harness->bytes_read, '\n')) != NULL;) {
		const char *line = output + harness->bytes_read;
		json_t *message = json_loadb(line, (size_t)(end - line), 0, NULL);
		const json_t *first = json_is_array(message) ? json_array_get(message, 0) : message;
		require(json_object_get(first, "jsonrpc") != NULL, "%.500s", line);
		json_array_append_new(harness->received, message);
		harness->bytes_read = (size_t)(end + 1 - output);
	}
}

void harness_end(struct harness *harness)
{
	program_close_input(harness->relay);
	assert_text(assert_exit(program_wait(harness->relay), 0)->err, "");
	read_messages(harness);
	assert_number(harness->bytes_read, harness->relay->out_bytes->length);
}

void harness_use_port(int port)
{
	setenv("SANDBAR_URL", text("http://127.0.0.1:%d", port), 1);
	setenv("SANDBAR_TOKEN", server.token, 1);
}

void harness_write(struct harness *harness, const char *content)
{
	program_write(harness->relay, content, strlen(content));
}

int harness_send(struct harness *harness, json_t *request)
{
	json_object_set_new(request, "id", json_integer(++harness->last_id));
	harness_write(harness, text("%s\n", text_of_json(request)));
	return harness->last_id;
}

void harness_cancel(struct harness *harness, int id)
{
	harness_write(harness, text("{\"jsonrpc\":\"2.0\",\"method\":\"notifications/cancelled\","
				    "\"params\":{\"requestId\":%d}}\n",
				    id));
}

struct reply *harness_find(struct harness *harness, const char *path, const json_t *value)
{
	read_messages(harness);
	struct reply *found = NULL;
	size_t index;
	json_t *message;
	json_array_foreach (harness->received, index, message) {
		struct reply each = {.status = 200, .json = message};
		if (path == NULL ? !json_is_array(message)
				 : !json_equal(json_of(&each, path), value))
			continue;
		each.text = text_of_json(message);
		require(found == NULL || !json_is_integer(json_of(&each, "id")),
			"a second reply: %s", each.text);
		found = scratch_alloc(sizeof *found);
		*found = each;
	}
	return found;
}

struct reply *harness_await(struct harness *harness, int id)
{
	const json_t *wanted = scratch_json(json_integer(id));
	struct reply *reply;
	wait_until((reply = harness_find(harness, "id", wanted)) != NULL);
	return reply;
}
