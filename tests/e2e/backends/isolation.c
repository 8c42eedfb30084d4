/* What a sandbox sees of the host, and what it may do. */
#include "tests/support/e2e.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MARKER "kept outside\n"

/* Its mode stops nobody, so only the sandbox's walls protect it. */
static const char *create_marker(const char *directory)
{
	const char *path = text("%s/marker", directory);
	file_create(path, MARKER, strlen(MARKER));
	require(chmod(path, 0666) == 0 && chmod(directory, 0755) == 0 &&
		chmod(fixture.root, 0755) == 0);
	return path;
}

static void assert_fails(const char *command, const char *complaint)
{
	struct reply *process = box_run(command);
	require(int_of(process, "exit_code") != 0, "`%s` succeeded", command);
	assert_contains(text_of(process, "stderr"), complaint);
}

E2E(isolation, gives_a_fixed_user_and_environment)
{
	setenv("SERVER_SECRET", "hunter2", 1);
	umask(077);
	server_start();
	box_create();
	assert_text(box_output("id; umask; pwd"),
		    "uid=1000(user) gid=1000(user) groups=1000(user)\n0022\n/workspace\n");
	assert_text(
		box_output("env -u SHLVL -u _ -u NODE_OPTIONS | grep -vi '^[a-z_]*proxy=' | sort"),
		"HOME=/home/user\nLANG=C.UTF-8\nLOGNAME=user\n"
		"PATH=/home/user/.local/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:"
		"/sbin:/bin\nPWD=/workspace\nSHELL=/bin/bash\nUSER=user\n");
	assert_text(box_output("cut -d: -f1 /etc/passwd"), "root\nuser\nnobody\n");
	assert_text(box_output("uname -n; cat /etc/hostname"), "box\nbox\n");
	assert_contains(box_output("getent hosts box"), "127.0.1.1");
}

E2E(isolation, runs_the_hosts_tools)
{
	server_start();
	box_create();
	assert_text(box_output("echo a b | awk '{ print $2 }'"), "b\n");
	/* Starting a thread shows that the C library gets by without clone3. */
	assert_text(box_output("cat >hello.c <<'END'\n"
			       "#include <pthread.h>\n"
			       "#include <stdio.h>\n"
			       "void *greet(void *text) { puts(text); return 0; }\n"
			       "int main(void) {\n"
			       "  pthread_t thread;\n"
			       "  return pthread_create(&thread, 0, greet, \"hello\") ||\n"
			       "         pthread_join(thread, 0);\n"
			       "}\n"
			       "END\n"
			       "cc -pthread -o hello hello.c && ./hello"),
		    "hello\n");
}

E2E(isolation, writes_only_to_its_own_directories)
{
	server_start();
	box_create();
	box_output("for place in /workspace ~ /tmp /dev/shm; do echo $place >$place/mine || exit; "
		   "done");
	assert_text(file_text(box_path("workspace/mine")), "/workspace\n");
	assert_text(file_text(box_path("home/mine")), "/home/user\n");
	assert_text(file_text(box_path("tmp/mine")), "/tmp\n");
	for (const char *const *path = LIST("/new", "/usr/new", "/etc/new"); *path != NULL; path++)
		assert_fails(text("touch %s", *path), "Read-only file system");

	sandbox_create("other");
	assert_text(text_of(sandbox_run("other",
					"find /workspace ~ /tmp /dev/shm -name mine; echo end"),
			    "stdout"),
		    "end\n");
}

E2E(isolation, hides_the_hosts_files)
{
	server_start();
	box_create();
	const char *const *hidden =
		LIST(create_marker(fixture.home), state_path("token"), "/root", "/etc/shadow",
		     "/etc/ssl/private", "/etc/ssh/sshd_config", "/var/lib");
	for (; *hidden != NULL; hidden++)
		assert_fails(text("stat '%s'", *hidden), "No such file");
}

E2E(isolation, follows_no_symlink_to_the_host)
{
	server_start();
	box_create();
	const char *marker = create_marker(fixture.home);
	box_output(text("ln -s '%s' absolute && ln -s ../../../../home/marker relative", marker));
	/* On the host, both do lead there. */
	assert_text(file_text(box_path("workspace/absolute")), MARKER);
	assert_text(file_text(box_path("workspace/relative")), MARKER);
	for (const char *const *link = LIST("absolute", "relative"); *link != NULL; link++) {
		assert_fails(text("cat %s", *link), "No such file");
		assert_status(api_get(BOX "/files?path=%s", *link), 404);
		api("PUT", text(BOX "/files?path=%s", *link), .body = "changed");
		assert_text(file_text(marker), MARKER);
	}
}

E2E(isolation, has_only_a_loopback_of_its_own)
{
	struct sockaddr_in address = {.sin_family = AF_INET,
				      .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	socklen_t size = sizeof address;
	int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	require(listener >= 0 && bind(listener, (struct sockaddr *)&address, size) == 0 &&
		listen(listener, 1) == 0 &&
		getsockname(listener, (struct sockaddr *)&address, &size) == 0);
	const char *knock = text(": </dev/tcp/127.0.0.1/%d", ntohs(address.sin_port));
	server_start();
	box_create();

	/* A loopback that was down would be unreachable instead. */
	assert_fails(knock, "Connection refused");
	require(!wait_for_fd(listener, POLLIN, 0));
	assert_exit(program_run("bash", "-c", knock), 0);
	assert_text(box_output("tail -n +2 /proc/net/route"), "");
}

E2E(isolation, shares_no_namespace_with_the_host)
{
	server_start();
	box_create();
	for (const char *const *kind = LIST("user", "mnt", "pid", "net", "ipc", "uts", "cgroup");
	     *kind != NULL; kind++) {
		const char *path = text("/proc/self/ns/%s", *kind);
		cr_assert_str_neq(box_output(text("readlink %s", path)),
				  assert_exit(program_run("readlink", path), 0)->out);
	}
	assert_text(box_output("cat /proc/1/comm"), "sandbar-guest\n");
	cr_assert_null(strstr(box_output("cat /proc/[0-9]*/comm"), "sandbard"));
}

E2E(isolation, grants_no_privilege)
{
	server_start();
	box_create();
	const char *fields = "^(Cap(Inh|Prm|Eff|Bnd|Amb)|NoNewPrivs|Seccomp):";
	for (const char *const *process = LIST("1", "self"); *process != NULL; process++)
		assert_text(box_output(text("grep -E '%s' /proc/%s/status", fields, *process)),
			    "CapInh:\t0000000000000000\nCapPrm:\t0000000000000000\n"
			    "CapEff:\t0000000000000000\nCapBnd:\t0000000000000000\n"
			    "CapAmb:\t0000000000000000\nNoNewPrivs:\t1\nSeccomp:\t2\n");
	/* The guest's socket and spool are out of reach. */
	assert_fails("ls /proc/1/fd/", "Permission denied");
}

E2E(isolation, filters_system_calls)
{
	/* Without the filter, each of these would succeed or fail in another way. */
	static const struct {
		long number, first, second;
		int error;
	} calls[] = {
		{SYS_unshare, CLONE_NEWUSER, 0, EPERM},
		{SYS_clone, CLONE_NEWUSER | CLONE_FS, CLONE_NEWUSER | CLONE_FS, EPERM},
		{SYS_clone3, 0, 0, ENOSYS},
		{SYS_setns, -1, 0, EPERM},
		{SYS_mount, 0, 0, EPERM},
		{SYS_keyctl, -1, 0, EPERM},
		{SYS_bpf, -1, 0, EPERM},
		{SYS_io_uring_setup, 0, 0, ENOSYS},
		{SYS_userfaultfd, -1, 0, EPERM},
		{SYS_ioctl, -1, TIOCSTI, EPERM},
		{SYS_ioctl, -1, TIOCSTI | ~(long)UINT32_MAX, EPERM},
		{SYS_ioctl, -1, TIOCLINUX, EPERM},
		{SYS_socket, AF_VSOCK, SOCK_STREAM, EAFNOSUPPORT},
		/* These get through to the kernel. */
		{SYS_ioctl, -1, TIOCGWINSZ, EBADF},
		{SYS_ptrace, 0, 0, 0},
		{SYS_socket, AF_INET, SOCK_STREAM, 0},
	};
	server_start();
	box_create();
	for (size_t i = 0; i < COUNT(calls); i++) {
		const char *call = text("syscall(%ld, %ld, %ld, 0, 0, 0)", calls[i].number,
					calls[i].first, calls[i].second);
		const char *result = box_output(text("perl -e 'print %s < 0 ? $! + 0 : 0'", call));
		assert_text(text("%s: %s", call, result), text("%s: %d", call, calls[i].error));
	}
}

E2E(isolation, keeps_none_of_the_servers_descriptors)
{
	server_start();
	box_create();
	assert_text(box_output("ls /proc/self/fd"), "0\n1\n2\n3\n");
	pid_t guest = box_guest_pid();
	require(getsid(guest) != getsid(server.pid));
	/* The next server needs the lock and the port. */
	server_crash_and_restart();
	box_output("true");
	assert_number(box_guest_pid(), guest);
}

static uid_t owner_of(const char *path)
{
	struct stat status;
	require(stat(path, &status) == 0, "%s", path);
	return status.st_uid;
}

E2E(isolation, runs_as_a_uid_of_its_own_under_root_and_else_as_the_user)
{
	server_start();
	box_create();
	box_output("touch made");
	uid_t uid = owner_of(box_path("workspace/made"));
	const char *status = file_text(text("/proc/%d/status", box_guest_pid()));
	assert_contains(status, text("Uid:\t%u\t%u\t%u\t%u\n", uid, uid, uid, uid));
	if (geteuid() != 0) {
		assert_number(uid, geteuid());
		return;
	}
	require(uid != 0);
	assert_contains(status, text("Gid:\t%u\t%u\t%u\t%u\n", uid, uid, uid, uid));
	assert_contains(status, "Groups:\t \n");

	box_kill();
	box_output("touch again");
	assert_number(owner_of(box_path("workspace/again")), uid);
	const char *other = text_of(sandbox_create("other"), "uid");
	sandbox_run("other", "touch made");
	uid_t other_uid = owner_of(state_path(text("boxes/%s/workspace/made", other)));
	require(other_uid != 0 && other_uid != uid);
}
