/* sandbar export against a mock server, whose sandbox sends trees that are wrong or break off. */
#include "base/fd.h"
#include "base/tar/header.h"
#include "tests/support/cli.h"

#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#define FILE_SIZE (300 * KIB)

static struct {
	int listener;
	struct buf tree;
	size_t cuts[2]; /* where the first downloads break off, unless 0 */
	bool hangs;     /* at a cut, in place of closing */
	atomic_size_t downloads;
} mock;

static void answer(int client, int status, const void *body, size_t length, size_t cut)
{
	auto_free char *head =
		mem_printf("HTTP/1.1 %d X\r\nContent-Length: %zu\r\nConnection: close\r\n\r\n",
			   status, length);
	fd_write_all(client, head, strlen(head));
	send(client, body, cut > 0 ? cut : length, MSG_NOSIGNAL);
}

static void serve(int client, const char *request)
{
	static const char *const answers[][2] = {
		{"/box?export=true ", "{\"id\": \"box\", \"uid\": \"u\", \"state\": \"running\"}"},
		{"/stat",
		 "{\"path\": \"/elsewhere\", \"type\": \"directory\", \"mode\": \"0755\"}"},
		{"", "{\"items\": []}"}};
	if (strstr(request, "/archive") != NULL) {
		size_t cut = mock.downloads < COUNT(mock.cuts) ? mock.cuts[mock.downloads] : 0;
		answer(client, 200, mock.tree.data, mock.tree.length, cut);
		mock.downloads++;
		if (mock.hangs)
			wait_for_fd(client, POLLIN, PATIENCE_MS);
		return;
	}
	size_t i = 0;
	while (i + 1 < COUNT(answers) && strstr(request, answers[i][0]) == NULL)
		i++;
	answer(client, 200, answers[i][1], strlen(answers[i][1]), 0);
}

static void *accept_connections(void *unused)
{
	for (int client; (client = accept4(mock.listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;
	     close(client)) {
		char request[4096] = "";
		if (read(client, request, sizeof request - 1) > 0)
			serve(client, request);
	}
	return NULL;
}

static void mock_start(void)
{
	struct sockaddr_in address = {.sin_family = AF_INET,
				      .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	socklen_t length = sizeof address;
	mock.listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	require(bind(mock.listener, (struct sockaddr *)&address, length) == 0 &&
		listen(mock.listener, 8) == 0 &&
		getsockname(mock.listener, (struct sockaddr *)&address, &length) == 0);
	setenv("SANDBAR_URL", text("http://127.0.0.1:%d", ntohs(address.sin_port)), 1);
	pthread_t thread;
	pthread_create(&thread, NULL, accept_connections, NULL);
	pthread_detach(thread);
}

static void add(char type, const char *name, const char *target)
{
	size_t size = type == TAR_FILE ? FILE_SIZE : 0;
	tar_append_header(&mock.tree, &(struct tar_header){.type = type,
							   .name = (char *)name,
							   .target = (char *)target,
							   .mode = 0755,
							   .size = size,
							   .modified.tv_sec = 1});
	buf_append(&mock.tree, random_bytes(1, FILE_SIZE), size);
}

static void begin_tree(void)
{
	mock.tree.length = 0;
	add(TAR_DIRECTORY, "workspace/", NULL);
	add(TAR_FILE, "workspace/a", NULL);
}

static void end_tree(void)
{
	tar_append_zeroes(&mock.tree, 2 * TAR_BLOCK);
}

static const char *files_in(const char *archive)
{
	return assert_exit(program_run("tar", "-tPf", archive, "box/files"), 0)->out;
}

E2E(cli_export, no_name_leaves_its_tree)
{
	static const struct {
		char type;
		const char *name;
	} strays[] = {
		{TAR_FILE, "workspace/z/../../../../x"},
		{TAR_FILE, "x/../../../x"},
		{TAR_DIRECTORY, "workspace/z/.."},
		{TAR_FILE, "workspace/link/x"},
		{TAR_FILE, "workspace2/x"},
		{TAR_FILE, "x"},
		{TAR_HARD_LINK, "workspace/z"},
		{TAR_BLOCK_DEVICE, "workspace/z"},
		{TAR_FILE, "../export.json"},
	};
	mock_start();
	for (size_t i = 0; i < COUNT(strays); i++) {
		begin_tree();
		add(TAR_SYMLINK, "workspace/link", "..");
		add(TAR_DIRECTORY, "workspace/link/", NULL);
		add(strays[i].type, strays[i].name, "../../x");
		end_tree();
		assert_contains(assert_exit(sandbar("export", "box", "-o", "x.tar"), 3)->err,
				"does not belong");
		assert_text(
			files_in("x.tar"),
			"box/files/workspace/\nbox/files/workspace/a\nbox/files/workspace/link\n");
	}
}

E2E(cli_export, goes_on_where_a_download_broke)
{
	begin_tree();
	mock.cuts[0] = mock.tree.length + 100;
	add(TAR_FILE, "workspace/b", NULL);
	mock.cuts[1] = mock.tree.length - 1000;
	add(TAR_FILE, "workspace/c", NULL);
	end_tree();
	mock_start();
	assert_text(sandbar_ok("export", "box")->err, "");
	assert_text(files_in("box.tar"),
		    "box/files/workspace/\nbox/files/workspace/a\nbox/files/workspace/b\n"
		    "box/files/workspace/b\nbox/files/workspace/c\n");
	assert_exit(program_run("tar", "-xf", "box.tar"), 0);
	assert_bytes(file_content("box/files/workspace/b"), random_bytes(1, FILE_SIZE), FILE_SIZE);
}

E2E(cli_export, an_interrupted_export_does_not_look_whole)
{
	begin_tree();
	mock.cuts[0] = mock.tree.length;
	end_tree();
	mock.hangs = true;
	mock_start();
	file_create("old.tar", "old", 3);
	const struct {
		const char *output;
		int signal;
	} cases[] = {{"old.tar", SIGINT}, {"-", SIGTERM}, {"killed.tar", SIGKILL}};
	for (size_t i = 0; i < COUNT(cases); i++) {
		mock.downloads = 0;
		struct program *export =
			program_start(.argv = SANDBAR("export", "box", "-o", cases[i].output));
		wait_until(mock.downloads > 0);
		kill(export->pid, cases[i].signal);
		assert_exit(program_wait(export), cases[i].signal == SIGKILL ? 128 + SIGKILL : 1);
		if (strcmp(cases[i].output, "-") == 0)
			assert_contains(
				assert_exit(program_run("tar", "-tf", export->out_path), 2)->err,
				"Unexpected EOF");
	}
	assert_text(program_run("sh", "-c", "echo old.tar*; cat old.tar")->out, "old.tar\nold");
	require(access("killed.tar", F_OK) < 0);
}
