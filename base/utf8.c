#include "base/utf8.h"

#include "base/id.h"

#include <string.h>

#define BOM "\xef\xbb\xbf"
#define REPLACEMENT "\xef\xbf\xbd"
#define REPLACEMENT_LENGTH 3

static bool is_continuation(uint8_t byte)
{
	return (byte & 0xc0) == 0x80;
}

static size_t announced_length(uint8_t first)
{
	if (first < 0x80)
		return 1;
	if (first < 0xc2 || first > 0xf4)
		return 0;
	return first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
}

size_t utf8_char_length(const uint8_t *bytes, size_t length)
{
	size_t needed = length == 0 ? 0 : announced_length(bytes[0]);
	if (needed <= 1)
		return needed;
	if (needed > length)
		return 0;
	for (size_t i = 1; i < needed; i++)
		if (!is_continuation(bytes[i]))
			return 0;
	bool overlong =
		(bytes[0] == 0xe0 && bytes[1] < 0xa0) || (bytes[0] == 0xf0 && bytes[1] < 0x90);
	bool surrogate = bytes[0] == 0xed && bytes[1] >= 0xa0;
	bool beyond_unicode = bytes[0] == 0xf4 && bytes[1] >= 0x90;
	return overlong || surrogate || beyond_unicode ? 0 : needed;
}

size_t utf8_valid_prefix(const uint8_t *bytes, size_t length)
{
	size_t valid = 0;
	while (valid < length) {
		size_t step =
			bytes[valid] < 0x80 ? 1 : utf8_char_length(bytes + valid, length - valid);
		if (step == 0)
			break;
		valid += step;
	}
	return valid;
}

bool utf8_is_valid(const void *bytes, size_t length)
{
	return utf8_valid_prefix(bytes, length) == length;
}

void utf8_append_valid(struct buf *out, const void *bytes, size_t length)
{
	for (size_t done = 0; done < length; done++) {
		const uint8_t *rest = (const uint8_t *)bytes + done;
		size_t valid = utf8_valid_prefix(rest, length - done);
		buf_append(out, rest, valid);
		done += valid;
		if (done < length)
			buf_append_text(out, REPLACEMENT);
	}
}

size_t utf8_bom_length(const char *text)
{
	return text_starts_with(text, BOM) ? strlen(BOM) : 0;
}

size_t utf8_unfinished_tail(const uint8_t *bytes, size_t length)
{
	for (size_t tail = 1; tail <= 3 && tail <= length; tail++) {
		uint8_t byte = bytes[length - tail];
		if (!is_continuation(byte))
			return announced_length(byte) > tail ? tail : 0;
	}
	return 0;
}

size_t utf8_leftover_head(const uint8_t *bytes, size_t length)
{
	size_t head = 0;
	while (head < 3 && head < length && is_continuation(bytes[head]))
		head++;
	return head;
}

void utf8_escape_name(struct buf *text, const void *name, size_t length)
{
	for (size_t done = 0; done < length;) {
		const uint8_t *rest = (const uint8_t *)name + done;
		size_t step = utf8_char_length(rest, length - done);
		if (step == 0 ||
		    (step == REPLACEMENT_LENGTH && memcmp(rest, REPLACEMENT, step) == 0)) {
			buf_printf(text, REPLACEMENT "%02X", rest[0]);
			done++;
		} else {
			buf_append(text, rest, step);
			done += step;
		}
	}
}

void utf8_unescape_name(struct buf *name, const char *text)
{
	while (*text != '\0') {
		/* Only bytes above ASCII are ever escaped, so no escape can hide a slash or a NUL.
		 */
		if (strncmp(text, REPLACEMENT, REPLACEMENT_LENGTH) == 0 &&
		    hex_value(text[3]) >= 8 && hex_value(text[4]) >= 0) {
			buf_append_u8(name,
				      (uint8_t)(hex_value(text[3]) * 16 + hex_value(text[4])));
			text += REPLACEMENT_LENGTH + 2;
		} else {
			buf_append_u8(name, (uint8_t)*text++);
		}
	}
}
