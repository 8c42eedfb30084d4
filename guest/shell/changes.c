#include "guest/shell/changes.h"

#include "base/link.h"
#include "guest/processes/program.h"
#include "guest/shell/dump.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define WARNING_BYTES_ENOUGH KIB

void warning_add(struct buf *warning, const char *format, ...)
{
	if (warning->length >= WARNING_BYTES_ENOUGH)
		return;
	char sentence[512];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(sentence, sizeof sentence, format, arguments);
	va_end(arguments);
	buf_printf(warning, "%s%s", warning->length > 0 ? " " : "", sentence);
}

/* A fresh shell may have these by itself, so their absence is state too. */
static json_t *absence_of(const char *key)
{
	if (state_name(key, STATE_OPTION) != NULL || state_name(key, STATE_SHOPT) != NULL)
		return json_string("off");
	return state_name(key, STATE_VARIABLE) != NULL ? json_string("") : json_null();
}

static const char *objection_to(const char *key, const json_t *value, size_t room)
{
	if (json_string_length(value) >= PROGRAM_ARGUMENT_MAX &&
	    state_is_exported(key, json_string_value(value)))
		return "no program can start with an export of 128 KiB or more";
	if (strcmp(key, STATE_FUNCTION "builtin") == 0 ||
	    strcmp(key, STATE_FUNCTION "command") == 0)
		return "sessions need that builtin";
	if (strlen(key) + json_string_length(value) > room)
		return "a session holds at most 1 MiB";
	return NULL;
}

void changes_find(json_t *before, json_t *after, json_t *changes, struct buf *warning)
{
	size_t room = LINK_SESSION_STATE_MAX;
	const char *key;
	json_t *value;
	json_object_foreach (after, key, value) {
		if (json_equal(value, json_object_get(before, key)))
			continue;
		const char *objection = objection_to(key, value, room);
		if (objection != NULL) {
			int kind = (int)strcspn(key, ":");
			warning_add(warning, "The %.*s %.100s was not saved: %s.", kind, key,
				    key + kind + (key[kind] == ':'), objection);
			continue;
		}
		room -= strlen(key) + json_string_length(value);
		json_object_set_nocheck(changes, key, value);
	}
	json_object_foreach (before, key, value)
		if (json_object_get(after, key) == NULL)
			json_object_set_new_nocheck(changes, key, absence_of(key));
}
