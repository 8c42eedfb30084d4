#include "guest/holdings.h"

#include "base/fd.h"
#include "base/utf8.h"

#include <glob.h>
#include <limits.h>
#include <linux/capability.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TABLE_BYTES_MAX (64 * MIB)
#define DELETED " (deleted)"

static char *read_table(const char *path, struct buf *table)
{
	file_read_all(path, table, TABLE_BYTES_MAX);
	return (char *)buf_text(table);
}

static void note_if_deleted(json_t *holdings, const char *path)
{
	static const char *const in_memory[] = {"/dev/", "/memfd:", "/SYSV", "/[aio]"};
	const char *mark = path != NULL && path[0] == '/' ? strstr(path, DELETED) : NULL;
	for (size_t i = 0; mark != NULL && i < COUNT(in_memory); i++)
		if (text_starts_with(path, in_memory[i]))
			return;
	if (mark == NULL)
		return;
	auto_buf struct buf name = {0};
	utf8_append_valid(&name, (const uint8_t *)path, (size_t)(mark - path));
	json_object_set_new(holdings, "deleted_file", json_string(buf_text(&name)));
}

/* `tcp_sockets` gets a member for each, named as a descriptor's link names it. */
static void list_tcp_sockets(const char *path, json_t *tcp_sockets)
{
	auto_buf struct buf table = {0};
	for (char *rest = read_table(path, &table), *line; (line = strsep(&rest, "\n")) != NULL;) {
		char inode[24];
		if (sscanf(line, "%*s %*s %*s %*s %*s %*s %*s %*s %*s %23[0-9]", inode) != 1)
			continue;
		auto_free char *name = mem_printf("socket:[%s]", inode);
		json_object_set_new(tcp_sockets, name, json_true());
	}
}

/* Reading where a process is takes CAP_SYS_PTRACE, which the guest may have been permitted. */
static void use_all_capabilities(void)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
	if (syscall(SYS_capget, &header, sets) < 0)
		return;
	sets[0].effective = sets[0].permitted;
	syscall(SYS_capset, &header, sets);
}

static void examine(json_t *holdings, const char *process, const json_t *tcp_sockets)
{
	auto_free char *pattern = mem_printf("%s/{cwd,root,exe,fd/*}", process);
	glob_t links = {0};
	glob(pattern, GLOB_BRACE | GLOB_NOSORT | GLOB_NOMAGIC, NULL, &links);
	bool has_epoll = false;
	bool has_tcp = false;
	for (size_t i = 0; i < links.gl_pathc; i++) {
		char target[PATH_MAX] = {0};
		if (readlink(links.gl_pathv[i], target, sizeof target - 1) < 0)
			continue;
		note_if_deleted(holdings, target);
		has_epoll |= strcmp(target, "anon_inode:[eventpoll]") == 0;
		has_tcp |= json_object_get(tcp_sockets, target) != NULL;
	}
	globfree(&links);
	/* The guest watches its own only for calls, and those ended with their connection. */
	long pid = strtol(process + strlen("/proc/"), NULL, 10);
	if (has_epoll && has_tcp && pid != getppid())
		json_object_set_new(holdings, "epoll_on_tcp", json_integer(pid));

	auto_free char *path = mem_printf("%s/maps", process);
	auto_buf struct buf maps = {0};
	for (char *rest = read_table(path, &maps), *line; (line = strsep(&rest, "\n")) != NULL;)
		note_if_deleted(holdings, strchr(line, '/'));
}

static json_int_t kib_in(const char *table, const char *name)
{
	const char *line = strstr(table, name);
	return line != NULL ? strtoll(line + strlen(name), NULL, 10) : 0;
}

json_t *holdings_list(struct job *job, const json_t *args, struct error *err)
{
	use_all_capabilities();
	auto_json json_t *tcp_sockets = json_object();
	list_tcp_sockets("/proc/net/tcp", tcp_sockets);
	list_tcp_sockets("/proc/net/tcp6", tcp_sockets);
	auto_buf struct buf table = {0};
	const char *memory = read_table("/proc/meminfo", &table);
	json_t *holdings = json_pack("{s:I}", "memory_kib",
				     kib_in(memory, "MemTotal:") - kib_in(memory, "MemFree:"));
	glob_t processes = {0};
	glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &processes);
	for (size_t i = 0; i < processes.gl_pathc; i++)
		examine(holdings, processes.gl_pathv[i], tcp_sockets);
	globfree(&processes);
	return holdings;
}
