#include "guest/files/text/document.h"

#include "base/map.h"
#include "base/utf8.h"

#include <string.h>
#include <sys/param.h>

/* One character, or one line end, of a document. */
struct symbol {
	size_t size; /* in the file */
	size_t length;
	uint8_t text[4];
	const char *line_end; /* as the file has it, if this is a plain one */
};

static bool is_utf16(const struct document *document)
{
	return document->encoding == ENCODING_UTF16_LE || document->encoding == ENCODING_UTF16_BE;
}

static size_t unit_size(const struct document *document)
{
	return is_utf16(document) ? 2 : 1;
}

/* -1 past the last whole unit. */
static int unit_at(const struct document *document, size_t offset)
{
	if (offset + unit_size(document) > document->bytes.length)
		return -1;
	const uint8_t *bytes = document->bytes.data + offset;
	if (!is_utf16(document))
		return bytes[0];
	return document->encoding == ENCODING_UTF16_LE ? bytes[1] << 8 | bytes[0]
						       : bytes[0] << 8 | bytes[1];
}

static struct symbol decode_symbol(const struct document *document, size_t offset)
{
	static struct buf text;
	const uint8_t *bytes = document->bytes.data + offset;
	size_t left = document->bytes.length - offset;
	struct symbol symbol = {0};
	text.length = 0;
	if (is_utf16(document)) {
		bool is_pair = (unit_at(document, offset) & 0xfc00) == 0xd800 &&
			       (unit_at(document, offset + 2) & 0xfc00) == 0xdc00;
		struct decoder decoder = {.encoding = document->encoding};
		symbol.size = is_pair ? 4 : MIN(left, 2);
		decode(&decoder, &text, bytes, symbol.size);
		decode_end(&decoder, &text);
	} else {
		symbol.size = MAX(utf8_char_length(bytes, left), 1);
		append_utf8_or_latin1(&text, bytes, symbol.size);
	}
	symbol.length = text.length;
	memcpy(symbol.text, text.data, text.length);
	return symbol;
}

static struct symbol symbol_at(const struct document *document, size_t offset)
{
	int unit = unit_at(document, offset);
	if (unit < 0 || unit >= 0x80)
		return decode_symbol(document, offset);
	struct symbol symbol = {.size = unit_size(document), .length = 1, .text = {(uint8_t)unit}};
	if (!document->plain_line_ends || (unit != '\n' && unit != '\r'))
		return symbol;
	if (unit == '\n')
		symbol.line_end = "\n";
	else if (unit_at(document, offset + symbol.size) == '\n')
		symbol.line_end = "\r\n";
	else if (document->ends_lines_in_cr)
		symbol.line_end = "\r";
	else
		return symbol;
	symbol.size *= strlen(symbol.line_end);
	symbol.text[0] = '\n';
	return symbol;
}

static bool has_line_feed(const struct document *document)
{
	for (size_t offset = 0; offset < document->bytes.length; offset += unit_size(document))
		if (unit_at(document, offset) == '\n')
			return true;
	return false;
}

int document_decode(struct document *document, bool plain_line_ends, struct error *err)
{
	const struct buf *bytes = &document->bytes;
	document->encoding = encoding_detect(bytes->data, MIN(bytes->length, SNIFF_BYTES));
	if (document->encoding == ENCODING_BINARY)
		return fail(err, E_INVALID,
			    "it is not text in UTF-8, UTF-16 or Latin-1: write it whole instead");
	document->plain_line_ends = plain_line_ends;
	document->ends_lines_in_cr = !has_line_feed(document);
	document->text.length = 0;
	size_t latin1_count = 0;
	size_t utf8_count = 0;
	for (size_t offset = 0; offset < bytes->length;) {
		struct symbol symbol = symbol_at(document, offset);
		memcpy(buf_reserve(&document->text, sizeof symbol.text), symbol.text,
		       sizeof symbol.text);
		document->text.length += symbol.length;
		latin1_count += symbol.length > 1 && symbol.size == 1;
		utf8_count += symbol.length > 1 && symbol.size > 1;
		offset += symbol.size;
	}
	document->is_latin1 = document->encoding == ENCODING_UTF8 && latin1_count > utf8_count;
	buf_text(&document->text);
	return 0;
}

void document_free(struct document *document)
{
	buf_free(&document->bytes);
	buf_free(&document->text);
}

static struct symbol advance(struct rewrite *rewrite)
{
	struct symbol symbol = symbol_at(rewrite->document, rewrite->byte_offset);
	rewrite->byte_offset += symbol.size;
	rewrite->text_offset += symbol.length;
	if (symbol.line_end != NULL)
		rewrite->line_end = symbol.line_end;
	return symbol;
}

void rewrite_keep(struct rewrite *rewrite, size_t text_offset)
{
	size_t start = rewrite->byte_offset;
	while (rewrite->text_offset < text_offset)
		advance(rewrite);
	buf_append(rewrite->out, rewrite->document->bytes.data + start,
		   rewrite->byte_offset - start);
}

/* That of the line that we are in. A last line without one has that of the line before. */
static const char *current_line_end(struct rewrite *rewrite)
{
	const struct document *document = rewrite->document;
	if (rewrite->byte_offset >= rewrite->line_end_known) {
		struct rewrite ahead = *rewrite;
		while (ahead.byte_offset < document->bytes.length &&
		       advance(&ahead).line_end == NULL)
			continue;
		rewrite->line_end = ahead.line_end;
		rewrite->line_end_known = ahead.byte_offset;
	}
	return rewrite->line_end != NULL ? rewrite->line_end : "\n";
}

/* Steps over old text up to `end`, or through its next line end, and gives the one to use. */
static const char *take_line_end(struct rewrite *rewrite, size_t end)
{
	while (rewrite->text_offset < end)
		if (advance(rewrite).line_end != NULL)
			return rewrite->line_end;
	return current_line_end(rewrite);
}

static void append_unit(const struct rewrite *rewrite, uint32_t unit)
{
	if (rewrite->document->encoding == ENCODING_UTF16_BE)
		buf_append_u8(rewrite->out, (uint8_t)(unit >> 8));
	buf_append_u8(rewrite->out, (uint8_t)unit);
	if (rewrite->document->encoding == ENCODING_UTF16_LE)
		buf_append_u8(rewrite->out, (uint8_t)(unit >> 8));
}

static void append_utf16(const struct rewrite *rewrite, const uint8_t *character, size_t length)
{
	uint32_t code_point = character[0] & (0x7f >> length);
	for (size_t i = 1; i < length; i++)
		code_point = code_point << 6 | (character[i] & 0x3f);
	if (code_point >= 0x10000) {
		append_unit(rewrite, 0xd800 | (code_point - 0x10000) >> 10);
		code_point = 0xdc00 | (code_point & 0x3ff);
	}
	append_unit(rewrite, code_point);
}

static int append_latin1(struct buf *out, const uint8_t *character, size_t length,
			 struct error *err)
{
	auto_buf struct buf decoded = {0};
	for (uint8_t byte = 0xff; byte >= 0x80; byte--, decoded.length = 0) {
		append_utf8_or_latin1(&decoded, &byte, 1);
		if (decoded.length == length && memcmp(decoded.data, character, length) == 0) {
			buf_append_u8(out, byte);
			return 0;
		}
	}
	return fail(err, E_INVALID,
		    "it is saved as Latin-1, which has no \"%.*s\": leave that character out, or "
		    "convert the file to UTF-8 with iconv",
		    (int)length, (const char *)character);
}

/* Maps each character beyond ASCII in the old text to its bytes. Reusing them keeps what an edit
 * only repeats, also where the file mixes encodings or is not in the one that it seems to be. */
static void learn_spellings(struct rewrite ahead, size_t end, struct map *spellings)
{
	while (ahead.text_offset < end) {
		uint8_t *bytes = ahead.document->bytes.data + ahead.byte_offset;
		struct symbol symbol = advance(&ahead);
		if (symbol.length > 1)
			map_put(spellings, symbol.text, symbol.length, bytes);
	}
}

static int append_encoded(const struct rewrite *rewrite, const struct map *spellings,
			  const uint8_t *character, size_t length, struct error *err)
{
	const struct document *document = rewrite->document;
	const uint8_t *known = map_get(spellings, character, length);
	if (known != NULL)
		buf_append(rewrite->out, known,
			   symbol_at(document, (size_t)(known - document->bytes.data)).size);
	else if (is_utf16(document))
		append_utf16(rewrite, character, length);
	else if (document->is_latin1)
		return append_latin1(rewrite->out, character, length, err);
	else
		buf_append(rewrite->out, character, length);
	return 0;
}

int rewrite_replace(struct rewrite *rewrite, size_t old_length, const char *text, size_t length,
		    struct error *err)
{
	size_t end = rewrite->text_offset + old_length;
	__attribute__((cleanup(map_clear))) struct map spellings = {0};
	learn_spellings(*rewrite, end, &spellings);
	for (size_t done = 0, size; done < length; done += size) {
		const uint8_t *character = (const uint8_t *)text + done;
		size = MAX(utf8_char_length(character, length - done), 1);
		if (size > 1) {
			if (append_encoded(rewrite, &spellings, character, size, err) < 0)
				return -1;
		} else if (*character == '\n' && rewrite->document->plain_line_ends) {
			const char *line_end = take_line_end(rewrite, end);
			if (done > 0 && character[-1] == '\r')
				line_end = "\n";
			for (; *line_end != '\0'; line_end++)
				append_unit(rewrite, (uint8_t)*line_end);
		} else {
			append_unit(rewrite, *character);
		}
	}
	while (rewrite->text_offset < end)
		advance(rewrite);
	return 0;
}
