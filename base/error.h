/* The one error type. A function that takes a `struct error *` returns -1 or NULL after filling it.
 */
#pragma once

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

enum error_code {
	E_NONE,
	E_INVALID,
	E_UNAUTHORIZED,
	E_FORBIDDEN,
	E_NOT_FOUND,
	E_METHOD_NOT_ALLOWED,
	E_TIMEOUT,
	E_CONFLICT,
	E_GONE,
	E_PRECONDITION_FAILED,
	E_TOO_LARGE,
	E_OUT_OF_RANGE,
	E_HEADERS_TOO_LARGE,
	E_LIMIT_REACHED,
	E_INTERNAL,
	E_UNSUPPORTED,
	E_UNAVAILABLE,
	E_NO_SPACE,
};

struct error {
	enum error_code code;
	char message[512]; /* the cause, and the way out */
	bool has_offset;
	uint64_t offset;        /* where the caller should continue */
	unsigned retry_after_s; /* when to try again, or 0 */
};

/* Each of these returns -1. */
int fail(struct error *err, enum error_code code, const char *format, ...) PRINTF(3, 4);
/* Takes the code from errno and appends errno's text. Leaves errno as it was. */
int fail_errno(struct error *err, const char *format, ...) PRINTF(2, 3);
int fail_at(struct error *err, enum error_code code, uint64_t offset, const char *format, ...)
	PRINTF(4, 5);
/* Puts context in front of the message. */
int error_wrap(struct error *err, const char *format, ...) PRINTF(2, 3);

/* The name used in the API and on the link, such as "not_found". */
const char *error_name(enum error_code code);
/* An unknown name gives E_INTERNAL. */
enum error_code error_from_name(const char *name);
