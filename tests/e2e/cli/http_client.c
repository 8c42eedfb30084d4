/* The command's HTTP client, on the paths that carry files. */
#include "base/net/http_client.h"
#include "base/state_dir.h"
#include "base/unix_socket.h"
#include "tests/support/cli.h"

#include <stdatomic.h>
#include <uv.h>

#define FILE_BYTES (4 * MIB)
#define PIECE_BYTES (64 * KIB)

struct transfer {
	struct http_call *call;
	const uint8_t *upload; /* NULL once it is all written */
	size_t uploaded;
	int status;
	struct buf body;
	bool done;
};

static atomic_int dials;

static int dial(void *path, struct error *err)
{
	dials++;
	return unix_connect(path, err);
}

static void on_head(void *context, const struct http_head *head)
{
	((struct transfer *)context)->status = head->status;
}

static void on_body(void *context, const uint8_t *data, size_t length)
{
	buf_append(&((struct transfer *)context)->body, data, length);
}

static void upload_more(void *context)
{
	struct transfer *transfer = context;
	while (transfer->upload != NULL && http_call_backlog(transfer->call) < PIECE_BYTES) {
		size_t length = transfer->uploaded < FILE_BYTES ? PIECE_BYTES : 0;
		http_call_write(transfer->call, transfer->upload + transfer->uploaded, length);
		transfer->uploaded += length;
		if (length == 0)
			transfer->upload = NULL;
	}
}

static void on_done(void *context, const struct error *err)
{
	require(err == NULL, "%s", err->message);
	((struct transfer *)context)->done = true;
	uv_stop(uv_default_loop());
}

static struct transfer *begin(struct http_client *client, size_t file, const uint8_t *upload)
{
	static const struct http_call_events events = {
		.head = on_head, .body = on_body, .sent = upload_more, .done = on_done};
	struct transfer *transfer = scratch_alloc(sizeof *transfer);
	struct http_call_request request = {.method = upload != NULL ? "PUT" : "GET",
					    .target = text(BOX "/files?path=%zu", file),
					    .headers = "Host: localhost\r\n",
					    .streams_body = upload != NULL,
					    .silence_ms = PATIENCE_MS};
	transfer->upload = upload;
	transfer->call = http_call_start(client, &request, &events, transfer);
	upload_more(transfer);
	return transfer;
}

static void await(const struct transfer *transfer)
{
	while (!transfer->done)
		uv_run(uv_default_loop(), UV_RUN_DEFAULT);
	assert_number(transfer->status, 200);
}

E2E(cli_http_client, streams_bodies_both_ways_side_by_side_on_kept_connections)
{
	server_start();
	box_create();
	static struct http_client *client;
	client = http_client_new(dial, (void *)state_path(STATE_SOCKET), PATIENCE_MS);
	struct transfer *transfers[3];
	for (size_t i = 0; i < COUNT(transfers); i++)
		transfers[i] = begin(client, i, random_bytes(i, FILE_BYTES));
	for (size_t i = 0; i < COUNT(transfers); i++)
		await(transfers[i]);
	for (size_t i = 0; i < COUNT(transfers); i++)
		transfers[i] = begin(client, i, NULL);
	for (size_t i = 0; i < COUNT(transfers); i++) {
		await(transfers[i]);
		assert_bytes(&transfers[i]->body, random_bytes(i, FILE_BYTES), FILE_BYTES);
	}
	assert_number(dials, COUNT(transfers));
}
