/* The server's end of a link, from frames to the journal. Each line of the input is a step: a
 * letter, a digit for a channel, and the rest. Capitals are the guest's steps, and the others the
 * server's. */
#include "sessions/link/channel.h"
#include "sessions/link/link.h"
#include "sessions/shell/state.h"
#include "sessions/store/session_rows.h"
#include "tests/fuzz/host/fake_core.h"
#include "tests/fuzz/host/fake_loop.h"

#define PROCESSES_MAX 8
#define STEPS_MAX 64

struct world {
	struct sandbox *sandbox;
	struct channel *channels[4];
	unsigned starts;
	uint64_t window;
	/* By key, the output that was accepted. Raw bytes can add more, unseen. */
	struct buf output[PROCESSES_MAX];
	bool has_raw_bytes;
};

static struct process *process_on(const struct world *world, uint32_t channel)
{
	struct process *process;
	TAILQ_FOREACH (process, &world->sandbox->processes, entry)
		if (channel != 0 && process->channel == channel)
			break;
	return process;
}

/* The guest's steps */

static void send_frame(enum link_type type, uint32_t channel, struct input payload)
{
	auto_buf struct buf frame = {0};
	link_append(&frame, type, channel, payload.data, payload.length);
	stream_receive(input_of(&frame));
}

/* The line has a digit for the kind, and the body. */
static void send_event(struct world *world, uint32_t channel, int skipped, size_t padded_length,
		       struct input line)
{
	struct process *process = process_on(world, channel);
	uint64_t before = process != NULL ? process->received.sequence : 0;
	struct link_event event = {.sequence = before + 1 + (uint64_t)skipped,
				   .kind = take_byte(&line) % 16,
				   .time_ms = 500 * (int64_t)before};
	auto_buf struct buf body = {0};
	buf_printf(&body, "%*s", (int)(padded_length - MIN(padded_length, line.length)), "");
	buf_append(&body, line.data, line.length);
	event.body = body.data;
	event.length = body.length;

	auto_buf struct buf frame = {0};
	link_append_event(&frame, channel, &event);
	stream_receive(input_of(&frame));
	if (process == NULL || process->received.sequence == before)
		return;
	CHECK(skipped == 0);
	if (event.kind <= EVENT_STDERR && process->row.key < PROCESSES_MAX)
		buf_append(&world->output[process->row.key], body.data, body.length);
}

/* The server's steps */

static void connect_anew(struct world *world)
{
	if (world->sandbox->link != NULL)
		link_close(world->sandbox->link);
	world->sandbox->link = link_open(world->sandbox, -1);
	world->window = 0;
}

static void start_process(struct world *world, bool in_session)
{
	struct sandbox *sandbox = world->sandbox;
	const char *definition = in_session ? "{\"session\":\"s\"}" : "{}";
	struct process_row row = {.sandbox = sandbox->row.key,
				  .id = {(char)('a' + world->starts++ % 26)},
				  .status.active = true};
	text_copy(row.epoch, sizeof row.epoch, sandbox->epoch);
	if (!link_is_ready(sandbox->link) ||
	    !process_row_insert(core_journal(), &row, definition, definition))
		return;
	row.note = json_loads(definition, 0, NULL);
	shell_state_join(core_journal(), &row, 0);
	struct process *process = process_adopt_row(sandbox, &row);
	link_start_process(sandbox->link, process, process->row.note);
	process_release(process);
}

static void use_call(struct world *world, struct channel **channel, uint8_t verb)
{
	static struct operation operations[] = {{0}, {.flags = OPERATION_TUNNEL}};
	static struct call plain = {.operation = &operations[0], .urgent = true};
	static struct call tunnel = {.operation = &operations[1]};
	struct error err;
	auto_json json_t *request = json_object();
	if (*channel == NULL && link_is_ready(world->sandbox->link)) {
		*channel = channel_open(world->sandbox->link, verb == 't' ? &tunnel : &plain,
					request, &err);
	} else if (*channel != NULL && verb == 'w' && !(*channel)->ended) {
		channel_send(*channel, (const uint8_t *)"body", 4);
		channel_consume(*channel, (*channel)->inbound.length);
	} else if (*channel != NULL) {
		channel_close(*channel);
		*channel = NULL;
	}
}

static void run_jobs(void)
{
	do
		loop_fire_timers(KIB);
	while (core_run_job(false));
}

static void step(struct world *world, struct input line)
{
	static const enum link_type frames[UINT8_MAX + 1] = {
		['W'] = LINK_WELCOME, ['H'] = LINK_HOLDING, ['R'] = LINK_READY,
		['A'] = LINK_HEAD,    ['D'] = LINK_DATA,    ['F'] = LINK_EOF,
		['C'] = LINK_CREDIT,  ['Z'] = LINK_RESULT,  ['V'] = LINK_EVENT,
	};
	uint8_t letter = take_byte(&line);
	uint32_t channel = take_byte(&line) % 16;
	world->has_raw_bytes |= letter == 'V' || letter == 'X';
	if (frames[letter] != 0)
		send_frame(frames[letter], channel, line);
	else if (letter == 'X')
		stream_receive(line);
	else if (letter == 'E' || letter == 'L')
		send_event(world, channel, 0, letter == 'L' ? LINK_DATA_MAX : 0, line);
	else if (letter == 'O')
		send_event(world, channel, line.length % 2 == 0 ? 1 : -1, 0, line);
	else if (letter == 'n')
		connect_anew(world);
	else if (letter == 's')
		start_process(world, channel == 1);
	else if (letter == 'c')
		use_call(world, &world->channels[channel % COUNT(world->channels)],
			 take_byte(&line));
	else if (letter == 'j' || letter == 'f')
		core_run_job(letter == 'f');
	else if (letter == 'a')
		run_jobs();
	else if (letter == 't')
		loop_fire_timers(UINT64_MAX);
	loop_run_deferred();
}

/* The checks */

static void check_sent(struct world *world)
{
	struct buf *sent = stream_sent();
	struct link_frame frame;
	struct error err;
	while (sent->length > 0) {
		CHECK(link_parse(sent->data, sent->length, KIB * KIB, &frame, &err) == 1);
		if (frame.type == LINK_WINDOW) {
			CHECK(load_u64(frame.payload) > world->window);
			world->window = load_u64(frame.payload);
		}
		const struct process *process = process_on(world, frame.channel);
		if (frame.type == LINK_ACK && process != NULL)
			CHECK((int64_t)load_u64(frame.payload) <=
			      db_number(core_journal(),
					"SELECT sequence FROM processes WHERE key = ?",
					DB_INT(process->row.key)));
		buf_consume(sent, LINK_HEADER_SIZE + frame.length);
	}
}

static void check_row(struct process_row *row, void *context)
{
	const struct world *world = context;
	uint64_t size = log_offset(row->status.size, STREAM_BOTH);
	auto_buf struct buf stored = {0};
	while (stored.length < size) {
		struct log_slice slice;
		log_read(core_journal(), row->key, STREAM_BOTH, stored.length, size, &slice);
		CHECK(slice.start == stored.length && slice.data.length > 0);
		buf_append(&stored, slice.data.data, slice.data.length);
		buf_free(&slice.data);
	}
	if (!world->has_raw_bytes && row->key < PROCESSES_MAX)
		CHECK(inputs_equal(input_of(&stored), input_of(&world->output[row->key])));
	CHECK(log_offset(row->status.exit, STREAM_BOTH) <= size);
	CHECK(row->status.active ||
	      (process_has_ended(&row->status) && row->status.closed_at != 0));

	auto_json json_t *shown = process_to_json(world->sandbox, row);
	CHECK(shown != NULL);
	struct session_row session;
	if (session_of_process(core_journal(), row->key, &session)) {
		CHECK(session.state_bytes <= (int64_t)LINK_SESSION_STATE_MAX);
		json_decref(session.state);
	}
	process_row_free(row);
}

static void run(struct input input)
{
	struct world world = {.sandbox = core_begin()};
	struct sandbox *sandbox = world.sandbox;
	connect_anew(&world);
	for (int count = 0; count < STEPS_MAX && input.length > 0; count++) {
		step(&world, take_line(&input));
		check_sent(&world);
	}
	run_jobs();
	check_sent(&world);
	process_rows_page(core_journal(), sandbox->row.key, false, INT64_MAX, STEPS_MAX, check_row,
			  &world);

	if (sandbox->link != NULL)
		link_close(sandbox->link);
	sandbox->link = NULL;
	for (size_t i = 0; i < COUNT(world.channels); i++)
		use_call(&world, &world.channels[i], 0);
	for (size_t i = 0; i < PROCESSES_MAX; i++)
		buf_free(&world.output[i]);
	processes_discard(sandbox);
	run_jobs();
	core_end(sandbox);
}

#define WELCOME "W0{\"version\":1,\"epoch\":\"e\"}\n"
#define OPEN WELCOME "R0\n"
#define EXIT "6{\"exit_code\":0,\"reason\":\"exit\",\"writers\":{\"w\":1}}\n"

#define QUARTER_MIB "L15\nL15\nL15\nL15\n"

static const struct input seeds[] = {
	SEED(OPEN
	     "s1\nE15{\"changes\":{\"large\":\"\n" QUARTER_MIB QUARTER_MIB QUARTER_MIB QUARTER_MIB
	     "E15\"}}\nE1" EXIT),
	SEED(OPEN
	     "s0\nE13{\"pid\":7}\nE14{\"rows\":2,\"cols\":9}\nE11out\nE11more\nE12err\nf\nE1" EXIT
	     "a\nE11late\nE17\nE18\na\n"),
	SEED(OPEN
	     "s1\nE15{\"changes\":{\"cwd\":\"/\",\"alias:a\":null},\nE15\"warning\":\"w\"}\nE1" EXIT
	     "a\ns1\nE25{\"changes\":{\"cwd\":null}}\nE2" EXIT),
	SEED(OPEN
	     "s0\ns1\ns0\nE11a\nE31b\na\nn\n" WELCOME "H1{\"id\":\"a\",\"note\":{}}\n"
	     "H7{\"id\":\"x\",\"note\":{\"session\":\"s\",\"argv\":[]}}\nR0\na\nO11\nE71c\nO11d\n"),
	SEED(OPEN "s0\nE16{\"exit_code\":137,\"signal\":9,\"reason\":\"sandbox_stopped\"}\nn\n"
		  "W0{\"version\":1,\"epoch\":\"other\"}\nR0\nt\n"),
	SEED(OPEN "c0t\nA1{}\nD1data\nc0w\nC1\0\0\0\4\nF1\nZ1{\"result\":{}}\nc1\n"
		  "Z2{\"error\":{\"code\":\"gone\",\"message\":\"m\",\"offset\":1}}\nc2\nt\n"),
	SEED(OPEN "s0\nL11\nV1\0\0\0\0\0\0\0\2\2\x7f\0\0\0\0\0\0\0x\nX0\0\0\0\0\x22\0\0\0\0\n"),
	{0},
};

FUZZ_TARGET(server_link, .run = run, .short_run = 600, .seeds = seeds,
	    .words = "\\u0000 null 9223372036854775807 -1 \"signal\": \"tty\":true \"command\": "
		     "\"dirs\": \"variable:OLDPWD\": \nn\n \na\n \nj\n \nf\n \nE17\n \nE18\n")
