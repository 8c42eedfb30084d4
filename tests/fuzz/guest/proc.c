/* The guest's /proc. What a workload calls its process or its files cannot hide the process, or
 * change what is measured of it. No signal is sent. */
#include "guest/holdings.h"
#include "guest/processes/descendants.h"
#include "guest/usage.h"
#include "tests/fuzz/disk.h"

#include <unistd.h>

#define NAME_BYTES_MAX 15
/* Above any real one. */
#define PID 5000000

static void put_status(const char *name, pid_t parent)
{
	auto_free char *path = mem_printf("/proc/%d/stat", PID);
	auto_free char *line =
		mem_printf("%d (%.*s) S %d 7 8 0 -1 0 0 0 0 0 %ld 0 0 0 20 0 1 0 9 9 3 0\n", PID,
			   NAME_BYTES_MAX, name, parent, sysconf(_SC_CLK_TCK));
	disk_put_text(path, line);
}

static int count_task(const struct task *task, void *count)
{
	CHECK(task->pid == PID && task->state == 'S' && task->group == 7 && task->session == 8);
	++*(int *)count;
	return 0;
}

/* The process's name, a NUL, and the name of a deleted file that it has mapped. */
static void run(struct input input)
{
	auto_free char *name = input_text(take_until(&input, '\0'));
	auto_free char *file = take_text(&input);
	struct error err;
	int count = 0;
	put_status(name, getpid());
	CHECK(descendants_visit(count_task, &count, &err) == 0 && count == 1);

	/* These two are jobs, whose parent is the guest. */
	put_status(name, getppid());
	auto_json json_t *usage = usage_measure(NULL, NULL, &err);
	CHECK(json_get_int(usage, "cpu_ms", 0) == 1000);
	CHECK(json_get_int(usage, "memory_bytes", 0) == 3 * sysconf(_SC_PAGESIZE) ||
	      text_starts_with(name, "sandbar-"));

	auto_free char *path = mem_printf("/proc/%d/maps", PID);
	auto_free char *maps = mem_printf("0-1 r--p 0 00:01 2   /a%s (deleted)\n", file);
	disk_put_text(path, maps);
	auto_json json_t *holdings = holdings_list(NULL, NULL, &err);
	CHECK(text_starts_with(json_get_text(holdings, "deleted_file", ""), "/a"));
}

static const struct input seeds[] = {
	SEED("a) Z 1 1 1\n\0/b (deleted)\xff"),
	SEED("sandbar-keeper"),
	SEED("a(sandbar-"),
	{0},
};

FUZZ_TARGET(process_names, .run = run, .short_run = 300, .seeds = seeds, .is_confined = true)
