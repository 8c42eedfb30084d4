#include "clients/cli/ssh/greeting.h"

#include "base/fd.h"

#include <string.h>
#include <unistd.h>

#define MARK "sandbar-relay "
#define PROTOCOL 1

int greeting_send(const json_t *content, struct error *err)
{
	auto_json json_t *greeting = json_pack("{s:i}", "protocol", PROTOCOL);
	json_object_update(greeting, (json_t *)content);
	auto_buf struct buf line = {0};
	buf_append_text(&line, "\n" MARK);
	json_append(&line, greeting);
	buf_append_u8(&line, '\n');
	if (fd_write_all(STDOUT_FILENO, line.data, line.length) < 0)
		return fail_errno(err, "cannot greet the client");
	return 0;
}

int greeting_parse(const struct buf *line, json_t **content, struct error *err)
{
	size_t skip = strlen(MARK);
	if (line->length <= skip || memcmp(line->data, MARK "{", skip + 1) != 0)
		return 0;
	auto_json json_t *greeting =
		json_parse(line->data + skip, line->length - skip, JSON_DEPTH_DEFAULT, err);
	if (json_get_int(greeting, "protocol", 0) != PROTOCOL)
		return fail(err, E_UNSUPPORTED,
			    "its sandbar is of another release; install the same one at both ends");
	const json_t *error = json_object_get(greeting, "error");
	if (error != NULL)
		return json_to_error(error, err);
	*content = json_incref(greeting);
	return 1;
}
