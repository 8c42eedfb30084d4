#include "server/heap.h"

#include "base/memory.h"
#include "base/net/loop.h"

#include <malloc.h>
#include <time.h>

#define CHECK_MS 2000
/* Of processor time between two checks. */
#define QUIET_MS 100

static struct timer *timer;
static int64_t checked_cpu_ms;

static int64_t cpu_ms(void)
{
	struct timespec used = {0};
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

static void check(void *unused)
{
	int64_t now_ms = cpu_ms();
	if (now_ms - checked_cpu_ms < QUIET_MS)
		malloc_trim(0);
	checked_cpu_ms = now_ms;
	timer_start(timer, CHECK_MS);
}

void heap_start(void)
{
	mallopt(M_MMAP_THRESHOLD, 4 * MIB);
	mallopt(M_TRIM_THRESHOLD, 8 * MIB);
	timer = timer_new(check, NULL);
	timer_start(timer, CHECK_MS);
}

void heap_stop(void)
{
	timer_stop(timer);
}
