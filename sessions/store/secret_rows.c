#include "sessions/store/secret_rows.h"

#include "sessions/store/db.h"

void secret_rows_each(struct db *db, void (*visit)(const struct secret_row *row))
{
	sqlite3_stmt *rows = db_query(db, "SELECT tenant, name, definition, sealed, updated_at "
					  "FROM secrets ORDER BY name");
	while (db_next(db, rows)) {
		auto_json json_t *definition = db_column_json(rows, 2);
		visit(&(struct secret_row){.tenant = db_column_text(rows, 0),
					   .name = db_column_text(rows, 1),
					   .definition = definition,
					   .sealed = db_column_text(rows, 3),
					   .updated_at = sqlite3_column_int64(rows, 4)});
	}
}

bool secret_rows_exist(struct db *db)
{
	return db_number(db, "SELECT EXISTS (SELECT 1 FROM secrets)") != 0;
}

void secret_row_set(struct db *db, const struct secret_row *row)
{
	if (row->definition == NULL) {
		db_run(db, "DELETE FROM secrets WHERE tenant = ? AND name = ?",
		       DB_TEXT(row->tenant), DB_TEXT(row->name));
		return;
	}
	auto_buf struct buf definition = {0};
	json_append(&definition, row->definition);
	db_run(db,
	       "REPLACE INTO secrets (tenant, name, definition, sealed, updated_at) "
	       "VALUES (?, ?, ?, ?, ?)",
	       DB_TEXT(row->tenant), DB_TEXT(row->name), DB_TEXT(buf_text(&definition)),
	       DB_TEXT(row->sealed), DB_INT(row->updated_at));
}
