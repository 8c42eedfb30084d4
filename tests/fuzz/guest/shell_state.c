/* What a shell prints of its state, which a command can forge. The input is two dumps, with a byte
 * 1 between them. */
#include "guest/shell/changes.h"
#include "guest/shell/dump.h"
#include "tests/fuzz/fuzz.h"

static json_t *parse(struct input input)
{
	auto_buf struct buf dump = {0};
	buf_append(&dump, input.data, input.length);
	return dump_parse(&dump);
}

static bool says_absent(const json_t *value)
{
	const char *text = json_string_value(value);
	return json_is_null(value) || (text != NULL && (*text == '\0' || strcmp(text, "off") == 0));
}

static void run(struct input input)
{
	auto_json json_t *before = parse(take_until(&input, 1));
	auto_json json_t *after = parse(input);
	if (before == NULL || after == NULL)
		return;
	auto_json json_t *changes = json_object();
	auto_buf struct buf warning = {0};
	changes_find(before, after, changes, &warning);

	/* The server can read the report, and it leads from the one state to the other. */
	auto_buf struct buf report = {0};
	struct error err;
	json_append(&report, changes);
	auto_json json_t *received = json_parse(report.data, report.length, 1, &err);
	CHECK(json_equal(received, changes));
	json_object_update(before, received);
	const char *key;
	json_t *value;
	json_object_foreach (before, key, value) {
		const json_t *wanted = json_object_get(after, key);
		CHECK(wanted == NULL ? says_absent(value)
				     : json_equal(value, wanted) || warning.length > 0);
		state_is_exported(key, json_get_text(before, key, ""));
	}
	json_object_foreach (after, key, value)
		CHECK(json_object_get(before, key) != NULL || warning.length > 0);
}

#define BASH_DUMP                                                                                  \
	"/w\n\0"                                                                                   \
	"0022\n\0errexit:pipefail\0extglob\0'/a' '/b'\n\0"                                         \
	"declare -rx A=\"b\\\"\nc\"\ndeclare -a B=([0]=$'\\'\xff')\ndeclare -- C\ndeclare -t "     \
	"D=\"\"\n"                                                                                 \
	"declare -- LINES=\"1\"\ndeclare -i UID=\"0\"\n\0alias -- l='ls '\\''a'\n\0"               \
	"declare -fx f\ndeclare -f command\n\0"                                                    \
	"f () \n{ \n    :\n}\ndeclare -fx f\nfunction command () \n{ \n    :\n}\n\0end"
#define SH_DUMP "/\n\0\0\0\0\0export A='b'\nexport E\n\0\0\0\0end"

static const struct input seeds[] = {
	SEED(SH_DUMP "\1" BASH_DUMP),
	SEED(BASH_DUMP "\1" SH_DUMP),
	SEED("\0\0\0\0\0export =a\nexport  _=b\nword\n\0\0\0\0end"),
	{0},
};

FUZZ_TARGET(shell_state, .run = run, .short_run = 2500, .seeds = seeds,
	    .words = "declare -f __sandbar_ $'")
