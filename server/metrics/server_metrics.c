#include "server/metrics/server_metrics.h"

#include "base/clock.h"
#include "server/http/certificate.h"
#include "server/http/server.h"
#include "sessions/metrics/family.h"

#include <dirent.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <uv.h>

#define DESCRIPTORS "/proc/self/fd"

static int64_t started_ms;

__attribute__((constructor)) static void note_start(void)
{
	started_ms = clock_wall_ms();
}

static void write_port(struct buf *out)
{
	family_write_single(out, "sandbar_connections", FAMILY_GAUGE,
			    "Open connections to the port and the Unix socket.",
			    (double)http_statistics.connections);
	family_write_single(out, "sandbar_failed_logins_total", FAMILY_COUNTER,
			    "Requests that were refused for a missing or wrong token.",
			    (double)http_statistics.unauthorized);
	if (!certificate_is_loaded())
		return;
	family_write_single(out, "sandbar_tls_failures_total", FAMILY_COUNTER,
			    "Connections that ended in a TLS error.",
			    (double)http_statistics.tls_failures);
	family_write_single(out, "sandbar_tls_certificate_expiry_time_seconds", FAMILY_GAUGE,
			    "When the port's certificate expires.", (double)certificate_expiry());
}

/* -1 if they cannot be counted. */
static long count_descriptors(void)
{
	struct stat status;
	/* Linux 6.2 and later say it at once. */
	if (stat(DESCRIPTORS, &status) == 0 && status.st_size > 0)
		return status.st_size;
	DIR *directory = opendir(DESCRIPTORS);
	if (directory == NULL)
		return -1;
	long count = 0;
	for (const struct dirent *entry; (entry = readdir(directory)) != NULL;)
		count += entry->d_name[0] != '.';
	closedir(directory);
	return count - 1; /* the directory's own */
}

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* Under the names that Prometheus's own libraries use. */
static void write_process(struct buf *out)
{
	size_t resident;
	struct rusage usage;
	struct rlimit limit;
	long descriptors = count_descriptors();
	if (uv_resident_set_memory(&resident) == 0)
		family_write_single(out, "process_resident_memory_bytes", FAMILY_GAUGE,
				    "The server's resident memory.", (double)resident);
	if (getrusage(RUSAGE_SELF, &usage) == 0)
		family_write_single(out, "process_cpu_seconds_total", FAMILY_COUNTER,
				    "The server's processor time.",
				    seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime));
	if (descriptors >= 0)
		family_write_single(out, "process_open_fds", FAMILY_GAUGE,
				    "The server's open descriptors.", (double)descriptors);
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		family_write_single(out, "process_max_fds", FAMILY_GAUGE,
				    "The server's limit on descriptors.", (double)limit.rlim_cur);
	family_write_single(out, "process_start_time_seconds", FAMILY_GAUGE,
			    "When the server started.", (double)started_ms / 1000);
}

/* Resident memory includes what the allocator keeps for reuse, in which a slow leak can hide. */
static void write_heap(struct buf *out)
{
	struct mallinfo2 heap = mallinfo2();
	family_write_single(out, "sandbar_heap_bytes", FAMILY_GAUGE,
			    "Memory that the server has allocated and not freed.",
			    (double)(heap.uordblks + heap.hblkhd));
}

void server_metrics_write(struct buf *out)
{
	struct family build = {.name = "sandbar_build_info",
			       .type = FAMILY_GAUGE,
			       .help = "The server's version.",
			       .labels = {"version"}};
	family_add(&build, 1, PACKAGE_VERSION);
	family_write(&build, out);
	family_clear(&build);
	write_port(out);
	write_process(out);
	write_heap(out);
}
