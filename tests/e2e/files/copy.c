/* Archives, checked against GNU tar, and sandbar cp. */
#include "tests/e2e/files/helpers.h"

#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

static struct reply *put_archive(const char *directory, const char *file)
{
	const struct buf *archive = file_content(file);
	return api("PUT", text(FILES "/archive?path=%s", directory), .body = archive->data,
		   .body_length = archive->length);
}

E2E(file_copy, archives_suit_tar_both_ways)
{
	start_box_with("true");
	host_output(
		MAKE_TREE
		"ln tree/tool tree/twin; tar -C tree --format=pax -cf pax.tar .; "
		"tar -C tree --format=gnu -cf gnu.tar .; mkdir gnu back; tar -C gnu -xpf gnu.tar");
	assert_status(put_archive("pax", "pax.tar"), 200);
	assert_text(box_output(DESCRIBE("pax")), host_output(DESCRIBE("tree")));
	for (int i = 0; i < 2; i++)
		assert_number(int_of(put_archive("gnu", "gnu.tar"), "entries"), 19);
	assert_text(box_output(DESCRIBE("gnu")), host_output(DESCRIBE("gnu")));

	box_output("mkfifo pax/pipe");
	struct reply *archive = api_get(FILES "/archive?path=pax");
	assert_text(reply_header(archive, "Sandbar-Estimated-Length"),
		    text("%zu", archive->body.length));
	file_create("back.tar", archive->body.data, archive->body.length);
	assert_text(host_output("tar -C back -xpf back.tar; " DESCRIBE("back")),
		    host_output(DESCRIBE("tree")));
}

E2E(file_copy, a_bad_archive_is_named_and_leaves_whole_files)
{
	start_box_with("echo old >big; mkdir in; touch in/closed; chmod 0 in/closed");
	host_output("seq 100000 >big; tar -cf - big >whole; head -c 99999 whole >cut; tar -czf "
		    "zipped big; truncate -s 1M holes; tar -Scf sparse holes");
	assert_error(put_archive(".", "cut"), 400, "invalid_request", "cut short");
	assert_error(put_archive(".", "zipped"), 400, "invalid_request", "gzip");
	assert_error(put_archive(".", "big"), 400, "invalid_request", "not a tar");
	assert_error(put_archive(".", "sparse"), 400, "invalid_request", "sparse");
	assert_text(box_output("ls -A; cat big"), "big\nin\nold\n");
	assert_error(api_get(FILES "/archive?path=in"), 403, "forbidden", "in/closed");
}

E2E(file_copy, cp_keeps_a_tree_both_ways)
{
	start_box_with("true");
	const char *original = host_output(MAKE_TREE DESCRIBE("tree"));
	for (int i = 0; i < 2; i++) {
		assert_text(sandbar_ok("cp", "tree", "box:")->err, "");
		sandbar_ok("cp", "box:tree", "back/");
	}
	assert_text(box_output(DESCRIBE("tree")), original);
	assert_text(host_output(DESCRIBE("back/tree")), original);
}

E2E(file_copy, cp_places_things_as_cp_does)
{
	start_box_with("echo old >real; ln -s real link");
	host_output("mkdir d out; echo f >d/f; echo g >d/g; echo c >a:b; ln -s a:b local-link; "
		    "$0 cp d box:new; $0 cp d/. box:content; $0 cp d/f box:renamed; $0 cp d/f d/g "
		    "box:made/; "
		    "$0 cp ./a:b box:link; $0 cp d/f box:$'\\xe9'; cd out; "
		    "$0 cp box:link box:new .; $0 cp box:made/. .; $0 cp box:$'\\xe9' name");
	assert_text(box_output("cat real; find . -name '[f-g]' -o -name renamed | sort | xargs"),
		    "c\n./content/f ./content/g ./made/f ./made/g ./new/f ./new/g ./renamed\n");
	assert_text(host_output("cd out; find . -type f | sort | xargs"),
		    "./f ./g ./link ./name ./new/f ./new/g\n");
	assert_contains(assert_exit(sandbar("cp", "d", "out"), 2)->err, "SANDBOX:PATH");
	assert_contains(assert_exit(sandbar("cp", "gone", "box:"), 1)->err, "gone");
	assert_contains(assert_exit(sandbar("cp", "box:gone", "never/"), 1)->err, "gone");
	assert_contains(assert_exit(sandbar("cp", "d/f", "d/g", "box:real"), 1)->err,
			"not a directory");
	assert_contains(assert_exit(sandbar("cp", "box:real", "local-link"), 1)->err,
			"symbolic link");
	assert_contains(assert_exit(sandbar("cp", "box:/dev/zero", "."), 1)->err, "regular file");
	assert_contains(assert_exit(sandbar("cp", "box:/proc/version", "."), 1)->err, "no size");
	assert_contains(assert_exit(sandbar("cp", "d/f", "box:~/f"), 2)->err, "absolute path");
	host_output("truncate -s 1G large; test ! -e never");
	assert_contains(assert_exit(sandbar("cp", "large", "box:/usr"), 1)->err, "Read-only");
}

/* With the guest stopped, it stays in the middle for as long as the test needs. */
static struct program *stop_in_the_middle(const char *from, const char *to, const char *directory)
{
	struct program *copy = program_start(.argv = SANDBAR("cp", from, to));
	glob_t found;
	wait_until(glob(text("%s/.sandbar-*", directory), 0, NULL, &found) == 0);
	globfree(&found);
	kill(box_guest_pid(), SIGSTOP);
	return copy;
}

E2E(file_copy, cp_outlasts_the_server_and_cleans_up_after_an_interrupt)
{
	start_box_with("true");
	use_port(server.port);
	host_output("mkdir back; truncate -s 200M large; echo end >>large");
	struct program *copy = stop_in_the_middle("large", "box:", box_path("workspace"));
	server_kill();
	kill(box_guest_pid(), SIGCONT);
	server_start_again();
	assert_exit(program_wait(copy), 0);

	copy = stop_in_the_middle("box:large", "back", "back");
	kill(copy->pid, SIGINT);
	assert_exit(program_wait(copy), 128 + SIGINT);
	kill(box_guest_pid(), SIGCONT);
	assert_text(host_output("ls -A back"), "");

	copy = stop_in_the_middle("box:large", "back", "back");
	server_kill();
	kill(box_guest_pid(), SIGCONT);
	server_start_again();
	assert_exit(program_wait(copy), 0);
	assert_text(host_output("cmp large back/large; ls -A back"), "large\n");
	assert_text(box_output("ls -A"), "large\n");
}

E2E(file_copy, cp_shows_progress_on_a_terminal)
{
	start_box_with("truncate -s 3000000 f");
	int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
	require(master >= 0 && unlockpt(master) == 0);
	int slave = open(ptsname(master), O_RDWR | O_NOCTTY | O_CLOEXEC);
	assert_exit(program_wait(program_start(.argv = LIST("sh", "-c", "\"$0\" cp box:f . 2>&1",
							    binary_path("sandbar")),
					       .terminal = slave)),
		    0);
	char shown[4096] = "";
	for (size_t length = 0; strchr(shown, '\n') == NULL; length = strlen(shown))
		require(wait_for_fd(master, POLLIN, PATIENCE_MS) &&
			read(master, shown + length, sizeof shown - 1 - length) > 0);
	assert_contains(shown, "100%  3.0 MB");
}
