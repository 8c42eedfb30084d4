/* The scrubber, on a database that the input builds: each three bytes add a row, or damage the
 * file. Without damage, deleted rows leave no trace and the others are whole. */
#include "sessions/store/scrub_page.h"
#include "tests/fuzz/fuzz.h"

#define STEPS_MAX 48
#define DAMAGE 0x80
#define DOOMED "doomed.."

struct memory_file {
	sqlite3_file file;
	uint8_t *bytes;
	sqlite3_int64 size;
};

static int read_memory(sqlite3_file *file, void *into, int length, sqlite3_int64 offset)
{
	const struct memory_file *memory = (struct memory_file *)file;
	if (offset + length > memory->size)
		return SQLITE_IOERR_SHORT_READ;
	memcpy(into, memory->bytes + offset, (size_t)length);
	return SQLITE_OK;
}

static int write_memory(sqlite3_file *file, const void *from, int length, sqlite3_int64 offset)
{
	struct memory_file *memory = (struct memory_file *)file;
	CHECK(offset + length <= memory->size);
	memcpy(memory->bytes + offset, from, (size_t)length);
	return SQLITE_OK;
}

static int note_row(void *out, int count, char **values, char **names)
{
	buf_append_text(out, values[0]);
	return 0;
}

static void execute(sqlite3 *db, const char *sql, struct buf *rows)
{
	CHECK(sqlite3_exec(db, sql, rows != NULL ? note_row : NULL, rows, NULL) == SQLITE_OK);
}

static void build(sqlite3 *db, struct input input)
{
	execute(db,
		"PRAGMA page_size = 512; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA secure_delete = "
		"0;"
		"CREATE TABLE t (indexed_text, text); CREATE INDEX i ON t (indexed_text); BEGIN",
		NULL);
	sqlite3_stmt *insert;
	CHECK(sqlite3_prepare_v2(db, "INSERT INTO t VALUES (?, ?)", -1, &insert, NULL) ==
	      SQLITE_OK);
	for (const uint8_t *step = input.data; step + 3 <= input.data + input.length; step += 3) {
		if (step[0] & DAMAGE)
			continue;
		char text[8 * (UINT8_MAX + 2)];
		const char *word = step[0] % 2 == 0 ? "retained" : DOOMED;
		for (size_t i = 0; i < sizeof text; i++)
			text[i] = word[i % 8];
		sqlite3_bind_text(insert, 1, text, 8 + step[1] * (step[0] / 2 % 4),
				  SQLITE_TRANSIENT);
		sqlite3_bind_text(insert, 2, text, step[2] * 8 + step[0] / 8 % 8, SQLITE_TRANSIENT);
		CHECK(sqlite3_step(insert) == SQLITE_DONE && sqlite3_reset(insert) == SQLITE_OK);
	}
	sqlite3_finalize(insert);
	execute(db, "COMMIT; DELETE FROM t WHERE indexed_text < 'r'", NULL);
}

/* Returns whether there was any. Most of what the scrubber reads is at the start of a page. */
static bool damage(struct memory_file *memory, struct input input)
{
	bool is_damaged = false;
	for (const uint8_t *step = input.data; step + 3 <= input.data + input.length; step += 3) {
		if (!(step[0] & DAMAGE))
			continue;
		memory->bytes[(step[0] / 2 % 64 * 512 + step[0] % 2 * 256 + step[1]) %
			      memory->size] = step[2];
		is_damaged = true;
	}
	return is_damaged;
}

static int scrub(struct memory_file *memory)
{
	struct scrubber scrubber = {.file = &memory->file};
	struct error err;
	int status = scrubber_open(&scrubber, &err);
	uint32_t count =
		status == 0 ? MIN(scrubber.page_count, 1 + (uint32_t)memory->size / 512) : 0;
	for (uint32_t number = 1; number <= count; number++)
		status |= scrub_page(&scrubber, number, &err);
	scrubber_free(&scrubber);
	return status;
}

static void run(struct input input)
{
	static const sqlite3_io_methods methods = {.xRead = read_memory, .xWrite = write_memory};
	static const char listing[] = "SELECT indexed_text || text FROM t; PRAGMA integrity_check";
	input.length = MIN(input.length, 3 * STEPS_MAX);
	sqlite3 *db;
	CHECK(sqlite3_open(":memory:", &db) == SQLITE_OK);
	build(db, input);
	struct memory_file memory = {.file = {&methods}};
	memory.bytes = sqlite3_serialize(db, "main", &memory.size, 0);

	bool is_damaged = damage(&memory, input);
	int status = scrub(&memory);
	if (!is_damaged) {
		auto_buf struct buf before = {0};
		auto_buf struct buf after = {0};
		CHECK(status == 0 && !memmem(memory.bytes, (size_t)memory.size, DOOMED, 6));
		execute(db, listing, &before);
		CHECK(sqlite3_deserialize(db, "main", memory.bytes, memory.size, memory.size, 0) ==
		      SQLITE_OK);
		execute(db, listing, &after);
		CHECK(inputs_equal(input_of(&before), input_of(&after)));
	}
	sqlite3_close(db);
	sqlite3_free(memory.bytes);
}

static const struct input seeds[] = {
	SEED("\0\1\1\1\1\2\0\0\3\7\xf0\xff\6\xf0\x90\3\x40\x20\2\x40\x30\2\x50\x10\2\x60\1\2\x70"
	     "\1"),
	SEED("\1\1\xff\6\x80\x80\x84\1\x20"),
	{0},
};

FUZZ_TARGET(scrubber, .run = run, .short_run = 300, .seeds = seeds)
