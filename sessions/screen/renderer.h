/* The process that draws one screen: `sandbard --render-screen`. A log is hostile input and
 * libvterm is not built for that, so a crash, a hang or a takeover must end here.
 *
 * It reads records on standard input, and answers with a Screen as JSON. */
#pragma once

#include <stdint.h>

#define RENDERER_FLAG "--render-screen"

enum record_kind {
	RECORD_BEGIN,   /* `offset` is where the log will end */
	RECORD_SIZE,    /* of the terminal, from here on */
	RECORD_REPAINT, /* an earlier screen, as of `offset`, to go on from */
	RECORD_LOG,     /* bytes at `offset`; what lies between two of these is missing */
	RECORD_END,
};

/* Both ends are the same program. `length` bytes follow. */
struct record {
	uint64_t offset;
	uint64_t length;
	uint32_t kind;
	uint16_t rows, cols;
};

__attribute__((noreturn)) void renderer_main(void);
