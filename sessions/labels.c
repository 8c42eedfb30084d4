#include "sessions/labels.h"

#include <string.h>

/* NULL after the last. */
static const char *next_term(const char *term)
{
	const char *comma = strchr(term, ',');
	return comma != NULL ? comma + 1 : NULL;
}

int labels_check_selector(const char *selector, struct error *err)
{
	for (const char *term = selector; term != NULL; term = next_term(term))
		if (strcspn(term, "=,") == 0)
			return fail(
				err, E_INVALID,
				"label has a term without a name; write name=value or name, with "
				"commas between several");
	return 0;
}

static bool matches_term(const json_t *labels, const char *term)
{
	size_t name_length = strcspn(term, "=,");
	const json_t *value = json_object_getn(labels, term, name_length);
	if (value == NULL || term[name_length] != '=')
		return value != NULL;
	const char *wanted = term + name_length + 1;
	size_t length = strcspn(wanted, ",");
	return json_string_length(value) == length &&
	       memcmp(json_string_value(value), wanted, length) == 0;
}

bool labels_match(const json_t *labels, const char *selector)
{
	for (const char *term = selector; term != NULL; term = next_term(term))
		if (!matches_term(labels, term))
			return false;
	return true;
}
