#include "guest/files/version.h"

#include "guest/files/path.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

/* FNV-1a. */
static uint64_t hash(const void *bytes, size_t length)
{
	uint64_t value = 0xcbf29ce484222325;
	for (size_t i = 0; i < length; i++)
		value = (value ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
	return value;
}

struct etag etag_of(const struct stat *status)
{
	const int64_t facts[] = {(int64_t)status->st_ino, status->st_size,
				 status->st_mtim.tv_sec,  status->st_mtim.tv_nsec,
				 status->st_ctim.tv_sec,  status->st_ctim.tv_nsec};
	struct etag etag;
	snprintf(etag.text, sizeof etag.text, "\"%016" PRIx64 "\"", hash(facts, sizeof facts));
	return etag;
}

bool etag_is_listed(const struct stat *status, const char *list)
{
	struct etag etag = etag_of(status);
	auto_free char *copy = mem_strdup(list);
	const char *digits = strsep(&(char *){etag.text + 1}, "\"");
	for (char *rest = copy, *word; (word = strsep(&rest, "\", \t")) != NULL;)
		if (strcmp(word, "*") == 0 || strcmp(word, digits) == 0)
			return true;
	return false;
}

int version_check_match(const json_t *args, const char *path, const struct stat *status,
			struct error *err)
{
	const char *wanted = json_get_text(args, "if_match", NULL);
	if (wanted == NULL || (status != NULL && etag_is_listed(status, wanted)))
		return 0;
	if (status == NULL)
		return fail(err, E_PRECONDITION_FAILED,
			    "%.300s does not exist, so If-Match cannot hold", path);
	return fail(err, E_PRECONDITION_FAILED,
		    "%.300s has changed, and its ETag is now %s: read it again", path,
		    etag_of(status).text);
}

/* The same for every way to spell the name's directory. */
static uint64_t lock_number(const char *path)
{
	auto_free char *parent = path_parent(path);
	auto_free char *real_parent = realpath(parent, NULL);
	auto_free char *name =
		path_join(real_parent != NULL ? real_parent : parent, path_name(path));
	return hash(name, strlen(name)) >> 2;
}

int version_lock(struct job *job, const char *path, const char *other, struct error *err)
{
	uint64_t first = lock_number(path);
	uint64_t second = other == NULL ? first : lock_number(other);
	return job_lock(job, MIN(first, second), err) < 0 ? -1
							  : job_lock(job, MAX(first, second), err);
}
