#include "backends/kubernetes/yaml.h"

#include <string.h>
#include <yaml.h>

/* Aliases can make a small document endless. */
#define VALUES_MAX 1000000

struct conversion {
	yaml_document_t document;
	size_t values;
	bool overflowed;
};

static json_t *convert_scalar(const yaml_node_t *node)
{
	const char *text = (const char *)node->data.scalar.value;
	if (node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE) {
		if (text[0] == '\0' || strcmp(text, "~") == 0 || strcmp(text, "null") == 0)
			return json_null();
		if (strcmp(text, "true") == 0 || strcmp(text, "false") == 0)
			return json_boolean(text[0] == 't');
	}
	return json_from_text(text);
}

static json_t *convert(struct conversion *conversion, int index, int depth)
{
	const yaml_node_t *node = yaml_document_get_node(&conversion->document, index);
	conversion->overflowed |= depth > JSON_DEPTH_DEFAULT || ++conversion->values > VALUES_MAX;
	if (node == NULL || conversion->overflowed)
		return json_null();
	if (node->type == YAML_SCALAR_NODE)
		return convert_scalar(node);
	if (node->type == YAML_SEQUENCE_NODE) {
		json_t *array = json_array();
		for (const yaml_node_item_t *item = node->data.sequence.items.start;
		     item < node->data.sequence.items.top; item++)
			json_array_append_new(array, convert(conversion, *item, depth + 1));
		return array;
	}
	json_t *object = json_object();
	for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
	     pair < node->data.mapping.pairs.top; pair++) {
		auto_json json_t *key = convert(conversion, pair->key, depth + 1);
		json_object_set_new(object, json_string_value(key),
				    convert(conversion, pair->value, depth + 1));
	}
	return object;
}

json_t *yaml_to_json(const struct buf *text, struct error *err)
{
	yaml_parser_t parser;
	if (!yaml_parser_initialize(&parser))
		abort(); /* out of memory */
	yaml_parser_set_input_string(&parser, text->length > 0 ? text->data : (const uint8_t *)"",
				     text->length);
	struct conversion conversion = {0};
	if (!yaml_parser_load(&parser, &conversion.document)) {
		fail(err, E_INVALID, "line %zu: %s", parser.problem_mark.line + 1, parser.problem);
		yaml_parser_delete(&parser);
		return NULL;
	}
	yaml_parser_delete(&parser);
	auto_json json_t *root = convert(&conversion, 1, 0);
	yaml_document_delete(&conversion.document);
	if (!conversion.overflowed)
		return json_incref(root);
	fail(err, E_INVALID, "it is too deep or too large");
	return NULL;
}
