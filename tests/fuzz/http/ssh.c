/* What comes back through SSH: the link's records, and the relay's channels. */
#include "backends/ssh/records.h"
#include "base/fd.h"
#include "base/link.h"
#include "clients/cli/ssh/mux.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

static void read_records(struct pieces *pieces, struct buf *seen, const void *context)
{
	auto_buf struct buf records = {0};
	struct input piece;
	struct error err;
	int status = 0;
	while (status == 0 && pieces_next(pieces, &piece)) {
		buf_append(&records, piece.data, piece.length);
		status = records_unpack(&records, seen, &err);
	}
	buf_append_u8(seen, status < 0);
}

static void run_records(struct input input)
{
	check_any_split(input, read_records, NULL);
}

/* The far end of each socket that the relay was given. */
static struct buf far_ends;

static int connect_channel(void *context, struct error *err)
{
	int ends[2];
	if (far_ends.length == 16 * sizeof(int))
		return fail(err, E_UNAVAILABLE, "no more");
	CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
	buf_append(&far_ends, &ends[1], sizeof(int));
	return ends[0];
}

/* Every socket ends up closed, having got no more than the stream held. */
static void run_relay(struct input input)
{
	auto_fd int stream = open(fuzz_write_file("stream", input), O_RDONLY);
	auto_fd int output = open("/dev/null", O_WRONLY);
	struct error err;
	mux_run(&(struct mux_options){stream, output, -1, -1, connect_channel}, &err);
	auto_buf struct buf ends = buf_take(&far_ends);
	auto_buf struct buf delivered = {0};
	for (size_t i = 0; i < ends.length / sizeof(int); i++) {
		auto_fd int end = ((const int *)ends.data)[i];
		CHECK(fd_read_all(end, &delivered, SIZE_MAX) >= 0);
	}
	CHECK(delivered.length <= input.length);
}

static void make_seeds(void)
{
	auto_buf struct buf stream = {0};
	link_append(&stream, LINK_SERIAL_DATA, 0, "bytes", 5);
	records_add_beat(&stream);
	fuzz_add_seed(stream.data, stream.length);
	stream.length = 0;
	link_append(&stream, LINK_CALL, 1, NULL, 0);
	link_append(&stream, LINK_DATA, 1, "bytes", 5);
	link_append(&stream, LINK_CREDIT, 1, "\0\0\0\0", 4);
	link_append(&stream, LINK_EOF, 1, NULL, 0);
	link_append(&stream, LINK_CANCEL, 1, NULL, 0);
	fuzz_add_seed(stream.data, stream.length);
}

FUZZ_TARGET(ssh_records, .run = run_records, .short_run = 2000, .make_seeds = make_seeds)
FUZZ_TARGET(ssh_relay, .run = run_relay, .short_run = 1000, .make_seeds = make_seeds)
