/* The guest's spool against a model, in which an event's content follows from its number. */
#include "guest/processes/spool.h"
#include "tests/support/random.h"
#include "tests/support/scratch.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define QUEUES 4
#define STEPS 6000
#define FILE_BYTES (5 * SPOOL_SEGMENT_SIZE)
#define MEMORY_BYTES (3 * SPOOL_SEGMENT_SIZE)

struct model {
	struct spool_queue queue;
	size_t lengths[STEPS + 1]; /* by sequence number */
	uint64_t appended;
	uint64_t acknowledged;
	uint64_t received; /* the highest ever */
	uint64_t previous; /* on this connection, or 0 */
};

struct world {
	struct random random;
	int fd;
	struct spool *spool;
	struct model models[QUEUES]; /* by channel */
	uint8_t noise[2 * LINK_DATA_MAX];
};

static struct world *world_new(uint64_t seed)
{
	struct world *world = scratch_alloc(sizeof *world);
	world->random.state = seed;
	random_fill(&world->random, world->noise, sizeof world->noise);
	world->fd = memfd_create("spool", MFD_ALLOW_SEALING);
	require(world->fd >= 0);
	world->spool = spool_new(world->fd, FILE_BYTES, MEMORY_BYTES);
	for (uint32_t channel = 0; channel < QUEUES; channel++)
		spool_open(world->spool, &world->models[channel].queue, channel);
	return world;
}

static size_t file_size(const struct world *world)
{
	struct stat status;
	require(fstat(world->fd, &status) == 0);
	return (size_t)status.st_size;
}

static const uint8_t *content(const struct world *world, uint32_t channel, uint64_t sequence)
{
	return world->noise + (sequence * QUEUES + channel) % LINK_DATA_MAX;
}

static void append(struct world *world, struct model *model, size_t length)
{
	model->lengths[++model->appended] = length;
	spool_append(&model->queue, EVENT_STDOUT,
		     content(world, model->queue.channel, model->appended), length);
}

/* Returns the bytes that were accepted. */
static size_t fill(struct world *world, struct model *model)
{
	size_t total = 0;
	for (size_t room; (room = spool_room(&model->queue)) > 0; total += room) {
		require(model->appended < STEPS, "the spool never fills");
		append(world, model, room);
	}
	return total;
}

static void acknowledge(struct model *model, uint64_t sequence)
{
	model->acknowledged = sequence;
	spool_acknowledge(&model->queue, sequence);
}

static void check_event(struct world *world, const struct link_frame *frame)
{
	struct error err;
	struct link_event event;
	require(frame->type == LINK_EVENT && frame->channel < QUEUES);
	require(link_parse_event(frame, &event, &err) == 0);
	struct model *model = &world->models[frame->channel];
	require(event.sequence > model->previous && event.sequence <= model->appended);
	require(event.sequence == model->previous + 1 || event.sequence <= model->acknowledged + 1,
		"an event that was not acknowledged was skipped");
	assert_number(event.length, model->lengths[event.sequence]);
	require(memcmp(event.body, content(world, frame->channel, event.sequence), event.length) ==
		0);
	model->previous = event.sequence;
	if (event.sequence > model->received)
		model->received = event.sequence;
}

/* Returns the channel whose turn it was. */
static uint32_t take(struct world *world)
{
	auto_buf struct buf out = {0};
	struct error err;
	require(spool_take(world->spool, &out, &err) == 0);
	require(out.length > 0 && out.length <= LINK_WINDOW_SLACK);
	struct link_frame frame = {0};
	for (; out.length > 0; buf_consume(&out, LINK_HEADER_SIZE + frame.length)) {
		require(link_parse(out.data, out.length, LINK_GUEST_PAYLOAD_MAX, &frame, &err) ==
			1);
		check_event(world, &frame);
	}
	return frame.channel;
}

static void reconnect(struct world *world)
{
	spool_rewind(world->spool);
	for (size_t i = 0; i < QUEUES; i++)
		world->models[i].previous = 0;
}

/* Everything must still arrive, and then the file must shrink to nothing. */
static void world_finish(struct world *world)
{
	while (spool_has_unsent(world->spool))
		take(world);
	for (size_t i = 0; i < QUEUES; i++) {
		assert_number(world->models[i].received, world->models[i].appended);
		acknowledge(&world->models[i], world->models[i].appended);
	}
	reconnect(world);
	require(!spool_has_unsent(world->spool));
	spool_trim(world->spool);
	assert_number(file_size(world), 0);
	for (size_t i = 0; i < QUEUES; i++)
		spool_close(&world->models[i].queue);
	spool_free(world->spool);
	close(world->fd);
}

static void step(struct world *world)
{
	struct random *random = &world->random;
	struct model *model = &world->models[random_below(random, QUEUES)];
	size_t choice = random_below(random, 100);
	if (choice < 55) {
		size_t room = spool_room(&model->queue);
		require(room > 0 || model->acknowledged < model->appended);
		if (room > 0)
			append(world, model, choice % 2 ? room : 1 + random_below(random, room));
	} else if (choice < 65) {
		append(world, model, random_below(random, choice == 55 ? LINK_DATA_MAX + 1 : 100));
	} else if (choice < 85) {
		if (spool_has_unsent(world->spool))
			take(world);
	} else if (choice < 96) {
		size_t open = model->received - model->acknowledged;
		acknowledge(model,
			    model->received - (choice % 2 ? random_below(random, open + 1) : 0));
	} else if (choice < 98) {
		reconnect(world);
	} else {
		spool_trim(world->spool);
	}
	require(file_size(world) <= FILE_BYTES);
}

Test(spool, delivers_every_event_through_reconnects)
{
	for (uint64_t seed = 1; seed <= 4; seed++) {
		struct world *world = world_new(seed);
		for (int i = 0; i < STEPS; i++)
			step(world);
		world_finish(world);
	}
}

Test(spool, holds_what_its_limits_say_and_spares_neighbours)
{
	struct world *world = world_new(1);
	struct model *flood = &world->models[0];
	size_t segments = (FILE_BYTES + MEMORY_BYTES) / SPOOL_SEGMENT_SIZE + 1;
	for (int round = 0; round < 2; round++) {
		assert_number(fill(world, flood), segments * 2 * LINK_DATA_MAX);
		assert_number(fill(world, &world->models[1 + round]), 2 * LINK_DATA_MAX);
		assert_number(take(world), 0);
		assert_number(take(world), 1 + round);
		while (spool_has_unsent(world->spool))
			assert_number(take(world), 0);
		acknowledge(flood, flood->appended);
	}
	world_finish(world);
}

Test(spool, blocks_on_a_full_disk_and_loses_nothing)
{
	struct world *world = world_new(1);
	struct model *model = &world->models[0];
	/* The second slot is cut short, and no other can be written. */
	require(ftruncate(world->fd, SPOOL_SEGMENT_SIZE * 3 / 2) == 0);
	require(fcntl(world->fd, F_ADD_SEALS, F_SEAL_GROW) == 0);
	size_t segments = MEMORY_BYTES / SPOOL_SEGMENT_SIZE + 2;
	assert_number(fill(world, model), segments * 2 * LINK_DATA_MAX);
	append(world, model, LINK_DATA_MAX);
	world_finish(world);
}
