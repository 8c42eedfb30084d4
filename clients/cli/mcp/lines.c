#include "clients/cli/mcp/lines.h"

#include "base/utf8.h"

#include <string.h>

#define MEMBER_BYTES_MAX 512

static void end_member(struct id_finder *finder)
{
	auto_free char *object = mem_printf("{%s}", buf_text(&finder->member));
	auto_json json_t *parsed = json_loads(object, 0, NULL);
	if (finder->id == NULL)
		finder->id = json_incref(json_object_get(parsed, "id"));
	finder->member.length = 0;
}

static void find_id(struct id_finder *finder, const uint8_t *bytes, size_t length)
{
	for (size_t i = 0; i < length && finder->id == NULL; i++) {
		uint8_t byte = bytes[i];
		bool is_syntax = !finder->in_string;
		if (is_syntax && finder->depth == 1 && (byte == ',' || byte == '}'))
			end_member(finder);
		else if (finder->depth > 0 && finder->member.length < MEMBER_BYTES_MAX)
			buf_append_u8(&finder->member, byte);

		if (is_syntax && (byte == '{' || byte == '['))
			finder->depth++;
		else if (is_syntax && (byte == '}' || byte == ']') && finder->depth > 0)
			finder->depth--;
		else if (byte == '"' && !finder->after_backslash)
			finder->in_string = is_syntax;
		finder->after_backslash = byte == '\\' && !finder->after_backslash;
	}
}

static void extend_line(struct lines *lines, size_t length)
{
	buf_append(&lines->text, lines->input.data, length);
	buf_consume(&lines->input, length);
	lines->is_too_long |= lines->text.length > LINE_BYTES_MAX;
	if (lines->is_too_long) {
		find_id(&lines->finder, lines->text.data, lines->text.length);
		buf_free(&lines->text);
	}
}

static void end_line(struct lines *lines, struct line *line)
{
	*line = (struct line){.text = buf_take(&lines->text)};
	struct buf *text = &line->text;
	buf_consume(text, utf8_bom_length(buf_text(text)));
	if (lines->is_too_long)
		fail(&line->err, E_TOO_LARGE,
		     "the message is over %zu MiB; copy large files with `sandbar cp`",
		     LINE_BYTES_MAX / MIB);
	else
		line->message =
			json_parse(text->data, text->length, JSON_DEPTH_DEFAULT, &line->err);
	if (line->message == NULL)
		find_id(&lines->finder, text->data, text->length);
	line->id = lines->finder.id;
	buf_free(&lines->finder.member);
	lines->finder = (struct id_finder){0};
	lines->is_too_long = false;
}

static bool is_blank(struct lines *lines)
{
	return !lines->is_too_long &&
	       strspn(buf_text(&lines->text), " \t\r\n") == lines->text.length;
}

bool lines_next(struct lines *lines, struct line *line)
{
	struct buf *input = &lines->input;
	do {
		const uint8_t *newline = NULL;
		if (input->length > 0) {
			newline = memchr(input->data, '\n', input->length);
			extend_line(lines, newline == NULL ? input->length
							   : (size_t)(newline - input->data) + 1);
		}
		if (newline == NULL && !lines->ended)
			return false;
		if (!is_blank(lines)) {
			end_line(lines, line);
			return true;
		}
		lines->text.length = 0;
	} while (input->length > 0);
	return false;
}

void lines_free(struct lines *lines)
{
	buf_free(&lines->input);
	buf_free(&lines->text);
	buf_free(&lines->finder.member);
	json_decref(lines->finder.id);
}
