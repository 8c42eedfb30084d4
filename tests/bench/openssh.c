#include "tests/bench/openssh.h"

#include "base/fd.h"
#include "base/spawn.h"
#include "tests/bench/rig.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* As root, sshd wants this empty directory and an account to drop its privileges to. */
#define SEPARATION_DIRECTORY "/run/sshd"
#define SEPARATION_ACCOUNT "sshd:x:65533:65533::" SEPARATION_DIRECTORY ":/usr/sbin/nologin\n"

/* Takes `content`. */
static char *create(const char *name, char *content)
{
	char *path = mem_printf("%s/%s", rig.directory, name);
	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
	if (fd < 0 || fd_write_all(fd, content, strlen(content)) < 0)
		die("cannot write %s", path);
	free(content);
	return path;
}

/* While the result is open, only a program that asks for this very port can get it. */
static int reserve_port(int *port)
{
	struct sockaddr_in address = {.sin_family = AF_INET,
				      .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
	    bind(fd, (struct sockaddr *)&address, sizeof address) < 0 ||
	    getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) < 0)
		die("cannot find a free port");
	*port = ntohs(address.sin_port);
	return fd;
}

/* nss_wrapper shows sshd an account of ours in place of the machine's. */
static void start_server(const char *config)
{
	auto_free char *users =
		create("passwd", mem_printf("tester:x:%u:%u::%s:/bin/sh\n" SEPARATION_ACCOUNT,
					    geteuid(), getegid(), rig.workspace));
	auto_free char *groups = create("group", mem_printf("tester:x:%u:\n", getegid()));
	auto_free char *users_variable = mem_printf("NSS_WRAPPER_PASSWD=%s", users);
	auto_free char *groups_variable = mem_printf("NSS_WRAPPER_GROUP=%s", groups);
	auto_free char *log_path = mem_printf("%s/sshd.log", rig.directory);
	auto_fd int log = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
	const char *const argv[] = {"/usr/sbin/sshd", "-D", "-e", "-f", config, NULL};
	const char *const env[] = {"LD_PRELOAD=libnss_wrapper.so", users_variable, groups_variable,
				   NULL};
	struct error err;
	pid_t sshd = spawn(
		&(struct spawn){
			.argv = argv, .env = env, .fds = (int[]){-1, log, log}, .fd_count = 3},
		&err);
	if (sshd < 0)
		die("%s", err.message);
	for (;; usleep(1000)) {
		auto_buf struct buf said = {0};
		file_read_all(log_path, &said, MIB);
		if (strstr(buf_text(&said), "Server listening") != NULL)
			return;
		if (waitpid(sshd, NULL, WNOHANG) != 0)
			die("sshd did not start: %s", buf_text(&said));
	}
}

char *openssh_start(void)
{
	if (geteuid() == 0 && directory_create(SEPARATION_DIRECTORY, 0755) < 0)
		die("cannot make " SEPARATION_DIRECTORY);
	/* One key serves as the host's and the user's. */
	auto_free char *key = mem_printf("%s/ssh_key", rig.directory);
	rig_run_locally((const char *const[]){"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f",
					      key, NULL});
	int port;
	auto_fd int reservation = reserve_port(&port);
	auto_free char *config = create(
		"sshd_config",
		mem_printf("ListenAddress 127.0.0.1:%d\nHostKey %s\nAuthorizedKeysFile %s.pub\n"
			   "PidFile none\nStrictModes no\nUsePAM no\nPasswordAuthentication no\n"
			   "KbdInteractiveAuthentication no\nPermitRootLogin yes\n",
			   port, key, key));
	start_server(config);
	return create(
		"ssh_config",
		mem_printf("Host box\nHostName 127.0.0.1\nPort %d\nUser tester\n"
			   "IdentityFile %s\nIdentitiesOnly yes\nIdentityAgent none\n"
			   "UserKnownHostsFile %s/known_hosts\nGlobalKnownHostsFile /dev/null\n"
			   "StrictHostKeyChecking accept-new\nLogLevel ERROR\n",
			   port, key, rig.directory));
}
