/* Whether finding an offset costs more in a large log. */
#include "tests/bench/compare.h"
#include "tests/bench/measurements.h"
#include "tests/bench/rig.h"
#include "tests/bench/source.h"
#include "tests/bench/wire.h"
#include "tests/support/random.h"

#include <unistd.h>

#define LARGE_BYTES (1024 * MIB)
#define SMALL_WRITER "{\"id\": \"small\", \"command\": \"head -c 1M source\", \"wait_ms\": 60000}"
#define OUTPUT_HEADER_SIZE 9

static char *large_process;
static struct random offsets = {1};

static double reattach(const char *process, size_t log_bytes)
{
	size_t offset = random_below(&offsets, log_bytes);
	auto_free char *path = mem_printf("%s/attach?offset=%zu", process, offset);
	double start = now();
	struct wire wire = wire_open_websocket(rig.port, path, "");
	struct websocket_frame message;
	do
		message = wire_receive(&wire);
	while (message.opcode != OPCODE_BINARY);
	double seconds = now() - start;
	if (message.length <= OUTPUT_HEADER_SIZE || load_u64(message.payload + 1) != offset ||
	    !source_matches(offset, message.payload + OUTPUT_HEADER_SIZE,
			    message.length - OUTPUT_HEADER_SIZE))
		die("the bytes at offset %zu are wrong", offset);
	wire_close(&wire);
	/* The server has read ahead, which the next round should not pay for. */
	usleep(2000);
	return seconds;
}

static double reattach_to_large(void)
{
	return reattach(large_process, source_scaled(LARGE_BYTES));
}

static double reattach_to_small(void)
{
	return reattach(BOX "/processes/small", MIB);
}

void measure_reattach(void)
{
	source_prepare_log();
	rig_run(BOX "/processes", SMALL_WRITER);
	large_process = writer_start(source_scaled(LARGE_BYTES));
	writer_run(large_process, source_scaled(LARGE_BYTES));
	settle_disk();
	compare(&(struct comparison){.sandbar = reattach_to_large,
				     .baseline = reattach_to_small,
				     .baseline_name = "a log of 1 MiB",
				     .warm_up_rounds = 20,
				     .rounds = 1000,
				     .goal = 1.5});
	free(large_process);
}
