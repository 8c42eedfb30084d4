#include "guest/processes/oom.h"

#include "base/fd.h"
#include "guest/loop.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* A kill is recent for one to two of these. */
#define SAMPLE_MS 1000
#define COUNTER_NAME "\noom_kill "
/* The kernel gives its first PID namespace this number. */
#define FIRST_PID_NAMESPACE 0xEFFFFFFCU

static void age_kills(struct timer *timer);

static int counter = -1;
static struct timer sampler = {.fire = age_kills};
static size_t running;
static uint64_t sampled;
static uint64_t spent; /* kills up to this count are claimed, or old */

/* -1 if the file has no such line. */
static int64_t read_counter(int fd)
{
	static char text[16 * KIB];
	size_t length = 0;
	for (ssize_t got;
	     (got = pread(fd, text + length, sizeof text - 1 - length, (off_t)length)) > 0;)
		length += (size_t)got;
	text[length] = '\0';
	const char *line = strstr(text, COUNTER_NAME);
	return line == NULL ? -1 : strtoll(line + strlen(COUNTER_NAME), NULL, 10);
}

static uint64_t count_kills(void)
{
	int64_t count = read_counter(counter);
	return (uint64_t)MAX(count, 0);
}

static void adopt(int fd)
{
	if (counter < 0 && fd >= 0 && read_counter(fd) >= 0)
		counter = fd;
	else
		fd_close(&fd);
}

void oom_init(int fd)
{
	adopt(fd);
	struct stat namespace;
	if (stat("/proc/self/ns/pid", &namespace) == 0 && namespace.st_ino == FIRST_PID_NAMESPACE)
		adopt(open("/proc/vmstat", O_RDONLY | O_CLOEXEC));
	adopt(open("/sys/fs/cgroup/memory.events", O_RDONLY | O_CLOEXEC));
	adopt(open("/sys/fs/cgroup/memory/memory.oom_control", O_RDONLY | O_CLOEXEC));
}

static void age_kills(struct timer *timer)
{
	spent = MAX(spent, sampled);
	sampled = count_kills();
	if (running > 0)
		timer_start(timer, SAMPLE_MS);
}

uint64_t oom_begin(void)
{
	if (counter < 0)
		return 0;
	running++;
	if (!timer_is_running(&sampler))
		timer_start(&sampler, SAMPLE_MS);
	return count_kills();
}

bool oom_end(uint64_t begun, bool suspect)
{
	if (counter < 0)
		return false;
	running--;
	uint64_t claim = MAX(spent, begun) + 1;
	if (!suspect || count_kills() < claim)
		return false;
	spent = claim;
	return true;
}
