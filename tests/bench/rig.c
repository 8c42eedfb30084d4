#include "tests/bench/rig.h"

#include "base/fd.h"
#include "base/spawn.h"
#include "base/state_dir.h"
#include "tests/bench/compare.h"
#include "tests/support/janitor.h"
#include "tests/support/paths.h"

#include <curl/curl.h>
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct rig rig = {.sync = "normal"};
static const char *state_name;
static const char *extra_flag;
/* The server that calls do not go to, if there are two. */
static struct parked {
	pid_t server;
	int port;
	const char *state_name;
	const char *extra_flag;
} parked;
static CURL *connection;
static struct curl_slist *headers;

void die(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	verrx(1, format, arguments);
}

/* NULL until the file has a line. */
static char *read_state(const char *name)
{
	auto_free char *path = mem_printf("%s/%s/%s", rig.directory, state_name, name);
	auto_buf struct buf content = {0};
	if (file_read_all(path, &content, KIB) < 0 || content.length == 0)
		return NULL;
	const char *line = buf_text(&content);
	return mem_printf("%.*s", (int)strcspn(line, "\n"), line);
}

static void start_server(void)
{
	auto_free char *program = path_of_binary("sandbard");
	auto_free char *state = mem_printf("%s/%s", rig.directory, state_name);
	auto_free char *log_path = mem_printf("%s/sandbard.log", rig.directory);
	auto_fd int log = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
	const char *const argv[] = {program,  "--state", state,      "--listen", "127.0.0.1:0",
				    "--sync", rig.sync,  extra_flag, NULL};
	struct error err;
	rig.server = spawn(
		&(struct spawn){.argv = argv, .fds = (int[]){-1, log, log}, .fd_count = 3}, &err);
	if (rig.server < 0)
		die("%s", err.message);
	auto_free char *url = NULL;
	while ((url = read_state(STATE_URL)) == NULL) {
		auto_buf struct buf said = {0};
		if (waitpid(rig.server, NULL, WNOHANG) != 0) {
			file_read_all(log_path, &said, MIB);
			die("the server did not start: %s", buf_text(&said));
		}
		usleep(1000);
	}
	rig.port = (int)strtol(strrchr(url, ':') + 1, NULL, 10);
}

static size_t collect(char *data, size_t size, size_t count, void *into)
{
	buf_append(into, data, size * count);
	return size * count;
}

void rig_start(void)
{
	rig.directory = path_create_temporary();
	if (rig.directory == NULL)
		die("cannot make a temporary directory");
	janitor_start(rig.directory);
	state_name = "state";
	extra_flag = NULL;
	start_server();
	rig.token = read_state(STATE_TOKEN);

	auto_free char *authorization = mem_printf("Authorization: Bearer %s", rig.token);
	headers = curl_slist_append(curl_slist_append(NULL, authorization),
				    "Content-Type: application/json");
	connection = curl_easy_init();
	curl_easy_setopt(connection, CURLOPT_HTTPHEADER, headers);
	curl_easy_setopt(connection, CURLOPT_NOPROXY, "*");
	curl_easy_setopt(connection, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(connection, CURLOPT_WRITEFUNCTION, collect);

	json_t *box = rig_call("POST", "/v1/sandboxes", "{\"id\": \"box\"}");
	rig.workspace = mem_printf("%s/state/boxes/%s/workspace", rig.directory,
				   json_get_text(box, "uid", ""));
}

void rig_switch(void)
{
	struct parked next = parked;
	parked = (struct parked){rig.server, rig.port, state_name, extra_flag};
	rig.server = next.server;
	rig.port = next.port;
	state_name = next.state_name;
	extra_flag = next.extra_flag;
}

void rig_start_another(const char *flag)
{
	auto_free char *token = mem_printf("%s/state/" STATE_TOKEN, rig.directory);
	auto_free char *state = mem_printf("%s/other", rig.directory);
	rig_run_locally(
		(const char *const[]){"install", "-D", "-m", "600", token, "-t", state, NULL});
	rig_switch();
	state_name = "other";
	extra_flag = flag;
	start_server();
	rig_call("POST", "/v1/sandboxes", "{\"id\": \"box\"}");
}

void rig_kill(void)
{
	kill(rig.server, SIGKILL);
	waitpid(rig.server, NULL, 0);
	rig.server = 0;
	auto_free char *url_path = mem_printf("%s/%s/" STATE_URL, rig.directory, state_name);
	unlink(url_path);
}

double rig_restart(void)
{
	if (rig.server != 0)
		rig_kill();
	double start = now();
	start_server();
	rig_call("GET", "/v1/sandboxes?limit=1", NULL);
	return now() - start;
}

void rig_restart_with(const char *flag)
{
	extra_flag = flag;
	rig_restart();
}

void rig_stop(void)
{
	curl_easy_cleanup(connection);
	curl_slist_free_all(headers);
	janitor_finish();
	waitpid(rig.server, NULL, 0);
	free(rig.directory);
	free(rig.token);
	free(rig.workspace);
}

json_t *rig_call(const char *method, const char *path, const char *body)
{
	static json_t *reply;
	auto_free char *url = mem_printf("http://127.0.0.1:%d%s", rig.port, path);
	auto_buf struct buf received = {0};
	curl_easy_setopt(connection, CURLOPT_URL, url);
	curl_easy_setopt(connection, CURLOPT_CUSTOMREQUEST, method);
	curl_easy_setopt(connection, CURLOPT_WRITEDATA, &received);
	if (body != NULL)
		curl_easy_setopt(connection, CURLOPT_POSTFIELDS, body);
	else
		curl_easy_setopt(connection, CURLOPT_HTTPGET, 1L);
	CURLcode outcome = curl_easy_perform(connection);
	long status = 0;
	curl_easy_getinfo(connection, CURLINFO_RESPONSE_CODE, &status);
	if (outcome != CURLE_OK || status / 100 != 2)
		die("%s %s: %s", method, path,
		    outcome != CURLE_OK ? curl_easy_strerror(outcome) : buf_text(&received));
	json_decref(reply);
	reply = json_loads(buf_text(&received), JSON_ALLOW_NUL, NULL);
	return reply;
}

json_t *rig_run(const char *processes_path, const char *request)
{
	json_t *process = rig_call("POST", processes_path, request);
	if (json_get_int(process, "exit_code", -1) != 0)
		die("%s failed: %s", request, json_get_text(process, "stderr", ""));
	return process;
}

void rig_run_locally(const char *const *argv)
{
	rig_run_locally_in(NULL, argv);
}

void rig_run_locally_in(const char *const *env, const char *const *argv)
{
	struct error err;
	int status;
	pid_t pid = spawn(&(struct spawn){.argv = argv,
					  .env = env,
					  .fds = (int[]){-1, -1, STDERR_FILENO},
					  .fd_count = 3},
			  &err);
	if (pid < 0)
		die("%s", err.message);
	if (waitpid(pid, &status, 0) != pid || status != 0)
		die("%s failed", argv[0]);
}
