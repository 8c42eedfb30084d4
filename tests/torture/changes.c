/* Keyed changes that would show if they were made twice, or not at all. */
#include "tests/torture/worker.h"

#include <string.h>

#define UPLOAD_BYTES (256 * KIB)
#define SANDBOXES "/v1/sandboxes"

/* Sometimes repeats a change that has been answered, which must give the same answer. */
#define change(worker, ...) change_with(worker, REQUEST(__VA_ARGS__))
static struct answer *change_with(struct worker *worker, struct request request)
{
	struct client *client = &worker->client;
	request.key = fresh_name(worker);
	struct answer *answer = client_call_with(client, &request);
	if (answer->status / 100 != 2 || !one_in(&client->random, 4))
		return answer;
	auto_json json_t *first = json_incref(json_object_get(answer->json, "uid"));
	answer = succeeded(client_call_with(client, &request));
	verify(first == NULL || json_equal(first, json_object_get(answer->json, "uid")),
	       "a repeat of %s made another", request.path);
	return answer;
}

/* A worker's file ends with "|". An edit puts a "+" before that. */

static bool is_made(struct answer *answer)
{
	return answer->status != 409 && succeeded(answer) != NULL;
}

static bool upload(struct worker *worker, const char *name, struct buf *content)
{
	struct random *random = &worker->client.random;
	buf_append(content, lower + random_below(random, MIB), random_size(random, UPLOAD_BYTES));
	buf_append_text(content, "|");
	return is_made(change(worker, "PUT", path_of("%s/files?path=%s", worker->arena->path, name),
			      .body = content->data, .length = content->length));
}

/* Under a new session each time, as `sandbar mcp` has. */
static bool call_tool(struct worker *worker, const char *tool, json_t *arguments)
{
	auto_json json_t *body =
		json_pack("{s:s, s:i, s:s, s:{s:s, s:O}}", "jsonrpc", "2.0", "id", 1, "method",
			  "tools/call", "params", "name", tool, "arguments", arguments);
	struct answer *answer = succeeded(change(
		worker, "POST", path_of("%s/mcp", worker->arena->path), body,
		.headers = {
			"Accept: application/json",
			path_of("Sandbar-Session: mcp-%012llx",
				(unsigned long long)random_next(&worker->client.random) >> 16)}));
	const json_t *result = json_object_get(answer->json, "result");
	const char *said =
		json_get_text(json_array_get(json_object_get(result, "content"), 0), "text", "");
	tally(FILE_CHANGED_BY_MCP);
	return !json_get_bool(result, "isError") && strncmp(said, "Lost", strlen("Lost")) != 0;
}

static bool edit(struct worker *worker, const char *name, struct buf *content)
{
	buf_append(content, worker->file.data, worker->file.length - 1);
	buf_append_text(content, "+|");
	auto_json json_t *replacement =
		json_pack("{s:s, s:s, s:s}", "path", name, "old_string", "|", "new_string", "+|");
	auto_json json_t *command = json_pack(
		"{s:s, s:i}", "command", path_of("sed -i 's/|/+|/' %s", name), "wait_ms", STUCK_MS);
	switch (random_below(&worker->client.random, 4)) {
	case 0:
		return call_tool(worker, "edit_file", replacement);
	case 1:
		return call_tool(worker, "shell", command);
	default:
		return is_made(change(worker, "POST", path_of("%s/files/edit", worker->arena->path),
				      replacement));
	}
}

static bool are_equal(struct buf *one, struct buf *other)
{
	return strcmp(buf_text(one), buf_text(other)) == 0;
}

void worker_change_file(struct worker *worker)
{
	struct client *client = &worker->client;
	const char *name = path_of("file%d", worker->number);
	struct mark begun = mark_now(worker->arena);
	auto_buf struct buf content = {0};
	bool uploads = worker->file.length == 0 || one_in(&client->random, 4);
	bool is_sure = (uploads ? upload : edit)(worker, name, &content);
	verify(is_sure || disturbed_since(&begun), "no fault explains this answer for %s: %.1000s",
	       name, buf_text(&client->answer.body));
	tally(is_sure ? FILE_CHANGED : CHANGE_IN_DOUBT);

	struct answer *answer =
		client_call(client, "GET", path_of("%s/files?path=%s", worker->arena->path, name));
	if (answer->status == 404 && !is_sure && worker->file.length == 0)
		return;
	struct buf *found = &succeeded(answer)->body;
	verify(are_equal(found, &content) || (!is_sure && are_equal(found, &worker->file)),
	       "%s had %zu bytes and should have %zu, but has %zu", name, worker->file.length,
	       content.length, found->length);
	buf_free(&worker->file);
	worker->file = buf_take(found);
}

/* Sandboxes */

static void require_count(struct worker *worker, const char *list, size_t count)
{
	struct answer *answer = succeeded(client_call(&worker->client, "GET", list));
	verify(json_array_size(json_object_get(answer->json, "items")) == count,
	       "%s should list %zu: %.2000s", list, count, buf_text(&answer->body));
}

static void write_note(struct worker *worker, const char *sandbox, const char *note)
{
	succeeded(change(worker, "PUT", path_of(SANDBOXES "/%s/files?path=note", sandbox),
			 .body = note, .length = strlen(note)));
}

static void require_note(struct worker *worker, const char *sandbox, const char *note)
{
	struct answer *answer = succeeded(client_call(
		&worker->client, "GET", path_of(SANDBOXES "/%s/files?path=note", sandbox)));
	verify(strcmp(buf_text(&answer->body), note) == 0, "%s holds \"%s\", not \"%s\"", sandbox,
	       buf_text(&answer->body), note);
}

static char *create(struct worker *worker, const char *path, json_t *body)
{
	struct answer *answer = succeeded(change(worker, "POST", path, body));
	json_decref(body);
	return mem_strdup(json_get_text(answer->json, "id", ""));
}

void worker_fork_sandbox(struct worker *worker)
{
	const char *label = fresh_name(worker);
	const char *labelled = path_of(SANDBOXES "?label=of=%s", label);
	auto_free char *first =
		create(worker, SANDBOXES, json_pack("{s:{s:s}}", "labels", "of", label));
	require_count(worker, labelled, 1);
	write_note(worker, first, "saved");
	auto_free char *snapshot =
		create(worker, path_of(SANDBOXES "/%s/snapshots", first), json_object());
	require_count(worker, path_of("/v1/snapshots?sandbox=%s", first), 1);
	write_note(worker, first, "forked");
	auto_free char *fork = create(worker, path_of(SANDBOXES "/%s/fork", first), json_object());
	require_count(worker, labelled, 2);

	auto_json json_t *back = json_pack("{s:s}", "snapshot", snapshot);
	succeeded(change(worker, "POST", path_of(SANDBOXES "/%s/rollback", first), back));
	require_note(worker, first, "saved");
	require_note(worker, fork, "forked");

	succeeded(change(worker, "DELETE", path_of(SANDBOXES "/%s", first)));
	succeeded(change(worker, "DELETE", path_of(SANDBOXES "/%s", fork)));
	succeeded(change(worker, "DELETE", path_of("/v1/snapshots/%s", snapshot)));
	require_count(worker, labelled, 0);
	tally(SANDBOX_FORKED);
}
