/* The server's sizes and durations. A value that is taken means what it says. */
#include "server/flags.h"
#include "tests/fuzz/fuzz.h"

#include <getopt.h>

static void check_amount(char *flag, const uint64_t *value, char *text, long double unit)
{
	struct error err;
	optind = 0;
	if (flags_parse(3, (char *[]){"sandbard", flag, text, NULL}, &err) == 0)
		CHECK(*value > 0 && *value <= INT64_MAX &&
		      *value == strtoull(text, NULL, 10) * unit);
}

/* The factor of a suffix, in a list of "SUFFIX=FACTOR". */
static long double unit_of(const char *text, const char *units)
{
	auto_free char *entry = mem_printf(" %s=", text + strspn(text, "0123456789"));
	const char *found = strcasestr(units, entry);
	return found != NULL ? strtold(found + strlen(entry), NULL) : 0;
}

static void run(struct input input)
{
	auto_free char *text = input_text(input);
	check_amount("--spool-bytes", &flags.sessions.backend.spool_bytes, text,
		     unit_of(text, " =1 K=1024 M=1048576 G=1073741824"));
	check_amount("--idle-timeout", &flags.idle_timeout_ms, text,
		     unit_of(text, " ms=1 s=1e3 m=6e4 h=36e5 d=864e5"));
}

static const struct input seeds[] = {
	SEED("64M"), SEED("1500ms"), SEED("18446744073709551617"), {0}};

FUZZ_TARGET(amounts, .run = run, .short_run = 1000, .seeds = seeds)
