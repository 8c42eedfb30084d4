#include "mcp/memo.h"

#include "base/clock.h"
#include "sessions/digest.h"
#include "sessions/store/key_rows.h"
#include "sessions/store/store.h"

struct keeping {
	struct key_row row;
	struct key_row earlier;
	json_t *memo;
	struct buf text;
	memo_fn *done;
	void *context;
};

static void write_memo(struct db *db, void *context)
{
	struct keeping *keeping = context;
	if (keeping->earlier.result != NULL ||
	    key_row_find(db, keeping->row.key, &keeping->earlier))
		return;
	key_row_insert(db, &keeping->row);
	key_row_set_result(db, keeping->row.key, buf_text(&keeping->text));
}

static void on_written(void *context, const struct error *err)
{
	struct keeping *keeping = context;
	json_t *first = keeping->earlier.result != NULL ? keeping->earlier.result : keeping->memo;
	keeping->done(keeping->context, err == NULL ? first : NULL, err);
	json_decref(keeping->earlier.result);
	json_decref(keeping->memo);
	buf_free(&keeping->text);
	free(keeping);
}

void memo_keep(const char *name, json_t *memo, memo_fn *done, void *context)
{
	struct keeping *keeping = mem_alloc(sizeof *keeping);
	*keeping = (struct keeping){
		.row.created_at = clock_wall_ms(), .memo = memo, .done = done, .context = context};
	digest_text(keeping->row.key, "memo-", name);
	json_append(&keeping->text, memo);
	store_write(write_memo, on_written, keeping);
}
