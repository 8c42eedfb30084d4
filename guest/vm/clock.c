#include "guest/vm/clock.h"

#include "base/clock.h"
#include "base/fd.h"
#include "guest/loop.h"

#include <fcntl.h>
#include <linux/rtc.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define HARDWARE_CLOCK "/dev/rtc0"
#define CHECK_MS 2000
/* QEMU drops a fraction of a second when it sets the hardware clock, and reading drops another. */
#define HARDWARE_LAG_MS 1000
#define HARDWARE_TOLERANCE_MS 1500
/* The host's word is late by the time that it arrives, and time should rarely go backwards. */
#define HOST_TOLERANCE_MS 100

static void step_to(int64_t wall_ms)
{
	clock_settime(CLOCK_REALTIME, &(struct timespec){wall_ms / 1000, wall_ms % 1000 * 1000000});
}

void vm_clock_set(int64_t host_ms)
{
	int64_t ahead_ms = clock_wall_ms() - host_ms;
	if (ahead_ms < 0 || ahead_ms > HOST_TOLERANCE_MS)
		step_to(host_ms);
}

static void follow_hardware(struct timer *timer)
{
	timer_start(timer, CHECK_MS);
	/* Not kept open, since only one process at a time can have it. */
	auto_fd int fd = open(HARDWARE_CLOCK, O_RDONLY | O_CLOEXEC);
	struct rtc_time now;
	if (fd < 0 || ioctl(fd, RTC_RD_TIME, &now) < 0)
		return;
	struct tm parts = {.tm_year = now.tm_year,
			   .tm_mon = now.tm_mon,
			   .tm_mday = now.tm_mday,
			   .tm_hour = now.tm_hour,
			   .tm_min = now.tm_min,
			   .tm_sec = now.tm_sec};
	int64_t hardware_ms = (int64_t)timegm(&parts) * 1000 + HARDWARE_LAG_MS;
	if (llabs(clock_wall_ms() - hardware_ms) > HARDWARE_TOLERANCE_MS)
		step_to(hardware_ms);
}

int vm_clock_start(struct error *err)
{
	static struct timer timer = {.fire = follow_hardware};
	if (access(HARDWARE_CLOCK, R_OK) < 0)
		return fail_errno(err, "this kernel has no driver for the clock, " HARDWARE_CLOCK);
	follow_hardware(&timer);
	return 0;
}
