/* Other programs' settings files: those that `sandbar setup` edits, and a kubeconfig's YAML. */
#include "backends/kubernetes/yaml.h"
#include "clients/cli/setup/setting.h"
#include "tests/fuzz/fuzz.h"

static const char *const settings[] = {
	"{\"path\":[\"a\",\"b\"],\"rule\":\"offer\",\"value\":{\"c\":[\"d\"]}}",
	"{\"path\":[\"a\",\"b\"],\"rule\":\"force\",\"value\":false}",
	"{\"path\":[\"a\"],\"rule\":\"force\",\"value\":\"e\"}",
	/* Only for JSON. */
	"{\"path\":[\"a\",\"b\"],\"rule\":\"list\",\"value\":\"f\"}",
};

/* All but the member "a". */
static json_t *others_of(json_t *content)
{
	json_t *others = json_copy(content);
	json_object_del(others, "a");
	return others;
}

/* An edit may be refused. One that is made changes nothing else, and can be undone. */
static void check_edit(struct document *document, const json_t *setting)
{
	auto_json json_t *original = json_incref(document->content);
	auto_json json_t *records = json_array();
	auto_json json_t *report = json_array();
	struct error err;
	if (setting_apply(document, setting, records, report, &err) < 0 ||
	    json_array_size(records) == 0)
		return;
	auto_json json_t *others_before = others_of(original);
	auto_json json_t *others_after = others_of(document->content);
	CHECK(json_equal(others_before, others_after));
	if (setting_undo(document, json_array_get(records, 0), report, &err) == 0)
		CHECK(json_equal(original, document->content));
}

/* A digit each for the format and the setting, and the file. */
static void run_setup(struct input input)
{
	static const struct format *const formats[] = {&json_format, &jsonc_format, &toml_format};
	struct document document = {.name = "file", .format = formats[take_byte(&input) % 3]};
	size_t choice = take_byte(&input) % 4 % (document.format == &toml_format ? 3 : 4);
	auto_json json_t *setting = json_loads(settings[choice], 0, NULL);
	auto_free char *text = input_text(input);
	buf_append_text(&document.text, text);
	struct error err;
	if (document_reread(&document, &err) == 0)
		check_edit(&document, setting);
	document_free(&document);
}

static void run_yaml(struct input input)
{
	struct buf text = {.data = (uint8_t *)input.data, .length = input.length};
	struct error err;
	auto_json json_t *value = yaml_to_json(&text, &err);
	auto_buf struct buf json = {0};
	if (value != NULL)
		json_append(&json, value);
	CHECK(json_measure(json.data, json.length).depth <= JSON_DEPTH_DEFAULT + 1);
}

static const struct input setup_seeds[] = {
	SEED("00{\n\t\"x\": [1, \"]\"],\n\t\"a\": {\"y\": null}\n}\n"),
	SEED("03\xef\xbb\xbf{\"a\":{\"b\":[\"g\"]}}"),
	SEED("11{ // one\r\n  \"a\": {\"b\": /* two */ true,},\r\n  \"x\": 1,\r\n}"),
	SEED("10// nothing"),
	SEED("20#:schema s\nx = 'y' # z\n[a.'q']\nr = \"\"\"s\n\\t\"\"\"\n[[t]]\nu = [1, {v = "
	     "1.5}]\n"),
	SEED("21x.y = 1979-05-27T07:32:00Z\r\n[a]\r\nb = true\r\n"),
	SEED("21a.b = \"\xff\""),
	SEED("22[x]\ny = '''z'''"),
	{0},
};

static const struct input yaml_seeds[] = {
	SEED("users:\n- name: &n a\n  user: {token: \"t\", other: *n, on: true, off: ~}\n[k]: |\n  "
	     "text\n"),
	{0},
};

FUZZ_TARGET(setup_files, .run = run_setup, .short_run = 2000, .seeds = setup_seeds,
	    .words = "\"a\": \"b\": [a] [a.b] a.b= {} [] /**/ // \\u0061 \\u0000")
FUZZ_TARGET(yaml, .run = run_yaml, .short_run = 1000, .seeds = yaml_seeds)
