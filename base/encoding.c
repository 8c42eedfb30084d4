#include "base/encoding.h"

#include "base/utf8.h"

#include <ctype.h>
#include <string.h>

#define REPLACEMENT 0xfffd

static bool starts_with(const uint8_t *bytes, size_t length, const char *mark)
{
	return length >= strlen(mark) && memcmp(bytes, mark, strlen(mark)) == 0;
}

/* Whether it reads as UTF-16 without control characters, `ascii_percent` of it in ASCII. `low` is
 * the place of a unit's low byte. */
static bool reads_as_utf16(const uint8_t *bytes, size_t length, size_t low, size_t ascii_percent)
{
	size_t ascii = 0;
	for (size_t i = 0; i + 1 < length; i += 2) {
		uint8_t byte = bytes[i + low];
		if (bytes[i + 1 - low] != 0 || byte >= 0x80)
			continue;
		if (byte < ' ' && !isspace(byte) && byte != '\x1b')
			return false;
		ascii++;
	}
	return ascii * 100 >= length / 2 * ascii_percent;
}

enum encoding encoding_detect(const uint8_t *bytes, size_t length)
{
	if (starts_with(bytes, length, "\xff\xfe") && reads_as_utf16(bytes, length, 0, 0))
		return ENCODING_UTF16_LE;
	if (starts_with(bytes, length, "\xfe\xff") && reads_as_utf16(bytes, length, 1, 0))
		return ENCODING_UTF16_BE;
	if (length == 0 || memchr(bytes, 0, length) == NULL)
		return starts_with(bytes, length, "\xef\xbb\xbf") ? ENCODING_UTF8_BOM
								  : ENCODING_UTF8;
	if (length >= 4 && reads_as_utf16(bytes, length, 0, 75))
		return ENCODING_UTF16_LE;
	if (length >= 4 && reads_as_utf16(bytes, length, 1, 75))
		return ENCODING_UTF16_BE;
	return ENCODING_BINARY;
}

const char *encoding_name(enum encoding encoding)
{
	static const char *const names[] = {
		[ENCODING_UTF8] = "UTF-8",        [ENCODING_UTF8_BOM] = "UTF-8 with a BOM",
		[ENCODING_UTF16_LE] = "UTF-16LE", [ENCODING_UTF16_BE] = "UTF-16BE",
		[ENCODING_BINARY] = "binary",
	};
	return names[encoding];
}

void append_character(struct buf *out, uint32_t code_point)
{
	static const uint8_t lead[] = {0, 0xc0, 0xe0, 0xf0};
	unsigned more = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
	buf_append_u8(out, (uint8_t)(lead[more] | code_point >> (6 * more)));
	while (more-- > 0)
		buf_append_u8(out, 0x80 | (code_point >> (6 * more) & 0x3f));
}

static void decode_unit(struct decoder *decoder, struct buf *out, uint16_t unit)
{
	bool is_high = (unit & 0xfc00) == 0xd800;
	bool is_low = (unit & 0xfc00) == 0xdc00;
	uint32_t high = decoder->high_surrogate;
	decoder->high_surrogate = is_high ? unit : 0;
	if (high != 0 && is_low) {
		append_character(out, 0x10000 + ((high & 0x3ff) << 10 | (unit & 0x3ff)));
		return;
	}
	if (high != 0)
		append_character(out, REPLACEMENT);
	if (!is_high)
		append_character(out, is_low ? REPLACEMENT : unit);
}

void decode(struct decoder *decoder, struct buf *out, const uint8_t *bytes, size_t length)
{
	bool little_endian = decoder->encoding == ENCODING_UTF16_LE;
	if (!little_endian && decoder->encoding != ENCODING_UTF16_BE) {
		buf_append(out, bytes, length);
		return;
	}
	for (size_t i = 0; i < length; i++) {
		if (decoder->has_half)
			decode_unit(decoder, out,
				    little_endian ? bytes[i] << 8 | decoder->half
						  : decoder->half << 8 | bytes[i]);
		decoder->half = bytes[i];
		decoder->has_half = !decoder->has_half;
	}
}

void decode_end(struct decoder *decoder, struct buf *out)
{
	if (decoder->has_half || decoder->high_surrogate != 0)
		append_character(out, REPLACEMENT);
}

static uint32_t from_latin1(uint8_t byte)
{
	static const uint16_t windows[] = {0x20ac, 0xfffd, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020,
					   0x2021, 0x02c6, 0x2030, 0x0160, 0x2039, 0x0152, 0xfffd,
					   0x017d, 0xfffd, 0xfffd, 0x2018, 0x2019, 0x201c, 0x201d,
					   0x2022, 0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a,
					   0x0153, 0xfffd, 0x017e, 0x0178};
	return byte >= 0x80 && byte < 0xa0 ? windows[byte - 0x80] : byte;
}

bool append_utf8_or_latin1(struct buf *out, const uint8_t *bytes, size_t length)
{
	bool has_latin1 = false;
	for (size_t done = 0; done < length;) {
		size_t size = utf8_valid_prefix(bytes + done, length - done);
		buf_append(out, bytes + done, size);
		done += size;
		if (done < length) {
			append_character(out, from_latin1(bytes[done++]));
			has_latin1 = true;
		}
	}
	return has_latin1;
}
