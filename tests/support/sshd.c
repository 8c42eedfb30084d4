#include "tests/support/sshd.h"

#include "base/fd.h"
#include "tests/support/fixture.h"
#include "tests/support/program.h"
#include "tests/support/wait.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define USER "tester"
#define ORDINARY_ID 65534
/* As root, sshd wants this empty directory and an account to drop its privileges to. */
#define SEPARATION_DIRECTORY "/run/sshd"
#define SEPARATION_ACCOUNT "sshd:x:65533:65533::" SEPARATION_DIRECTORY ":/usr/sbin/nologin\n"

static const char *create(const char *directory, const char *name, const char *content)
{
	const char *path = text("%s/%s", directory, name);
	file_create(path, content, strlen(content));
	return path;
}

static const char *create_key(const char *directory, const char *name)
{
	const char *path = text("%s/%s", directory, name);
	assert_exit(program_run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path), 0);
	return path;
}

/* While the result is open, only a program that asks for this very port can get it. */
static int reserve_port(int *port)
{
	struct sockaddr_in address = {.sin_family = AF_INET,
				      .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	require(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0);
	require(bind(fd, (struct sockaddr *)&address, sizeof address) == 0);
	require(getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0);
	*port = ntohs(address.sin_port);
	return fd;
}

/* Of two lines for one keyword, the first counts. */
static const char *server_config(const struct sshd *sshd, const char *host_key,
				 const char *const *settings)
{
	const char *own = "";
	for (; settings != NULL && *settings != NULL; settings++)
		own = text("%s%s\n", own, *settings);
	return text("%sListenAddress 127.0.0.1:%d\nHostKey %s\nAuthorizedKeysFile %s.pub\n"
		    "PidFile none\nStrictModes no\nUsePAM no\nPasswordAuthentication no\n"
		    "KbdInteractiveAuthentication no\nPermitRootLogin yes\n"
		    "SetEnv PATH=/usr/bin:/bin SANDBAR_STATE=%s SANDBAR_LISTEN=127.0.0.1:0\n",
		    own, sshd->port, host_key, sshd->key, fixture.state);
}

static const char *client_config(const struct sshd *sshd)
{
	return text("Host box\nHostName 127.0.0.1\nPort %d\nUser " USER "\n"
		    "Host *\nHostKeyAlias box\nIdentityFile %s\nIdentitiesOnly yes\n"
		    "IdentityAgent none\nUserKnownHostsFile %s\nGlobalKnownHostsFile /dev/null\n"
		    "UpdateHostKeys no\nKexAlgorithms curve25519-sha256\n",
		    sshd->port, sshd->key, sshd->known_hosts);
}

struct sshd *sshd_start_with(struct sshd_options options)
{
	static unsigned count;
	const char *directory = text("%s/sshd-%u", fixture.root, count++);
	struct sshd *sshd = scratch_alloc(sizeof *sshd);
	sshd->user = USER;
	sshd->home = text("%s/home", directory);
	require(directory_create(sshd->home, 0755) == 0);
	require(geteuid() != 0 || directory_create(SEPARATION_DIRECTORY, 0755) == 0);

	auto_fd int reservation = reserve_port(&sshd->port);
	const char *host_key = create_key(directory, "host_key");
	sshd->host_key = host_key;
	sshd->key = create_key(directory, "key");
	sshd->known_hosts = create(directory, "known_hosts",
				   text("box %s", file_text(text("%s.pub", host_key))));
	sshd->config = create(directory, "ssh_config", client_config(sshd));
	const char *config =
		create(directory, "sshd_config", server_config(sshd, host_key, options.settings));

	/* nss_wrapper shows sshd these accounts in place of the machine's. */
	bool is_other = options.ordinary && geteuid() == 0;
	uid_t uid = is_other ? ORDINARY_ID : geteuid();
	gid_t gid = is_other ? ORDINARY_ID : getegid();
	require(!is_other || (chown(sshd->home, uid, gid) == 0 && chmod(fixture.root, 0755) == 0 &&
			      chmod(text("%s.pub", sshd->key), 0644) == 0));
	const char *users =
		create(directory, "passwd",
		       text(USER ":x:%u:%u::%s:%s\n" SEPARATION_ACCOUNT, uid, gid, sshd->home,
			    options.shell != NULL ? options.shell : "/bin/bash"));
	const char *groups = create(directory, "group", text(USER ":x:%u:\n", gid));
	struct program *program =
		program_start(.argv = LIST("/usr/sbin/sshd", "-D", "-e", "-f", config),
			      .env = LIST("LD_PRELOAD=libnss_wrapper.so",
					  text("NSS_WRAPPER_PASSWD=%s", users),
					  text("NSS_WRAPPER_GROUP=%s", groups)));
	sshd->log = program->err_path;
	for (int64_t since = clock_steady_ms(); !strstr(file_text(sshd->log), "Server listening");)
		wait_pause(HERE, text("sshd listens. It said: %s", file_text(sshd->log)), since);
	return sshd;
}

int sshd_logins(const struct sshd *sshd)
{
	int count = 0;
	for (const char *at = file_text(sshd->log); (at = strstr(at, "Accepted ")) != NULL; at++)
		count++;
	return count;
}
