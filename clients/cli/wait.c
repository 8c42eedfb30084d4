#include "clients/cli/wait.h"

#include "base/memory.h"

#include <signal.h>
#include <uv.h>

static int pending;
static bool had_sigint;
static bool insisting;

void wait_for_wake(void)
{
	uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}

void wait_wake(void)
{
	uv_stop(uv_default_loop());
}

static void on_signal(uv_signal_t *handle, int number)
{
	pending = number;
	insisting |= number == SIGHUP || (number == SIGINT && had_sigint);
	had_sigint |= number == SIGINT;
	wait_wake();
}

void interrupts_catch(void)
{
	static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
	static uv_signal_t handles[COUNT(numbers)];
	for (size_t i = 0; i < COUNT(numbers); i++) {
		struct sigaction current;
		if (sigaction(numbers[i], NULL, &current) < 0 || current.sa_handler != SIG_DFL)
			continue;
		uv_signal_init(uv_default_loop(), &handles[i]);
		uv_signal_start(&handles[i], on_signal, numbers[i]);
	}
}

int interrupt_pending(void)
{
	return pending;
}

void interrupt_clear(void)
{
	pending = 0;
}

bool interrupts_insist(void)
{
	return insisting;
}

void interrupts_relent(void)
{
	insisting = false;
}
