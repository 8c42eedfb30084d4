#include "backends/ssh/build.h"

#include "backends/plugin/protocol.h"
#include "base/fd.h"
#include "base/id.h"

#include <errno.h>
#include <openssl/sha.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

#define BUILD_BYTES_MAX (256 * MIB)

static int read_program(const char *path, struct buf *content, struct error *err)
{
	if (file_read_all(path, content, BUILD_BYTES_MAX) == 0)
		return 0;
	return fail(err, E_UNAVAILABLE, "cannot read %s: %s; run `make install`, or scripts/start",
		    path, strerror(errno));
}

int build_read(const struct backend_settings *settings, struct build *build, struct buf *content,
	       struct error *err)
{
	auto_free char *remote = remote_program_path(settings);
	if (read_program(settings->guest_path, content, err) < 0)
		return -1;
	size_t guest_size = content->length;
	if (read_program(remote, content, err) < 0)
		return -1;
	*build = (struct build){.size = content->length, .guest_size = guest_size};
	uint8_t digest[SHA256_DIGEST_LENGTH];
	hex_encode(build->name, SHA256(content->data, content->length, digest), BUILD_NAME_BYTES);
	return 0;
}

/* In nanoseconds, or -1. */
static int64_t change_time(const char *path)
{
	struct stat status;
	return stat(path, &status) < 0
		       ? -1
		       : (int64_t)status.st_ctim.tv_sec * 1000000000 + status.st_ctim.tv_nsec;
}

int build_identify(const struct backend_settings *settings, struct build *build, struct error *err)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static struct build latest;
	static int64_t latest_times[2];
	auto_free char *remote = remote_program_path(settings);
	auto_buf struct buf content = {0};
	int64_t times[] = {change_time(settings->guest_path), change_time(remote)};
	pthread_mutex_lock(&lock);
	bool is_same = latest.size > 0 && memcmp(times, latest_times, sizeof times) == 0;
	int result = is_same ? 0 : build_read(settings, &latest, &content, err);
	if (result == 0)
		memcpy(latest_times, times, sizeof times);
	*build = latest;
	pthread_mutex_unlock(&lock);
	return result;
}
