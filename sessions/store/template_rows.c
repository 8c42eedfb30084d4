#include "sessions/store/template_rows.h"

#include "sessions/store/db.h"

void template_rows_read(struct db *db, json_t *templates)
{
	sqlite3_stmt *rows = db_query(db, "SELECT name, definition FROM templates ORDER BY name");
	while (db_next(db, rows))
		json_object_set_new(templates, db_column_text(rows, 0), db_column_json(rows, 1));
}

void template_row_set(struct db *db, const char *name, const char *definition)
{
	if (definition == NULL)
		db_run(db, "DELETE FROM templates WHERE name = ?", DB_TEXT(name));
	else
		db_run(db, "REPLACE INTO templates (name, definition) VALUES (?, ?)", DB_TEXT(name),
		       DB_TEXT(definition));
}
