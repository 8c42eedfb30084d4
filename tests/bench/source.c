#include "tests/bench/source.h"

#include "base/fd.h"
#include "tests/bench/compare.h"
#include "tests/bench/rig.h"
#include "tests/support/build_log.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

uint8_t source[SOURCE_BYTES];

static void write_file(void)
{
	auto_free char *path = mem_printf("%s/source", rig.workspace);
	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
	if (fd < 0 || fd_write_all(fd, source, sizeof source) < 0)
		die("cannot write %s", path);
}

void source_prepare_noise(void)
{
	random_fill(&(struct random){1}, source, sizeof source);
	write_file();
}

void source_prepare_log(void)
{
	build_log_fill(&(struct random){1}, source, sizeof source);
	write_file();
}

size_t source_scaled(size_t bytes)
{
	return scaled(bytes / SOURCE_BYTES) * SOURCE_BYTES;
}

char *source_command(size_t bytes)
{
	return mem_printf("cat $(yes source 2>/dev/null | head -n %zu)", bytes / SOURCE_BYTES);
}

bool source_matches(uint64_t offset, const uint8_t *data, size_t length)
{
	size_t at = offset % SOURCE_BYTES;
	size_t first = MIN(length, SOURCE_BYTES - at);
	return memcmp(data, source + at, first) == 0 &&
	       memcmp(data + first, source, length - first) == 0;
}

char *writer_start(size_t bytes)
{
	auto_free char *command = source_command(bytes);
	auto_free char *request =
		mem_printf("{\"stdin\": true, \"command\": \"read; %s\"}", command);
	return mem_printf(BOX "/processes/%s",
			  json_get_text(rig_call("POST", BOX "/processes", request), "id", ""));
}

void writer_release(const char *process)
{
	auto_free char *path = mem_printf("%s/input?close=true", process);
	rig_call("POST", path, "");
}

double writer_run(const char *process, size_t bytes)
{
	auto_free char *wait = mem_printf("%s/output?stream=stderr&follow=exit", process);
	double start = now();
	writer_release(process);
	rig_call("GET", wait, NULL);
	double seconds = now() - start;
	if (json_get_int(rig_call("GET", process, NULL), "stdout_bytes", 0) != (int64_t)bytes)
		die("the log does not have %zu bytes", bytes);
	return seconds;
}

void settle_disk(void)
{
	auto_fd int fd = open(rig.directory, O_RDONLY | O_CLOEXEC);
	syncfs(fd);
}
