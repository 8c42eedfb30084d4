/* Watching a directory as a stream. */
#include "server/e2b/changes.h"
#include "server/e2b/frames.h"
#include "server/e2b/handlers.h"

static void free_changes(void *state)
{
	changes_free(state);
	free(state);
}

static bool on_piece(struct errand *errand, const struct piece *piece)
{
	struct changes *changes = errand->state;
	auto_json json_t *events = json_array();
	struct error err;
	int result = changes_read(changes, piece, events, &err);
	if (changes->directory != NULL && !errand->replying) {
		frames_begin(errand, "{\"keepalive\":{}}");
		frames_send(errand, json_pack("{s:{}}", "start"));
	}
	bool has_room = true;
	size_t index;
	json_t *event;
	json_array_foreach (events, index, event)
		has_room = frames_send(errand, json_pack("{s:O}", "filesystem", event));
	if (result < 0)
		errand_fail(errand, &err);
	return has_room;
}

static void on_ended(struct errand *errand, json_t *result)
{
	frames_end(errand, NULL);
}

void e2b_watch(struct errand *errand, json_t *message)
{
	errand_ignore_input(errand);
	errand->state = mem_alloc(sizeof(struct changes));
	errand->free_state = free_changes;
	errand->events.piece = on_piece;
	errand_call(errand, "watchFiles", changes_arguments(message), on_ended);
}
