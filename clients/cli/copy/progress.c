#include "clients/cli/copy/progress.h"

#include "base/clock.h"
#include "base/utf8.h"
#include "clients/cli/display.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#define REDRAW_MS 100
#define COLUMNS_DEFAULT 80

static void append_size(struct buf *out, double bytes)
{
	static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
	size_t unit = 0;
	for (; bytes >= 1000 && unit + 1 < COUNT(units); unit++)
		bytes /= 1000;
	buf_printf(out, "%.*f %s", unit > 0, bytes, units[unit]);
}

/* A line that wrapped could not be drawn over. */
static size_t line_width(void)
{
	struct winsize size = {0};
	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	return (size.ws_col > 0 ? size.ws_col : COLUMNS_DEFAULT) - 1U;
}

static void draw(struct progress *progress)
{
	if (progress->label == NULL || !isatty(STDERR_FILENO))
		return;
	progress->drawn_ms = clock_steady_ms();
	double done = (double)progress->done;
	auto_buf struct buf line = {0};
	if (progress->total > 0)
		buf_printf(&line, "%3d%%  ", (int)MIN(100 * done / (double)progress->total, 100));
	append_size(&line, done);
	buf_append_text(&line, "  ");
	append_size(&line, 1000 * done / (double)MAX(progress->drawn_ms - progress->started_ms, 1));
	buf_append_text(&line, "/s  ");
	display_escape(&line, progress->label, strlen(progress->label));
	size_t length = MIN(line.length, line_width());
	fprintf(stderr, "\r%.*s\033[K", (int)(length - utf8_unfinished_tail(line.data, length)),
		buf_text(&line));
}

void progress_start(struct progress *progress, uint64_t total)
{
	progress->total = total;
	progress->done = 0;
	progress->started_ms = clock_steady_ms();
}

void progress_add(struct progress *progress, uint64_t bytes)
{
	progress->done += bytes;
	if (progress->label != NULL && clock_steady_ms() - progress->drawn_ms >= REDRAW_MS)
		draw(progress);
}

void progress_end(struct progress *progress)
{
	if (progress->drawn_ms == 0)
		return;
	draw(progress);
	fputc('\n', stderr);
	progress->drawn_ms = 0;
}
