#include "sessions/screen/token.h"

#include "base/utf8.h"

#include <string.h>
#include <sys/param.h>

#define SEQUENCE_BYTES_MAX MIB

enum {
	BEL = 0x07,
	SO = 0x0e,
	SI = 0x0f,
	CAN = 0x18,
	SUB = 0x1a,
	ESC = 0x1b,
	DEL = 0x7f
};

static bool cancels(uint8_t byte)
{
	return byte == ESC || byte == CAN || byte == SUB;
}

static size_t read_text(const uint8_t *data, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (data[i] <= ESC && (data[i] == ESC || data[i] == SO || data[i] == SI))
			return i;
	return length - utf8_unfinished_tail(data, length);
}

/* The terminator ESC \ is left to be a token of its own. */
static size_t read_string(const uint8_t *data, size_t length)
{
	for (size_t i = 2; i < length; i++)
		if (cancels(data[i]) || (data[i] == BEL && data[1] == ']'))
			return i;
	return 0;
}

static bool add_parameter_byte(struct token *token, uint8_t byte, bool is_first)
{
	int *value = &token->values[token->count - 1];
	if (byte <= '9') {
		*value = MIN(*value * 10 + (byte - '0'), TOKEN_VALUE_MAX);
	} else if (byte <= ';' && token->count < TOKEN_VALUES_MAX) {
		token->values[token->count] = 0;
		token->follows_colon[token->count++] = byte == ':';
	} else if (is_first) {
		token->leader = (char)byte;
	} else {
		return false;
	}
	return token->intermediate == 0;
}

static size_t read_sequence(const uint8_t *data, size_t length, struct token *token)
{
	bool is_csi = data[1] == '[';
	bool valid = true;
	for (size_t i = is_csi ? 2 : 1; i < length; i++) {
		uint8_t byte = data[i];
		if (cancels(byte) || byte > DEL)
			return i;
		if (byte < ' ' || byte == DEL)
			continue;
		if (byte < '0') {
			valid &= token->intermediate == 0;
			token->intermediate = (char)byte;
		} else if (is_csi && byte < '@') {
			valid &= add_parameter_byte(token, byte, i == 2);
		} else {
			token->final = (char)byte;
			if (valid)
				token->kind = is_csi ? TOKEN_CSI : TOKEN_ESCAPE;
			return i + 1;
		}
	}
	return 0;
}

size_t token_read(const uint8_t *data, size_t length, struct token *token)
{
	token->kind = TOKEN_IGNORED;
	token->leader = token->intermediate = token->final = 0;
	token->count = 1;
	token->values[0] = token->values[1] = 0;
	if (length == 0)
		return 0;
	if (data[0] == SO || data[0] == SI) {
		token->kind = TOKEN_SHIFT;
		token->final = (char)data[0];
		return 1;
	}
	if (data[0] != ESC) {
		token->kind = TOKEN_TEXT;
		return read_text(data, length);
	}
	if (length < 2)
		return 0;
	length = MIN(length, SEQUENCE_BYTES_MAX);
	bool is_string = data[1] != '\0' && strchr("]PX^_", data[1]) != NULL;
	size_t taken = is_string ? read_string(data, length) : read_sequence(data, length, token);
	return taken == 0 && length == SEQUENCE_BYTES_MAX ? length : taken;
}

bool token_is_csi(const struct token *token, char leader, char intermediate, char final)
{
	return token->kind == TOKEN_CSI && token->final == final && token->leader == leader &&
	       token->intermediate == intermediate;
}
