#include "clients/cli/setup/setting.h"

#include <string.h>

static bool has_rule(const json_t *setting, const char *rule)
{
	return strcmp(json_get_text(setting, "rule", ""), rule) == 0;
}

static char *dotted(const json_t *path, size_t depth)
{
	auto_buf struct buf text = {0};
	for (size_t i = 0; i < depth; i++)
		buf_printf(&text, "%s%s", i > 0 ? "." : "",
			   json_string_value(json_array_get(path, i)));
	return mem_strdup(buf_text(&text));
}

static void tell(json_t *report, char sign, const json_t *path, const char *detail)
{
	auto_free char *name = dotted(path, json_array_size(path));
	json_array_append_new(report, json_sprintf("%c %s: %s", sign, name, detail));
}

static void tell_value(json_t *report, char sign, const json_t *path, const json_t *value)
{
	auto_free char *text = json_dumps(value, JSON_ENCODE_ANY);
	tell(report, sign, path, text);
}

/* Where the list has the value, or its size. */
static size_t index_in(const json_t *list, const json_t *value)
{
	size_t index = 0;
	while (index < json_array_size(list) && !json_equal(json_array_get(list, index), value))
		index++;
	return index;
}

/* The path of the setting's value itself, which in a list ends with an index. */
static json_t *place_of(const struct document *document, const json_t *setting)
{
	json_t *place = json_copy(json_object_get(setting, "path"));
	if (has_rule(setting, "list")) {
		const json_t *list = value_at(document->content, place, json_array_size(place));
		size_t index = index_in(list, json_object_get(setting, "value"));
		json_array_append_new(place, json_integer((json_int_t)index));
	}
	return place;
}

static json_t *current_value(const struct document *document, const json_t *place)
{
	return value_at(document->content, place, json_array_size(place));
}

/* Returns how much of the path exists, or -1 if it runs into a value of another kind. */
static int existing_depth(const struct document *document, const json_t *place, struct error *err)
{
	for (size_t depth = 0; depth < json_array_size(place); depth++) {
		const json_t *parent = value_at(document->content, place, depth);
		bool wants_table = json_is_string(json_array_get(place, depth));
		if (wants_table ? !json_is_object(parent) : !json_is_array(parent)) {
			auto_free char *name = dotted(place, depth);
			return fail(err, E_INVALID, "write %s in %s as %s first", name,
				    document->name, wants_table ? "an object or table" : "a list");
		}
		if (value_at(document->content, place, depth + 1) == NULL)
			return (int)depth;
	}
	return (int)json_array_size(place);
}

static int refuse_form(const struct document *document, const json_t *path, struct error *err)
{
	auto_free char *name = dotted(path, 1);
	return fail(err, E_UNSUPPORTED,
		    "cannot edit %s as it is written in %s; give it a section or lines of its own",
		    name, document->name);
}

/* Checks that an edit has left valid text, with `expected` at the place. */
static int confirm(struct document *document, const json_t *place, const json_t *expected,
		   struct error *err)
{
	if (document_reread(document, err) < 0 ||
	    (expected != NULL && !json_equal(current_value(document, place), expected)))
		return refuse_form(document, place, err);
	return 0;
}

static size_t find_record(const json_t *records, const json_t *setting)
{
	size_t index;
	json_t *record;
	json_array_foreach (records, index, record)
		if (json_equal(json_object_get(record, "path"), json_object_get(setting, "path")) &&
		    (!has_rule(setting, "list") || json_equal(json_object_get(record, "value"),
							      json_object_get(setting, "value"))))
			break;
	return index;
}

static void keep_record(json_t *records, size_t index, json_t *record)
{
	if (index < json_array_size(records))
		json_array_set(records, index, record);
	else
		json_array_append(records, record);
}

/* What is forced is a string or a boolean, which every format writes as JSON does. */
static int force(struct document *document, const json_t *place, json_t *record, struct error *err)
{
	auto_free char *previous = document->format->source(&document->text, place);
	/* What is not UTF-8 cannot be recorded, and so could not be put back. */
	if (json_object_set_new(record, "previous", json_string(previous)) < 0)
		return refuse_form(document, place, err);
	auto_free char *written = json_dumps(json_object_get(record, "value"), JSON_ENCODE_ANY);
	document->format->replace(&document->text, place, written);
	return 0;
}

int setting_apply(struct document *document, const json_t *setting, json_t *records, json_t *report,
		  struct error *err)
{
	const json_t *path = json_object_get(setting, "path");
	const json_t *value = json_object_get(setting, "value");
	auto_json json_t *place = place_of(document, setting);
	int existed = existing_depth(document, place, err);
	const json_t *current = current_value(document, place);
	if (existed < 0)
		return -1;
	if (json_equal(current, value) || (current != NULL && has_rule(setting, "fill")))
		return 0;

	size_t index = find_record(records, setting);
	const json_t *earlier = json_array_get(records, index);
	bool is_ours = json_equal(current, json_object_get(earlier, "value"));
	if (current != NULL && !is_ours && has_rule(setting, "offer")) {
		tell(report, '!', path,
		     "yours is kept; to get Sandbar's, remove it and run this again");
		return 0;
	}
	auto_json json_t *record = json_copy((json_t *)setting);
	if (current != NULL)
		tell_value(report, '-', path, current);
	tell_value(report, '+', path, value);
	if (current != NULL && has_rule(setting, "force")) {
		if (force(document, place, record, err) < 0)
			return -1;
	} else {
		int64_t before = json_get_int(earlier, "existed", existed);
		json_object_set_new(record, "existed",
				    json_integer(before < existed ? before : existed));
		if (current != NULL)
			document->format->remove(&document->text, place);
		document->format->insert(&document->text, place, value);
	}
	keep_record(records, index, record);
	return confirm(document, place, value, err);
}

/* Removes the parents that the change created, as far as nothing else has come into them. */
static int prune(struct document *document, const json_t *place, int64_t existed, struct error *err)
{
	for (size_t depth = json_array_size(place) - 1; (int64_t)depth > existed; depth--) {
		auto_json json_t *path = path_prefix(place, depth);
		const json_t *parent = current_value(document, path);
		if (parent == NULL)
			continue;
		auto_free char *written = document->format->source(&document->text, path);
		if (json_object_size(parent) + json_array_size(parent) > 0 ||
		    (written != NULL && written[strspn(written, "{}[] \t\r\n")] != '\0'))
			return 0;
		document->format->remove(&document->text, path);
		if (confirm(document, path, NULL, err) < 0)
			return -1;
	}
	return 0;
}

int setting_undo(struct document *document, const json_t *record, json_t *report, struct error *err)
{
	const json_t *path = json_object_get(record, "path");
	const char *previous = json_get_text(record, "previous", NULL);
	auto_json json_t *place = place_of(document, record);
	const json_t *current = current_value(document, place);
	if (current != NULL && !json_equal(current, json_object_get(record, "value"))) {
		tell(report, '!', path, "kept, since you have changed it");
		return 0;
	}
	if (current != NULL) {
		tell_value(report, '-', path, current);
		if (previous != NULL)
			document->format->replace(&document->text, place, previous);
		else
			document->format->remove(&document->text, place);
		if (confirm(document, place, NULL, err) < 0)
			return -1;
		if (previous != NULL)
			tell_value(report, '+', path, current_value(document, place));
	}
	return prune(document, place, json_get_int(record, "existed", INT64_MAX), err);
}

bool setting_record_is_valid(const json_t *record)
{
	const json_t *path = json_object_get(record, "path");
	size_t index;
	json_t *key;
	json_array_foreach (path, index, key)
		if (!json_is_string(key))
			return false;
	return index > 0 && json_get_int(record, "existed", 0) >= 0;
}
