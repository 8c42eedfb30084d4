#include "guest/dispatch.h"

#include "base/id.h"
#include "guest/calls/call.h"
#include "guest/calls/results.h"
#include "guest/connection.h"
#include "guest/processes/freeze.h"
#include "guest/processes/keeper_pool.h"
#include "guest/processes/output.h"
#include "guest/processes/process.h"

#define EPOCH_DIGITS 32

static char epoch[ID_SIZE];
static bool greeted;

static int greet(uint32_t channel, json_t *hello, struct error *err)
{
	if (json_get_int(hello, "version", 0) < LINK_VERSION)
		return fail(err, E_UNSUPPORTED, "this guest needs link version %d", LINK_VERSION);
	greeted = true;
	if (!json_get_bool(hello, "peek"))
		freeze_end();
	auto_json json_t *welcome =
		json_pack("{s:i, s:s}", "version", LINK_VERSION, "epoch", epoch);
	link_append_json(connection_outgoing(), LINK_WELCOME, 0, welcome);
	processes_announce();
	keeper_pool_prepare();
	link_append(connection_outgoing(), LINK_READY, 0, NULL, 0);
	return 0;
}

static int with_object(const struct link_frame *frame,
		       int (*handle)(uint32_t channel, json_t *object, struct error *err),
		       struct error *err)
{
	/* A request that is as deep as the API allows arrives inside an envelope. */
	auto_json json_t *object =
		json_parse(frame->payload, frame->length, 2 * (size_t)JSON_DEPTH_DEFAULT, err);
	if (object == NULL)
		return -1;
	if (!json_is_object(object))
		return fail(err, E_INVALID, "a frame of type %d must hold an object", frame->type);
	return handle(frame->channel, object, err);
}

static bool is_well_formed(const struct link_frame *frame)
{
	bool for_link = frame->channel == 0;
	switch (frame->type) {
	case LINK_HELLO:
	case LINK_FORGET:
	case LINK_STOP:
		return for_link;
	case LINK_WINDOW:
		return for_link && frame->length == sizeof(uint64_t);
	case LINK_ACK:
		return !for_link && frame->length == sizeof(uint64_t);
	case LINK_CREDIT:
		return !for_link && frame->length == sizeof(uint32_t);
	case LINK_DATA:
		return !for_link && frame->length <= LINK_DATA_MAX;
	case LINK_START:
	case LINK_CALL:
	case LINK_EOF:
	case LINK_CANCEL:
		return !for_link;
	default:
		return false;
	}
}

static int handle_frame(const struct link_frame *frame, struct error *err)
{
	if (!is_well_formed(frame))
		return fail(err, E_INVALID, "no frame has type %d and %zu bytes on channel %u",
			    frame->type, frame->length, frame->channel);
	if (greeted == (frame->type == LINK_HELLO))
		return fail(err, E_INVALID, "HELLO must come first, and only once");
	switch (frame->type) {
	case LINK_HELLO:
		return with_object(frame, greet, err);
	case LINK_START:
		return with_object(frame, process_start, err);
	case LINK_WINDOW:
		outputs_set_window(load_u64(frame->payload));
		return 0;
	case LINK_ACK:
		return process_acknowledge(frame->channel, load_u64(frame->payload), err);
	case LINK_CALL:
		return with_object(frame, call_open, err);
	case LINK_FORGET:
		results_forget(frame->payload, frame->length);
		return 0;
	case LINK_STOP:
		processes_stop();
		return 0;
	default:
		return call_receive(frame, err);
	}
}

static void handle_close(void)
{
	greeted = false;
	calls_abandon();
	outputs_rewind();
	freeze_end_unless_kept();
}

int dispatch_start(const struct guest_options *options, struct error *err)
{
	static const struct connection_handler handler = {.frame = handle_frame,
							  .closed = handle_close};
	id_random(epoch, "", EPOCH_DIGITS);
	return connection_listen(options, &handler, err);
}
