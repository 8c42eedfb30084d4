#include "guest/network/proxy_command.h"

#include "base/fd.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define HEAD_BYTES_MAX (8 * KIB)

static void copy_all(int from, int to)
{
	static uint8_t data[64 * KIB];
	for (ssize_t got; (got = read(from, data, sizeof data)) > 0;)
		if (fd_write_all(to, data, (size_t)got) < 0)
			return;
}

/* Byte by byte, since what follows the head is not ours. */
static bool is_granted(int proxy)
{
	auto_buf struct buf head = {0};
	for (uint8_t byte; head.length < HEAD_BYTES_MAX && read(proxy, &byte, 1) == 1;) {
		buf_append_u8(&head, byte);
		if (head.length >= 4 && memcmp(head.data + head.length - 4, "\r\n\r\n", 4) == 0)
			return text_starts_with(buf_text(&head), "HTTP/1.1 200");
	}
	return false;
}

int proxy_command_main(char **operands)
{
	const char *proxy_port = operands[0];
	const char *host = operands[1];
	const char *port = operands[2];
	struct sockaddr_in address = {AF_INET,
				      htons((uint16_t)strtol(proxy_port, NULL, 10)),
				      {htonl(INADDR_LOOPBACK)},
				      {0}};
	bool is_v6 = strchr(host, ':') != NULL;
	auto_free char *request = mem_printf("CONNECT %s%s%s:%s HTTP/1.1\r\n\r\n", is_v6 ? "[" : "",
					     host, is_v6 ? "]" : "", port);
	auto_fd int proxy = socket(AF_INET, SOCK_STREAM, 0);
	if (connect(proxy, (struct sockaddr *)&address, sizeof address) < 0 ||
	    fd_write_all(proxy, request, strlen(request)) < 0) {
		perror("sandbar: cannot reach the sandbox's proxy");
		return EXIT_FAILURE;
	}
	if (!is_granted(proxy)) {
		copy_all(proxy, STDERR_FILENO);
		return EXIT_FAILURE;
	}
	setsockopt(proxy, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	pid_t uploader = fork();
	if (uploader == 0) {
		close(STDOUT_FILENO);
		copy_all(STDIN_FILENO, proxy);
		_exit(shutdown(proxy, SHUT_WR) < 0);
	}
	if (uploader < 0)
		return EXIT_FAILURE;
	copy_all(proxy, STDOUT_FILENO);
	kill(uploader, SIGKILL);
	return EXIT_SUCCESS;
}
