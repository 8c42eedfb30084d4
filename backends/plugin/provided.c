#include "backends/plugin/provided.h"

#include "backends/durable.h"

#define BOX_PROVIDED "provided"
#define BOX_HAS_RUN "has-run"

int box_mark_provided(const struct box *box, struct error *err)
{
	return box_mark(box, BOX_PROVIDED, err);
}

bool box_is_provided(const struct box *box)
{
	return box_is_marked(box, BOX_PROVIDED);
}

int box_mark_has_run(const struct box *box, struct error *err)
{
	return box_mark(box, BOX_HAS_RUN, err);
}

bool box_has_run(const struct box *box)
{
	return box_is_marked(box, BOX_HAS_RUN);
}

int box_take_down(const struct box *box, perform_fn *perform, const char *action, struct error *err)
{
	if (!box_is_provided(box) || perform(box, NULL, action, err) == 0)
		return 0;
	return err->code == E_NOT_FOUND ? 0 : -1;
}

int box_commit(const struct box *box, perform_fn *perform, struct error *err)
{
	if (!box_is_provided(box))
		return 0;
	return perform(box, NULL, "commit", err) < 0 ? -1 : box_mark_has_run(box, err);
}
