#include "guest/files/text/lines.h"

#include "base/utf8.h"
#include "guest/files/text/document.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define PIECE_SIZE (128 * KIB)
#define LINE_BYTES_MAX (16 * MIB)

static void read_piece(struct lines *lines)
{
	lines->piece.length = 0;
	ssize_t got = read(lines->fd, buf_reserve(&lines->piece, PIECE_SIZE), PIECE_SIZE);
	lines->piece.length = (size_t)MAX(got, 0);
	lines->failed = got < 0;
	lines->ended = got <= 0;
}

static void decode_piece(struct lines *lines)
{
	struct buf *decoded = &lines->decoded;
	decode(&lines->decoder, decoded, lines->piece.data, lines->piece.length);
	if (lines->ended)
		decode_end(&lines->decoder, decoded);
}

void lines_start(struct lines *lines, int fd)
{
	*lines = (struct lines){.fd = fd,
				.piece = lines->piece,
				.decoded = lines->decoded,
				.repaired = lines->repaired};
	lines->decoded.length = 0;
	read_piece(lines);
	lines->decoder.encoding =
		encoding_detect(lines->piece.data, MIN(lines->piece.length, SNIFF_BYTES));
	if (lines->decoder.encoding == ENCODING_BINARY) {
		lines->is_binary = lines->ended = true;
		return;
	}
	decode_piece(lines);
	const char *start = buf_text(&lines->decoded);
	size_t length = lines->decoded.length;
	bool only_returns = !memchr(start, '\n', length) && memchr(start, '\r', length);
	lines->line_end = only_returns ? '\r' : '\n';
	buf_consume(&lines->decoded, utf8_bom_length(start));
}

/* Reads on until a whole line is at hand, if there is one. Returns its length without its end. */
static size_t find_line_end(struct lines *lines)
{
	const struct buf *decoded = &lines->decoded;
	for (size_t searched = 0;;) {
		const uint8_t *end = searched == decoded->length
					     ? NULL
					     : memchr(decoded->data + searched, lines->line_end,
						      decoded->length - searched);
		if (end != NULL)
			return (size_t)(end - decoded->data);
		if (lines->ended)
			return decoded->length;
		if (decoded->length >= LINE_BYTES_MAX)
			return decoded->length -
			       utf8_unfinished_tail(decoded->data, decoded->length);
		searched = decoded->length;
		read_piece(lines);
		decode_piece(lines);
	}
}

/* A word at a time: checking UTF-8 would cost more than the search. */
static bool is_ascii(const uint8_t *bytes, size_t length)
{
	uint64_t seen = 0;
	size_t done = 0;
	for (uint64_t word; done + sizeof word <= length; done += sizeof word) {
		memcpy(&word, bytes + done, sizeof word);
		seen |= word;
	}
	while (done < length)
		seen |= bytes[done++];
	return (seen & 0x8080808080808080) == 0;
}

bool lines_next(struct lines *lines)
{
	struct buf *decoded = &lines->decoded;
	size_t length = find_line_end(lines);
	if (decoded->length == 0)
		return false;
	const uint8_t *line = decoded->data;
	bool is_whole = length < decoded->length && line[length] == lines->line_end;
	buf_consume(decoded, length + is_whole);
	lines->number += !lines->in_line;
	lines->in_line = !is_whole;
	if (length > 0 && line[length - 1] == '\r')
		length--;
	if (!is_ascii(line, length) && !utf8_is_valid(line, length)) {
		lines->repaired.length = 0;
		append_utf8_or_latin1(&lines->repaired, line, length);
		line = lines->repaired.data;
		length = lines->repaired.length;
	}
	lines->text = (const char *)line;
	lines->length = length;
	return true;
}

void lines_free(struct lines *lines)
{
	buf_free(&lines->piece);
	buf_free(&lines->decoded);
	buf_free(&lines->repaired);
}
