#include "tests/fuzz/client/terminal.h"

#include "base/utf8.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>

static FILE *real_output;
static FILE *real_errors;
static struct buf *captured;

static ssize_t capture(void *context, const char *data, size_t length)
{
	buf_append(captured, data, length);
	return (ssize_t)length;
}

void terminal_capture(struct buf *shown)
{
	captured = shown;
	real_output = stdout;
	real_errors = stderr;
	stdout = stderr = fopencookie(NULL, "w", (cookie_io_functions_t){.write = capture});
}

void terminal_release(void)
{
	fclose(stdout);
	stdout = real_output;
	stderr = real_errors;
	const uint8_t *text = (const uint8_t *)buf_text(captured);
	CHECK(utf8_is_valid(text, captured->length));
	for (const uint8_t *at = text; at < text + captured->length; at++) {
		CHECK(*at >= ' ' || *at == '\t' || *at == '\n' || (*at == '\r' && at[1] == '\n'));
		CHECK(*at != 0x7f && (*at != 0xc2 || at[1] >= 0xa0));
	}
}
