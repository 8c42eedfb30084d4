#include "tests/bench/past.h"

#include "tests/bench/rig.h"

#include <sqlite3.h>
#include <stdio.h>

/* The same in C and in SQL. Each factor is odd, so no two numbers share an id. */
#define ID_FORMAT "p-%08x%08x"
#define FACTOR_1 2654435761
#define FACTOR_2 2246822519
#define QUOTED(token) #token
#define SCRAMBLED(factor) "n * " QUOTED(factor) " % 4294967296"
#define SQL_ID "printf('" ID_FORMAT "', " SCRAMBLED(FACTOR_1) ", " SCRAMBLED(FACTOR_2) ")"

static sqlite3 *journal;

void past_id(char id[ID_SIZE], size_t number)
{
	snprintf(id, ID_SIZE, ID_FORMAT, (uint32_t)(number * FACTOR_1),
		 (uint32_t)(number * FACTOR_2));
}

static int keep_value(void *into, int count, char **values, char **names)
{
	buf_append_text(into, values[0]);
	return 0;
}

static void run(const char *sql, struct buf *value)
{
	if (sqlite3_exec(journal, sql, value != NULL ? keep_value : NULL, value, NULL) != SQLITE_OK)
		die("%s: %s", sql, sqlite3_errmsg(journal));
}

/* Inserts the rows of temp.TABLE_model for each n. The columns in `changed` get `values`. */
static void copy_rows(const char *table, const char *changed, const char *values, size_t count)
{
	auto_free char *find_others =
		mem_printf("SELECT group_concat(name) FROM pragma_table_info('%s')"
			   " WHERE NOT instr(', %s,', ', ' || name || ',')",
			   table, changed);
	auto_buf struct buf others = {0};
	run(find_others, &others);
	auto_free char *insert = mem_printf(
		"WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers"
		" WHERE n < %zu) INSERT INTO %s (%s, %s) SELECT %s, %s"
		" FROM numbers CROSS JOIN %s_model",
		count, table, changed, buf_text(&others), values, buf_text(&others), table);
	run(insert, NULL);
}

void past_fill(const char *state_directory, size_t count)
{
	auto_free char *path = mem_printf("%s/sandbar.db", state_directory);
	if (sqlite3_open_v2(path, &journal, SQLITE_OPEN_READWRITE, NULL) != SQLITE_OK)
		die("cannot open %s", path);
	run("PRAGMA journal_mode = OFF; PRAGMA cache_size = -200000; BEGIN;"
	    "CREATE TEMP TABLE processes_model AS SELECT * FROM processes;"
	    "CREATE TEMP TABLE chunks_model AS SELECT * FROM chunks;"
	    "CREATE TEMP TABLE events_model AS SELECT *, count() OVER () AS stride FROM events"
	    " WHERE type LIKE 'process.%' ORDER BY key",
	    NULL);
	copy_rows("processes", "key, id, event",
		  "key + n, " SQL_ID ", event + n * (SELECT count() FROM events_model)", count);
	copy_rows("chunks", "key, process", "NULL, process + n", count);
	copy_rows("events", "key", "key + n * stride", count);
	/* The sums that the server keeps beside them. It counts 320 bytes for an event's row. */
	auto_free char *sums = mem_printf(
		"UPDATE totals SET log_bytes = log_bytes * (1 + %1$zu);"
		"UPDATE sandboxes SET log_bytes = log_bytes * (1 + %1$zu);"
		"UPDATE trails SET seq = seq + %1$zu * (SELECT count() FROM events_model),"
		" bytes = bytes + %1$zu * (SELECT sum(320 + length(payload)) FROM events_model)"
		" WHERE key = (SELECT key >> 40 FROM events_model);"
		"COMMIT",
		count);
	run(sums, NULL);
	sqlite3_close(journal);
}
