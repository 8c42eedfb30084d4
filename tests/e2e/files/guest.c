/* The guest's file methods on files that are not plain, and uploads that do not finish. */
#include "tests/support/e2e.h"

#define FILE_AT(path) BOX "/files?path=" path

static bool job_runs(void)
{
	return strstr(box_output("cat /proc/[0-9]*/comm; true"), "sandbar-job") != NULL;
}

/* Returns once the guest is writing the first half. */
static struct raw *upload_half(const char *target)
{
	const char *half = text_repeat("x", 2 * MIB);
	struct raw *upload = raw_connect();
	const char *headers = text("Content-Length: %zu\r\n", 2 * strlen(half));
	require(raw_send_head(upload, "PUT", target, headers));
	require(raw_send_text(upload, half));
	wait_until(job_runs());
	return upload;
}

static void assert_only_the_old_file_is_left(void)
{
	wait_until(!job_runs());
	assert_text(box_output("ls -A; cat file"), "file\nold\n");
}

E2E(guest, a_broken_upload_changes_nothing)
{
	server_start();
	box_create();
	box_output("echo old >file");

	raw_close(upload_half(FILE_AT("file")));
	assert_only_the_old_file_is_left();

	struct raw *upload = upload_half(FILE_AT("file"));
	server_crash_and_restart();
	raw_close(upload);
	assert_only_the_old_file_is_left();

	upload = upload_half(FILE_AT("file"));
	box_kill();
	raw_close(upload);
	wait_until(api_get(FILE_AT("file"))->status == 200);
	assert_only_the_old_file_is_left();
}

E2E(guest, refuses_what_is_not_a_regular_file)
{
	server_start();
	box_create();
	box_output("mkfifo fifo; mkdir folder; ln -s loop loop");
	static const char *const cases[][2] = {
		{"fifo", "is a FIFO"},
		{"folder", "is a directory"},
		{"/dev/zero", "is a device"},
		{"loop", "symbolic links"},
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		const char *target = text(FILE_AT("%s"), cases[i][0]);
		assert_error(api_get("%s", target), 400, "invalid_request", cases[i][1]);
		assert_error(api("PUT", target, .body = "new"), 400, "invalid_request",
			     cases[i][1]);
	}
	assert_text(box_output("ls -AF"), "fifo|\nfolder/\nloop@\n");
}

E2E(guest, a_write_keeps_links_and_modes)
{
	server_start();
	box_create();
	box_output("mkdir bin; echo old >bin/tool; chmod 751 bin/tool; ln -s tool bin/near; "
		   "ln -s bin/near far; ln -s new/deep/file dangling; echo old >locked; chmod 444 "
		   "locked");
	assert_status(api("PUT", FILE_AT("far"), .body = "one\n"), 200);
	assert_status(api("PUT", FILE_AT("dangling"), .body = "two\n"), 200);
	assert_error(api("PUT", FILE_AT("locked"), .body = "three\n"), 403, "forbidden", "locked");
	assert_text(box_output("cat bin/tool new/deep/file locked; stat -c %a bin/tool; "
			       "readlink far bin/near dangling"),
		    "one\ntwo\nold\n751\nbin/near\ntool\nnew/deep/file\n");
}

E2E(guest, reads_files_that_misstate_their_size)
{
	server_start();
	box_create();
	assert_text(api_get(FILE_AT("/proc/version"))->text, file_text("/proc/version"));

	const char *filler = text_repeat("x", 100 * KIB);
	box_start_with("{s:s, s:s, s:b, s:{s:s}}", "id", "p", "command", "echo $$; read -r",
		       "stdin", true, "env", "FILLER", filler);
	box_wait_output("p", "\n");
	long pid = strtol(api_get(PROCESS("p") "/output")->text, NULL, 10);
	struct reply *variables = assert_status(api_get(FILE_AT("/proc/%ld/environ"), pid), 200);
	require(memmem(variables->text, variables->body.length, filler, strlen(filler) + 1) !=
		NULL);
}
