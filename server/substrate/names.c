/* In the default atespace, an environment is the sandbox of the same id. In another it is
 * ATESPACE..ID, or a digest of that if it is too long; labels then hold the name. */
#include "server/substrate/names.h"

#include "base/utf8.h"
#include "sessions/digest.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define SEPARATOR ".."
#define ATESPACE_LABEL "substrate.atespace"
#define ID_LABEL "substrate.id"
#define THEIR_TEMPLATE "default-template"
#define OUR_TEMPLATE "default"
#define WORKSPACE "/workspace"
#define MODE_DEFAULT 0644

const char *atespace_or_default(const char *atespace)
{
	return atespace == NULL || atespace[0] == '\0' ? ATESPACE_DEFAULT : atespace;
}

static bool is_default(const char *atespace)
{
	return strcmp(atespace_or_default(atespace), ATESPACE_DEFAULT) == 0;
}

bool is_dns_label(const char *text)
{
	size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-");
	return length > 0 && length < ID_SIZE && text[length] == '\0' && text[0] != '-' &&
	       text[length - 1] != '-';
}

int sandbox_id_for(const char *atespace, const char *id, char sandbox[ID_SIZE], struct error *err)
{
	if (is_default(atespace) ? !id_is_valid(id) : !is_dns_label(atespace) || !is_dns_label(id))
		return fail(err, E_NOT_FOUND,
			    "environment \"%.100s\" not found in atespace \"%.100s\"", id,
			    atespace_or_default(atespace));
	auto_free char *whole = is_default(atespace)
					? mem_strdup(id)
					: mem_printf("%s" SEPARATOR "%s", atespace, id);
	if (strlen(whole) < ID_SIZE)
		text_copy(sandbox, ID_SIZE, whole);
	else
		digest_text(sandbox, "env_", whole);
	return 0;
}

json_t *sandbox_definition(const char *atespace, const char *id, const char *template)
{
	char sandbox[ID_SIZE] = "";
	struct error err;
	sandbox_id_for(atespace, id, sandbox, &err);
	json_t *args = json_pack("{s:s}", "id", sandbox);
	if (template[0] != '\0' && strcmp(template, THEIR_TEMPLATE) != 0)
		json_object_set_new(args, "template", json_string(template));
	if (!is_default(atespace))
		json_object_set_new(
			args, "labels",
			json_pack("{s:s, s:s}", ATESPACE_LABEL, atespace, ID_LABEL, id));
	return args;
}

static bool is_name_of(const struct env_name *name, const char *sandbox)
{
	char expected[ID_SIZE];
	struct error err;
	return name->atespace[0] != '\0' &&
	       sandbox_id_for(name->atespace, name->id, expected, &err) == 0 &&
	       strcmp(expected, sandbox) == 0;
}

struct env_name env_name_of(const json_t *sandbox)
{
	const char *id = json_get_text(sandbox, "id", "");
	const json_t *labels = json_object_get(sandbox, "labels");
	const char *separator = strstr(id, SEPARATOR);
	struct env_name name;
	if (separator != NULL) {
		snprintf(name.atespace, ID_SIZE, "%.*s", (int)(separator - id), id);
		text_copy(name.id, ID_SIZE, separator + strlen(SEPARATOR));
	} else {
		text_copy(name.atespace, ID_SIZE, json_get_text(labels, ATESPACE_LABEL, ""));
		text_copy(name.id, ID_SIZE, json_get_text(labels, ID_LABEL, ""));
	}
	/* A fork has the labels too. */
	if (!is_name_of(&name, id)) {
		text_copy(name.atespace, ID_SIZE, ATESPACE_DEFAULT);
		text_copy(name.id, ID_SIZE, id);
	}
	return name;
}

const char *env_template_of(const json_t *sandbox)
{
	const char *template = json_get_text(sandbox, "template", OUR_TEMPLATE);
	return strcmp(template, OUR_TEMPLATE) == 0 ? THEIR_TEMPLATE : template;
}

json_t *path_argument(const char *path)
{
	auto_buf struct buf text = {0};
	utf8_escape_name(&text, path, strlen(path));
	return json_string(buf_text(&text));
}

/* By spelling alone. The result is absolute, and ends with a slash. */
static void resolve(struct buf *whole, const char *path)
{
	auto_free char *copy = mem_strdup(path);
	buf_append_text(whole, WORKSPACE "/");
	for (char *rest = copy, *part; (part = strsep(&rest, "/")) != NULL;) {
		if (strcmp(part, "..") == 0) {
			const uint8_t *slash = memrchr(whole->data, '/', whole->length - 1);
			whole->length = slash == NULL ? 1 : (size_t)(slash - whole->data) + 1;
		} else if (part[0] != '\0' && strcmp(part, ".") != 0) {
			buf_append_text(whole, part);
			buf_append_u8(whole, '/');
		}
	}
}

json_t *file_arguments(const char *path, struct error *err)
{
	if (path[0] == '\0') {
		fail(err, E_INVALID, "file path cannot be empty");
		return NULL;
	}
	if (path[0] == '/')
		return json_pack("{s:o}", "path", path_argument(path));
	auto_buf struct buf whole = {0};
	resolve(&whole, path);
	if (!text_starts_with(buf_text(&whole), WORKSPACE "/")) {
		fail(err, E_FORBIDDEN,
		     "access denied: path \"%.300s\" is outside sandbox root directory \"" WORKSPACE
		     "\"",
		     path);
		return NULL;
	}
	/* It stays relative, since a backend may have the workspace elsewhere. */
	whole.length--;
	auto_free char *relative = mem_printf(".%s", buf_text(&whole) + strlen(WORKSPACE));
	return json_pack("{s:o}", "path", path_argument(relative));
}

void add_creation_mode(json_t *args, uint32_t mode)
{
	json_object_set_new(args, "mode",
			    json_sprintf("%04o", mode == 0 ? MODE_DEFAULT : mode & ACCESSPERMS));
	json_object_set_new(args, "keep_mode", json_true());
}
