#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char *const names[] = {
	[E_NONE] = "none",
	[E_INVALID] = "invalid_request",
	[E_UNAUTHORIZED] = "unauthorized",
	[E_FORBIDDEN] = "forbidden",
	[E_NOT_FOUND] = "not_found",
	[E_METHOD_NOT_ALLOWED] = "method_not_allowed",
	[E_TIMEOUT] = "timeout",
	[E_CONFLICT] = "conflict",
	[E_GONE] = "gone",
	[E_PRECONDITION_FAILED] = "precondition_failed",
	[E_TOO_LARGE] = "too_large",
	[E_OUT_OF_RANGE] = "out_of_range",
	[E_HEADERS_TOO_LARGE] = "headers_too_large",
	[E_LIMIT_REACHED] = "limit_reached",
	[E_INTERNAL] = "internal",
	[E_UNSUPPORTED] = "unsupported",
	[E_UNAVAILABLE] = "unavailable",
	[E_NO_SPACE] = "no_space",
};

static enum error_code code_for_errno(int number)
{
	switch (number) {
	case ENOENT:
		return E_NOT_FOUND;
	case EACCES:
	case EPERM:
	case EROFS:
		return E_FORBIDDEN;
	case EEXIST:
	case ENOTEMPTY:
	case EBUSY:
	case EADDRINUSE:
	case ETXTBSY:
		return E_CONFLICT;
	case EINVAL:
	case EISDIR:
	case ENOTDIR:
	case ELOOP:
	case ENAMETOOLONG:
		return E_INVALID;
	case E2BIG:
	case EFBIG:
		return E_TOO_LARGE;
	case ENOSPC:
	case EDQUOT:
		return E_NO_SPACE;
	case EAGAIN:
	case EMFILE:
	case ENFILE:
	case ENOMEM:
		return E_UNAVAILABLE;
	default:
		return E_INTERNAL;
	}
}

PRINTF(3, 0)
static void fill(struct error *err, enum error_code code, const char *format, va_list arguments)
{
	/* Built aside, since an argument may point into err. */
	struct error filled = {.code = code};
	vsnprintf(filled.message, sizeof filled.message, format, arguments);
	*err = filled;
}

/* A long first part, such as one that quotes a path, gives way so that the cause shows. */
static void append_cause(struct error *err, const char *cause)
{
	size_t size = sizeof err->message;
	size_t cause_room = strnlen(cause, size * 3 / 4) + sizeof ": ";
	size_t used = strnlen(err->message, size - cause_room);
	text_copy(err->message + used, size - used, ": ");
	text_copy(err->message + used + 2, size - used - 2, cause);
}

int fail(struct error *err, enum error_code code, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	fill(err, code, format, arguments);
	va_end(arguments);
	return -1;
}

int fail_errno(struct error *err, const char *format, ...)
{
	int number = errno;
	va_list arguments;
	va_start(arguments, format);
	fill(err, code_for_errno(number), format, arguments);
	va_end(arguments);
	append_cause(err, strerror(number));
	errno = number;
	return -1;
}

int fail_at(struct error *err, enum error_code code, uint64_t offset, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	fill(err, code, format, arguments);
	va_end(arguments);
	err->has_offset = true;
	err->offset = offset;
	return -1;
}

int error_wrap(struct error *err, const char *format, ...)
{
	struct error cause = *err;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(err->message, sizeof err->message, format, arguments);
	va_end(arguments);
	append_cause(err, cause.message);
	return -1;
}

const char *error_name(enum error_code code)
{
	return names[code];
}

enum error_code error_from_name(const char *name)
{
	for (size_t code = E_NONE + 1; code < COUNT(names); code++)
		if (strcmp(names[code], name) == 0)
			return (enum error_code)code;
	return E_INTERNAL;
}
