#include "tests/fuzz/fuzz.h"

uint8_t take_byte(struct input *input)
{
	if (input->length == 0)
		return 0;
	input->length--;
	return *input->data++;
}

struct input take_until(struct input *input, uint8_t separator)
{
	const uint8_t *end = memchr(input->data, separator, input->length);
	struct input part = {input->data,
			     end != NULL ? (size_t)(end - input->data) : input->length};
	input->data += part.length;
	input->length -= part.length;
	take_byte(input);
	return part;
}

struct input take_line(struct input *input)
{
	return take_until(input, '\n');
}

char *take_text(struct input *input)
{
	return input_text(take_line(input));
}

char *input_text(struct input input)
{
	return strndup((const char *)input.data, input.length);
}

struct input input_of(const struct buf *buf)
{
	return (struct input){buf->data != NULL ? buf->data : (const uint8_t *)"", buf->length};
}

bool inputs_equal(struct input one, struct input other)
{
	return one.length == other.length && memcmp(one.data, other.data, one.length) == 0;
}

bool pieces_next(struct pieces *pieces, struct input *piece)
{
	size_t length = pieces->rest.length;
	if (length == 0)
		return false;
	pieces->random = pieces->random * 1664525 + 1013904223;
	if (pieces->longest > 0)
		length = MIN(length, 1 + (pieces->random >> 16) % pieces->longest);
	free(pieces->memory);
	pieces->memory = memcpy(mem_alloc(length), pieces->rest.data, length);
	pieces->rest.data += length;
	pieces->rest.length -= length;
	*piece = (struct input){pieces->memory, length};
	return true;
}

struct buf read_any_split(struct input input, read_fn *read, const void *context)
{
	struct pieces whole = {.rest = input};
	struct pieces cut = whole;
	for (size_t i = 0; i < input.length; i++)
		cut.random = cut.random * 31 + input.data[i];
	/* A long input in crumbs would take all the time. */
	cut.longest = ((size_t)1 << cut.random % 7) + input.length / 64;

	struct buf seen = {0};
	auto_buf struct buf seen_in_pieces = {0};
	read(&whole, &seen, context);
	read(&cut, &seen_in_pieces, context);
	CHECK(inputs_equal(input_of(&seen), input_of(&seen_in_pieces)));
	free(whole.memory);
	free(cut.memory);
	return seen;
}

void check_any_split(struct input input, read_fn *read, const void *context)
{
	struct buf seen = read_any_split(input, read, context);
	buf_free(&seen);
}
