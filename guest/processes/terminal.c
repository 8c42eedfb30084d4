#include "guest/processes/terminal.h"

#include "base/fd.h"
#include "guest/processes/signaller.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

static int open_ends(struct terminal *terminal)
{
	char name[64];
	terminal->master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
	if (terminal->master < 0 || unlockpt(terminal->master) < 0 ||
	    ptsname_r(terminal->master, name, sizeof name) != 0)
		return -1;
	terminal->slave = open(name, O_RDWR | O_NOCTTY | O_CLOEXEC);
	return terminal->slave < 0 ? -1 : 0;
}

int terminal_open(struct terminal *terminal, const json_t *size, struct error *err)
{
	struct termios modes;
	if (open_ends(terminal) < 0 || tcgetattr(terminal->slave, &modes) < 0)
		return fail_errno(err, "cannot open a terminal");
	modes.c_iflag |= IUTF8;
	if (tcsetattr(terminal->slave, TCSANOW, &modes) < 0)
		return fail_errno(err, "cannot set up the terminal");
	return terminal_resize(terminal, size, err) < 0 ? -1 : 0;
}

int terminal_open_signaller(struct terminal *terminal, int *far_end, struct error *err)
{
	if (signaller_is_needed() && (fd_pipe(far_end, &terminal->signaller) < 0 ||
				      fd_set_nonblocking(terminal->signaller) < 0))
		return fail_errno(err, "cannot make a pipe");
	return 0;
}

static int signal_of(const struct termios *modes, uint8_t key)
{
	if (key == _POSIX_VDISABLE)
		return 0;
	if (key == modes->c_cc[VINTR])
		return SIGINT;
	if (key == modes->c_cc[VQUIT])
		return SIGQUIT;
	return key == modes->c_cc[VSUSP] ? SIGTSTP : 0;
}

ssize_t terminal_type(const struct terminal *terminal, const uint8_t *keys, size_t length)
{
	struct termios modes;
	if (terminal->signaller < 0 || tcgetattr(terminal->master, &modes) < 0 ||
	    !(modes.c_lflag & ISIG))
		return write(terminal->master, keys, length);
	size_t plain = 0;
	while (plain < length && signal_of(&modes, keys[plain]) == 0)
		plain++;
	if (plain > 0 || length == 0)
		return write(terminal->master, keys, plain);
	signaller_ask(terminal->signaller, signal_of(&modes, keys[0]),
		      (char)(modes.c_lflag & ECHO ? keys[0] : 0));
	return 1;
}

int terminal_resize(struct terminal *terminal, const json_t *size, struct error *err)
{
	int64_t rows = json_get_int(size, "rows", 0);
	int64_t cols = json_get_int(size, "cols", 0);
	if (rows < 1 || rows > USHRT_MAX || cols < 1 || cols > USHRT_MAX)
		return fail(err, E_INVALID, "rows and cols must be from 1 to %d", USHRT_MAX);
	struct winsize window = {.ws_row = (unsigned short)rows, .ws_col = (unsigned short)cols};
	if (ioctl(terminal->master, TIOCSWINSZ, &window) < 0)
		return fail_errno(err, "cannot resize the terminal");
	bool changed = rows != terminal->rows || cols != terminal->cols;
	if (changed && terminal->signaller >= 0)
		signaller_ask(terminal->signaller, SIGWINCH, 0);
	terminal->rows = window.ws_row;
	terminal->cols = window.ws_col;
	return changed;
}

json_t *terminal_size(const struct terminal *terminal)
{
	return json_pack("{s:i, s:i}", "rows", terminal->rows, "cols", terminal->cols);
}

void terminal_close(struct terminal *terminal)
{
	fd_close(&terminal->signaller);
	fd_close(&terminal->slave);
	fd_close(&terminal->master);
}

/* A control key may have erased the line, and one Ctrl-D too many would end the next reader. */
bool terminal_leaves_line_open(const struct terminal *terminal, uint8_t key)
{
	struct termios modes;
	return (!iscntrl(key) || key == '\t') && tcgetattr(terminal->master, &modes) == 0 &&
	       (modes.c_lflag & ICANON);
}

void terminal_append_eof(const struct terminal *terminal, bool is_line_open, struct buf *keys)
{
	struct termios modes = {0};
	bool is_set =
		tcgetattr(terminal->master, &modes) == 0 && modes.c_cc[VEOF] != _POSIX_VDISABLE;
	uint8_t key = is_set ? modes.c_cc[VEOF] : CEOF;
	if (is_line_open && (modes.c_lflag & ICANON))
		buf_append_u8(keys, key);
	buf_append_u8(keys, key);
}
