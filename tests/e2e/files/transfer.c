/* Uploading and downloading files. */
#include "base/url.h"
#include "tests/support/e2e.h"
#include "tests/support/known.h"

#define FILES BOX "/files?path="

E2E(files, keep_their_bytes_at_any_size)
{
	server_start();
	box_create();
	static const size_t sizes[] = {1,       64 * KIB, 64 * KIB + 1, 120000, 512 * KIB + 1,
				       3 * MIB, 0};
	auto_buf struct buf content = {0};
	known_append(&content, 0, 3 * MIB);
	for (size_t i = 0; i < COUNT(sizes); i++) {
		struct reply *written = api("PUT", FILES "new/dir/f", .body_length = sizes[i],
					    .body = sizes[i] > 0 ? content.data : NULL);
		assert_number(int_of(written, "size"), sizes[i]);
		struct reply *read = assert_status(api_get(FILES "/workspace/new/dir/f"), 200);
		assert_bytes(&read->body, content.data, sizes[i]);
	}
}

E2E(files, a_gigabyte_goes_both_ways_in_flat_memory)
{
	const size_t size = 1024 * MIB;
	server_start();
	box_create();
	struct raw *connection = raw_connect();
	raw_send_head(connection, "PUT", FILES "large", text("Content-Length: %zu\r\n", size));
	auto_buf struct buf part = {0};
	for (size_t offset = 0; offset < size; offset += MIB) {
		known_append(&part, offset, MIB);
		require(raw_send(connection, part.data, MIB));
		buf_consume(&part, MIB);
	}
	assert_contains(raw_read_through(connection, "}"), "HTTP/1.1 200");

	connection = raw_connect();
	raw_send_head(connection, "GET", FILES "large", "");
	const char *head = raw_read_through(connection, "\r\n\r\n");
	require(strcasestr(head, text("Content-Length: %zu\r", size)) != NULL, "%s", head);
	for (size_t offset = 0; offset < size;) {
		require(raw_fill(connection, 1), "it ended at %zu", offset);
		assert_known(connection->input.data, offset, connection->input.length);
		offset += connection->input.length;
		buf_consume(&connection->input, connection->input.length);
	}
	require(SANITIZED || server_peak_memory() < 64 * MIB, "%zu", server_peak_memory());
}

E2E(files, names_are_only_names)
{
	server_start();
	box_create();
	static const char *const names[] = {"a b+c", "$(touch x);&=?#%", "-rf", "line\nbreak",
					    "\xe2\x82\xac'\""};
	for (size_t i = 0; i < COUNT(names); i++) {
		auto_buf struct buf query = {0};
		url_encode(&query, names[i]);
		assert_status(api("PUT", text(FILES "%s", buf_text(&query)), .body = names[i]),
			      200);
		assert_text(file_text(box_path(text("workspace/%s", names[i]))), names[i]);
		assert_text(api_get(FILES "%s", buf_text(&query))->text, names[i]);
	}
}

E2E(files, a_broken_upload_leaves_the_old_file_and_no_litter)
{
	server_start();
	box_create();
	box_output("printf old > f");
	for (int attempt = 0; attempt < 2; attempt++) {
		struct raw *upload = raw_connect();
		raw_send_head(upload, "PUT", FILES "f", "Content-Length: 99000000\r\n");
		raw_send(upload, scratch_alloc(16 * MIB), 16 * MIB);
		if (attempt == 1)
			server_crash_and_restart();
		raw_close(upload);
		wait_until(strcmp(box_output("ls -A"), "f\n") == 0);
		assert_text(api_get(FILES "f")->text, "old");
	}
}

E2E(files, a_download_that_the_sandbox_dies_in_does_not_look_whole)
{
	server_start();
	box_create();
	box_output("truncate -s 1G large");
	struct raw *download = raw_connect();
	raw_send_head(download, "GET", FILES "large", "");
	assert_contains(raw_read_through(download, "\r\n\r\n"), "1073741824");
	box_kill();
	require(!raw_fill(download, 256 * MIB));
}

E2E(files, failures_name_the_path)
{
	server_start();
	box_create();
	box_output("mkdir directory; mkfifo pipe");
	assert_error(api_get(FILES "missing"), 404, "not_found", "missing");
	assert_error(api_get(FILES "directory"), 400, "invalid_request", "directory");
	assert_error(api_get(FILES "pipe"), 400, "invalid_request", "pipe");
	assert_error(api("PUT", FILES "/usr/file", .body = "x"), 403, "forbidden", "/usr");
	assert_error(api_get(BOX "/files"), 400, "invalid_request", "path");
}
