#include "base/url.h"

#include "base/id.h"

#include <ctype.h>
#include <string.h>

void url_encode(struct buf *out, const char *text)
{
	for (; *text != '\0'; text++) {
		uint8_t byte = (uint8_t)*text;
		if (byte < 0x80 && (isalnum(byte) || strchr("-._~", byte) != NULL))
			buf_append_u8(out, byte);
		else
			buf_printf(out, "%%%02X", byte);
	}
}

int url_decode(struct buf *out, const char *text, size_t length, bool in_query)
{
	for (size_t i = 0; i < length; i++) {
		int byte = in_query && text[i] == '+' ? ' ' : (uint8_t)text[i];
		if (text[i] == '%') {
			if (length - i < 3 || hex_value(text[i + 1]) < 0 ||
			    hex_value(text[i + 2]) < 0)
				return -1;
			byte = hex_value(text[i + 1]) * 16 + hex_value(text[i + 2]);
			i += 2;
		}
		if (byte == 0)
			return -1;
		buf_append_u8(out, (uint8_t)byte);
	}
	return 0;
}
