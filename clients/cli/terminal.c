#include "clients/cli/terminal.h"

#include "clients/cli/terminal_modes.h"
#include "clients/cli/wait.h"

#include <errno.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <termios.h>
#include <unistd.h>
#include <uv.h>

/* The API's limit on rows and on columns. */
#define SIDE_MAX 1000

static struct termios original, raw_settings;
static volatile sig_atomic_t raw;
static bool resized;

bool terminal_get_size(struct terminal_size *size)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		struct winsize window;
		if (ioctl(fd, TIOCGWINSZ, &window) == 0 && window.ws_row > 0 && window.ws_col > 0) {
			size->rows = MIN(window.ws_row, SIDE_MAX);
			size->cols = MIN(window.ws_col, SIDE_MAX);
			return true;
		}
	}
	return false;
}

static void on_resize(uv_signal_t *handle, int number)
{
	resized = true;
	wait_wake();
}

void terminal_watch_size(void)
{
	static uv_signal_t handle;
	uv_signal_init(uv_default_loop(), &handle);
	uv_signal_start(&handle, on_resize, SIGWINCH);
}

bool terminal_was_resized(void)
{
	bool was = resized;
	resized = false;
	return was;
}

void terminal_restore(void)
{
	if (raw)
		tcsetattr(STDIN_FILENO, TCSANOW, &original);
	raw = false;
	terminal_modes_reset();
}

static void restore_and_die(int number)
{
	terminal_restore();
	raise(number);
}

void terminal_restore_at_death(void)
{
	static const int numbers[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGILL,  SIGABRT,
				      SIGBUS,  SIGFPE,  SIGSEGV, SIGPIPE, SIGALRM,
				      SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};
	struct sigaction restoring = {.sa_handler = restore_and_die, .sa_flags = SA_RESETHAND};
	for (size_t i = 0; i < COUNT(numbers); i++) {
		struct sigaction current;
		if (sigaction(numbers[i], NULL, &current) == 0 && current.sa_handler == SIG_DFL)
			sigaction(numbers[i], &restoring, NULL);
	}
	atexit(terminal_restore);
}

/* Whoever had the terminal while we were stopped has put their own settings on it. */
static void on_continue(int number)
{
	int saved = errno;
	if (raw)
		tcsetattr(STDIN_FILENO, TCSANOW, &raw_settings);
	errno = saved;
}

int terminal_make_raw(struct error *err)
{
	if (tcgetattr(STDIN_FILENO, &original) < 0)
		return fail_errno(err, "cannot read the terminal's settings");
	raw_settings = original;
	cfmakeraw(&raw_settings);
	terminal_restore_at_death();
	sigaction(SIGCONT, &(struct sigaction){.sa_handler = on_continue, .sa_flags = SA_RESTART},
		  NULL);
	raw = true;
	if (tcsetattr(STDIN_FILENO, TCSADRAIN, &raw_settings) < 0)
		return fail_errno(err, "cannot put the terminal in raw mode");
	return 0;
}

bool terminal_is_raw(void)
{
	return raw;
}
