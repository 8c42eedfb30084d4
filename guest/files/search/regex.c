#include "guest/files/search/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define STACK_BYTES_MAX (32 * MIB)

static pcre2_code *code;
static pcre2_match_data *match;
static pcre2_match_context *limits;

/* PCRE2's own limit starts anew at each place in a line, so only a signal bounds one long line. */
static volatile sig_atomic_t time_is_up;
static volatile sig_atomic_t matching;
static sigjmp_buf before_match;

static void on_alarm(int number)
{
	time_is_up = true;
	if (matching)
		siglongjmp(before_match, 1);
}

int regex_compile(const char *pattern, struct regex_options options, struct error *err)
{
	if (strchr(pattern, '\n') != NULL)
		return fail(err, E_INVALID,
			    "the pattern has a line break, but lines are searched one at a time");
	uint32_t flags = PCRE2_UTF | (options.ignore_case ? PCRE2_CASELESS : 0) |
			 (options.literal ? PCRE2_LITERAL : PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C);
	int problem;
	size_t position;
	code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, flags, &problem, &position,
			     NULL);
	if (code == NULL) {
		PCRE2_UCHAR reason[256];
		pcre2_get_error_message(problem, reason, sizeof reason);
		return fail(err, E_INVALID,
			    "the pattern is invalid at position %zu: %s; put \\ before a special "
			    "character, or set literal",
			    position, (const char *)reason);
	}
	match = pcre2_match_data_create(1, NULL);
	limits = pcre2_match_context_create(NULL);
	if (match == NULL || limits == NULL)
		abort();
	pcre2_set_heap_limit(limits, STACK_BYTES_MAX / KIB);
	if (pcre2_jit_compile(code, PCRE2_JIT_COMPLETE) == 0)
		pcre2_jit_stack_assign(limits, NULL,
				       pcre2_jit_stack_create(32 * KIB, STACK_BYTES_MAX, NULL));
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART},
		  NULL);
	alarm(options.seconds);
	return 0;
}

int regex_match(const char *line, size_t length, size_t *start, struct error *err)
{
	if (sigsetjmp(before_match, 0) != 0)
		return 0;
	matching = true;
	int outcome = time_is_up ? PCRE2_ERROR_NOMATCH
				 : pcre2_match(code, (PCRE2_SPTR)line, length, 0,
					       PCRE2_NO_UTF_CHECK, match, limits);
	matching = false;
	if (outcome == PCRE2_ERROR_NOMATCH)
		return 0;
	if (outcome < 0)
		return fail(err, E_INVALID,
			    "the pattern costs too much there; use one without nested repetition");
	*start = pcre2_get_ovector_pointer(match)[0];
	return 1;
}

bool regex_time_is_up(void)
{
	return time_is_up;
}
