#include "tests/engines/ssh/host.h"

#include <signal.h>
#include <unistd.h>

/* The default is too deep for the janitor to find its cgroups. */
#define DIRECTORY "sandboxes"

static const struct sshd *host;

json_t *host_options(const struct sshd *sshd, int port)
{
	const char *known_hosts = text("%s/known_hosts-%d", fixture.root, port);
	const char *line =
		text("[127.0.0.1]:%d %s", port, file_text(text("%s.pub", sshd->host_key)));
	file_create(known_hosts, line, strlen(line));
	return pack("{s:s, s:s, s:i, s:s, s:s, s:s}", "directory", DIRECTORY, "host", "127.0.0.1",
		    "port", port, "user", sshd->user, "key_file", sshd->key, "known_hosts_file",
		    known_hosts);
}

static json_t *template_with(json_t *options)
{
	return pack("{s:s, s:O}", "backend", "ssh", "options", options);
}

void host_use(json_t *options)
{
	if (server.pid == 0)
		server_start();
	assert_status(api("PUT", "/v1/templates/default", .json = template_with(options)), 200);
}

static const char *directory_of(const struct sshd *sshd, const char *uid)
{
	return text("%s/" DIRECTORY "/boxes/%s", sshd->home, uid);
}

const char *host_box_path(const struct sshd *sshd, const char *relative)
{
	return text("%s/%s", directory_of(sshd, text_of(api_get(BOX), "uid")), relative);
}

struct reply *assert_refused(int status, const char *mention)
{
	struct reply *reply = api_post("/v1/sandboxes", "{s:s}", "id", "refused");
	assert_contains(reply->text, mention);
	assert_status(reply, status);
	int deleted = api_delete("/v1/sandboxes/refused")->status;
	require(deleted == 204 || deleted == 404, "%d", deleted);
	return reply;
}

static json_t *template(void)
{
	host = sshd_start_as(.ordinary = true);
	return template_with(host_options(host, host->port));
}

static void kill_guest(const char *uid)
{
	pid_t pid = (pid_t)strtol(file_text(text("%s/pid", directory_of(host, uid))), NULL, 10);
	require(pid > 1 && kill(pid, SIGKILL) == 0);
}

static void assert_gone(const char *uid)
{
	require(access(directory_of(host, ""), F_OK) == 0);
	require(access(directory_of(host, uid), F_OK) < 0);
}

const struct engine ssh_engine = {
	.template = template, .kill = kill_guest, .assert_gone = assert_gone};
