/* multipart/form-data. The input's first line is the Content-Type, and the rest is the body. */
#include "server/e2b/multipart.h"
#include "tests/fuzz/fuzz.h"

/* Returns false once the body has ended or failed. `content` gathers the present part's. */
static bool note_events(struct multipart *reader, struct buf *input, struct buf *content,
			struct buf *seen)
{
	for (;;) {
		struct multipart_event event = {0};
		struct error err;
		int status = multipart_next(reader, input, &event, &err);
		auto_buf struct buf bytes = event.bytes;
		if (status < 0 || event.kind == MULTIPART_END) {
			buf_printf(seen, "[end %d]", status);
			return false;
		}
		if (event.kind == MULTIPART_NEEDS_MORE)
			return true;
		if (event.kind == MULTIPART_PART)
			buf_printf(seen, "[file %s]", buf_text(&bytes));
		else if (event.kind == MULTIPART_DATA)
			buf_append(content, bytes.data, bytes.length);
		if (event.kind != MULTIPART_PART_END)
			continue;
		struct input whole = input_of(content);
		CHECK(!memmem(whole.data, whole.length, reader->delimiter,
			      strlen(reader->delimiter)));
		buf_append(seen, whole.data, whole.length);
		content->length = 0;
	}
}

static void read_body(struct pieces *pieces, struct buf *seen, const void *context)
{
	struct multipart reader = *(const struct multipart *)context;
	auto_buf struct buf input = {0};
	auto_buf struct buf content = {0};
	for (struct input piece; pieces_next(pieces, &piece);) {
		buf_append(&input, piece.data, piece.length);
		if (!note_events(&reader, &input, &content, seen))
			return;
		CHECK(input.length < (reader.place == MULTIPART_AFTER_DELIMITER
					      ? 16 * KIB
					      : MULTIPART_DELIMITER_SIZE));
	}
}

static void run(struct input input)
{
	auto_free char *type = take_text(&input);
	struct multipart reader;
	struct error err;
	if (multipart_begin(&reader, type, &err) < 0)
		return;
	check_any_split(input, read_body, &reader);
}

static void make_seeds(void)
{
	auto_free char *long_head = mem_printf("a; boundary=b\n--b\r\n%16500s\r\n\r\n", "A: b");
	fuzz_add_seed(long_head, strlen(long_head));
}

static const struct input seeds[] = {
	SEED("multipart/form-data; boundary=b\n--b\r\nContent-Disposition: form-data; "
	     "name=\"file\"; "
	     "filename=\"a%22\\\"b\"\r\n\r\none\r\n--b\r\n\r\n\r\n--b--\r\n"),
	SEED("multipart/form-data; a=1; Boundary=\"x y\"\npreamble\r\n--x y\r\nA: "
	     "b\r\n\r\nc\r\n--x y--"),
	{0},
};

FUZZ_TARGET(multipart, .run = run, .short_run = 3000, .seeds = seeds, .make_seeds = make_seeds,
	    .words = "\r\n-- \r\n\r\n filename= %0A %0D %09")
