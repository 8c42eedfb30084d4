#include "tests/support/scratch.h"

#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>

/* Each test has its own process, so staying reachable from here is all that memory needs. */
static struct buf kept;

static void *keep(void *pointer)
{
	buf_append(&kept, &pointer, sizeof pointer);
	return pointer;
}

void *scratch_alloc(size_t size)
{
	return keep(mem_alloc(size));
}

json_t *scratch_json(json_t *value)
{
	return keep(value);
}

const char *text(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *result;
	if (vasprintf(&result, format, arguments) < 0)
		abort();
	va_end(arguments);
	return keep(result);
}

const char *text_repeat(const char *part, size_t count)
{
	size_t length = strlen(part);
	char *result = scratch_alloc(length * count + 1);
	for (size_t i = 0; i < count; i++)
		memcpy(result + i * length, part, length + 1);
	return result;
}

const char *text_of_json(const json_t *value)
{
	return value == NULL ? "(nothing)"
			     : keep(json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY));
}

struct buf *file_content(const char *path)
{
	struct buf *content = scratch_alloc(sizeof *content);
	file_read_all(path, content, 1024 * MIB);
	return content;
}

const char *file_text(const char *path)
{
	return buf_text(file_content(path));
}

void file_create(const char *path, const void *data, size_t length)
{
	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	require(fd >= 0 && fd_write_all(fd, data, length) == 0, "%s: %s", path, strerror(errno));
}

void check_text(const char *place, const char *actual, const char *expected)
{
	if (actual == NULL || strcmp(actual, expected) != 0)
		fail_test(place, "expected \"%.2000s\", got \"%.2000s\"", expected,
			  actual != NULL ? actual : "(nothing)");
}

void check_contains(const char *place, const char *whole, const char *part)
{
	if (whole == NULL || strstr(whole, part) == NULL)
		fail_test(place, "expected \"%s\" within \"%.2000s\"", part,
			  whole != NULL ? whole : "(nothing)");
}

void check_number(const char *place, int64_t actual, int64_t expected)
{
	if (actual != expected)
		fail_test(place, "expected %lld, got %lld", (long long)expected, (long long)actual);
}

void check_bytes(const char *place, const struct buf *actual, const void *data, size_t length)
{
	if (actual->length == length && (length == 0 || memcmp(actual->data, data, length) == 0))
		return;
	size_t same = 0;
	while (same < length && same < actual->length &&
	       actual->data[same] == ((const uint8_t *)data)[same])
		same++;
	fail_test(place, "expected %zu bytes, got %zu; the first %zu agree", length, actual->length,
		  same);
}

void fail_test(const char *place, const char *format, ...)
{
	char message[8192];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(message, sizeof message, format, arguments);
	va_end(arguments);
	cr_assert_fail("%s: %s", place, message);
	abort();
}
