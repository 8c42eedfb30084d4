/* What a copy of a local sandbox keeps, and what it must not touch. */
#include "tests/engines/bubblewrap/images.h"
#include "tests/engines/snapshots/calls.h"

#include <sys/stat.h>

#define TREE source_path("tests/engines/snapshots/tree.py")

static const char *describe(const char *sandbox)
{
	const char *workspace = text("%s/workspace", directory_of(sandbox));
	return assert_exit(program_run("env", "-C", workspace, "python3", TREE, "describe"), 0)
		->out;
}

static void check_random_tree(int seed)
{
	box_create();
	assert_status(api("PUT", BOX "/files?path=/tmp/tree.py", .body = file_text(TREE)), 200);
	box_output(text("python3 /tmp/tree.py make %d && echo home >~/file", seed));
	const char *original = describe("box");
	assert_contains(original, "[1501, b'bottom'");
	assert_contains(original, "'0o40000'");
	assert_contains(original, "'0o100000'");

	take_snapshot("box", "tree");
	assert_text(describe("box"), original);
	fork_box("copy");
	assert_text(describe("copy"), original);
	assert_text(output_in("copy", "cat ~/file; ls /tmp; touch new ~/new"), "home\ntree.py\n");

	box_output("echo later | tee later >~/file; chmod 0 ~; chmod 555 .");
	roll_back("tree");
	assert_text(describe("box"), original);
	assert_text(box_output("cat ~/file"), "home\n");
	delete_snapshot("tree");
	engine_remove(&bubblewrap_engine, "copy");
	engine_remove(&bubblewrap_engine, "box");
}

E2E(copies, keep_a_random_tree)
{
	server_start();
	check_random_tree(1);
}

E2E(copies, keep_a_random_tree_without_root)
{
	server_start_rootless();
	check_random_tree(2);
}

static void check_changes_to_an_image(void)
{
	static const char survey[] =
		"ls /etc/issue* /usr/share/doc; cat /opt/new /etc/debian_version";
	static const char expected[] = "/etc/issue.net\n\n/usr/share/doc:\nonly\nnew\nchanged\n";
	assert_exit(program_run("cp", engines_path("image.tar"), "image.tar"), 0);
	template_use_image("tar:", "image.tar");
	box_create();
	box_output("set -e; rm -r /etc/issue /usr/share/doc; mkdir /usr/share/doc; "
		   "touch /usr/share/doc/only; echo new >/opt/new; chmod 0 /opt/new; "
		   "echo changed >/etc/debian_version");
	take_snapshot("box", "changed");
	box_output("rm /opt/new /etc/issue.net; touch /etc/issue");
	roll_back("changed");
	assert_text(box_output(survey), expected);

	/* The snapshot alone keeps its image, which the template's file no longer is. */
	engine_remove(&image_engine, "box");
	on_host("echo broken >image.tar; touch -d '1 month ago' state/images/*");
	require(sandbox_attempt("sweeper")->status != 201);
	api_delete("/v1/sandboxes/sweeper");
	assert_status(
		api_post("/v1/sandboxes", "{s:s, s:s}", "id", "box", "from_snapshot", "changed"),
		201);
	delete_snapshot("changed");
	assert_text(box_output(survey), expected);
	engine_remove(&image_engine, "box");
	wait_until(*on_host("ls state/images/users") == '\0');
}

E2E(copies, keep_what_was_removed_from_an_image)
{
	server_start();
	check_changes_to_an_image();
}

E2E(copies, keep_what_was_removed_from_an_image_without_root)
{
	server_start_rootless();
	check_changes_to_an_image();
}

static uid_t owner_on_host(const char *sandbox, const char *path)
{
	struct stat status;
	require(lstat(text("%s/%s", directory_of(sandbox), path), &status) == 0);
	return status.st_uid;
}

E2E(copies, get_uids_of_their_own)
{
	engine_use(&image_engine);
	box_create();
	box_output(
		"set -e; touch owned /opt/owned; chown 12:34 owned /opt/owned; chmod 6755 owned; "
		"ln -s owned link; chown -h 56:78 link; mv /usr/share/doc /usr/share/moved");
	/* An access list that lets user 12 read, and a file that no id of the sandbox owns. */
	on_host(text("cd %s/workspace; install -m 4755 /dev/null foreign; "
		     "install -m 600 -o %u /dev/null listed; python3 -c 'import os, struct; "
		     "os.setxattr(\"listed\", \"system.posix_acl_access\", struct.pack(\"<I\" + "
		     "\"HHI\" * 5, 2, 1, 6, 0, 2, 4, %u, 4, 0, 0, 16, 4, 0, 32, 0, 0))'",
		     directory_of("box"), owner_on_host("box", "workspace"),
		     owner_on_host("box", "workspace/owned")));
	fork_box("copy");
	assert_text(output_in("copy", "stat -c '%u:%g %a' owned /opt/owned link foreign"),
		    "12:34 6755\n12:34 644\n56:78 777\n0:0 755\n");
	assert_text(output_in("copy", "for user in 12 13; do perl -e '$> = shift; print open(F, "
				      "\"listed\") ? \"yes \" : \"no \"' $user; done"),
		    "yes no ");
	assert_text(output_in("copy", "ls /usr/share/moved"), box_output("ls /usr/share/moved"));
	uid_t first = owner_on_host("copy", "overlay/ids");
	require(first != owner_on_host("box", "overlay/ids"));
	assert_number(owner_on_host("copy", "workspace/owned"), first + 12);
}

E2E(copies, leave_out_mounts_and_sockets)
{
	server_start();
	box_create();
	on_host(text("cd %s/workspace; mkdir mounted; mount -t tmpfs tmpfs mounted; "
		     "touch mounted/file; mknod device c 1 3",
		     directory_of("box")));
	box_output("python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind(\"socket\")'; "
		   "touch kept");
	fork_box("copy");
	on_host(text("umount %s/workspace/mounted", directory_of("box")));
	assert_text(output_in("copy", "find . -mindepth 1"), "./kept\n");
}

/* The changes come from the host, since a workload is frozen first. */
E2E(copies, follow_no_link_in_a_tree_that_keeps_changing)
{
	server_start();
	box_create();
	on_host("mkdir outside; echo classified >outside/secret");
	struct program *churn =
		program_start(.argv = LIST("env", "-C", text("%s/workspace", directory_of("box")),
					   "python3", TREE, "churn", host_path("outside")));
	wait_until(*program_output(churn) != '\0');
	for (int round = 0; round < 30; round++)
		take_snapshot("box", text("round-%d", round));
	kill(churn->pid, SIGKILL);
	assert_exit(program_wait(churn), 128 + SIGKILL);
	assert_text(on_host("grep -rlD skip classified state outside"), "outside/secret\n");
	assert_contains(on_host("find state -type p -path '*/files/*'"), "/files/workspace/");
}
