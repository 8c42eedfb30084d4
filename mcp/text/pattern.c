#include "mcp/text/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <time.h>

#define ALLOWED_MS 1000
#define STEPS_BETWEEN_CLOCKS 1024
#define HEAP_KIB_MAX (8 * 1024)

struct pattern {
	pcre2_code *code;
	pcre2_match_data *match;
	pcre2_match_context *limits;
	unsigned steps;
	int64_t deadline_ms;
};

static int64_t thread_time_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* PCRE2's own match limit starts anew at each position of each line, so it bounds no total. */
static int check_time(pcre2_callout_block *block, void *context)
{
	struct pattern *pattern = context;
	bool spent = ++pattern->steps % STEPS_BETWEEN_CLOCKS == 0 &&
		     thread_time_ms() > pattern->deadline_ms;
	return spent ? PCRE2_ERROR_MATCHLIMIT : 0;
}

struct pattern *pattern_new(const char *source, struct error *err)
{
	int problem;
	size_t position;
	pcre2_code *code = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED,
					 PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C | PCRE2_AUTO_CALLOUT,
					 &problem, &position, NULL);
	if (code == NULL) {
		PCRE2_UCHAR reason[256];
		pcre2_get_error_message(problem, reason, sizeof reason);
		fail(err, E_INVALID, "the regular expression is invalid at position %zu: %s",
		     position, (const char *)reason);
		return NULL;
	}
	struct pattern *pattern = mem_alloc(sizeof *pattern);
	pattern->code = code;
	pattern->match = pcre2_match_data_create(1, NULL);
	pattern->limits = pcre2_match_context_create(NULL);
	if (pattern->match == NULL || pattern->limits == NULL)
		abort();
	pcre2_set_heap_limit(pattern->limits, HEAP_KIB_MAX);
	pcre2_set_callout(pattern->limits, check_time, pattern);
	return pattern;
}

void pattern_free(struct pattern *pattern)
{
	if (pattern == NULL)
		return;
	pcre2_match_context_free(pattern->limits);
	pcre2_match_data_free(pattern->match);
	pcre2_code_free(pattern->code);
	free(pattern);
}

void pattern_allow_time(struct pattern *pattern)
{
	pattern->deadline_ms = thread_time_ms() + ALLOWED_MS;
}

int pattern_match(struct pattern *pattern, const char *line, size_t length, size_t *start,
		  struct error *err)
{
	int outcome = pcre2_match(pattern->code, (PCRE2_SPTR)line, length, 0, PCRE2_NO_UTF_CHECK,
				  pattern->match, pattern->limits);
	if (outcome == PCRE2_ERROR_NOMATCH)
		return 0;
	if (outcome < 0)
		return fail(err, E_LIMIT_REACHED,
			    "the regular expression costs too much on this output; use a simpler "
			    "one, without nested repetition");
	*start = pcre2_get_ovector_pointer(pattern->match)[0];
	return 1;
}
