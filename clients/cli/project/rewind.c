#include "clients/cli/project/rewind.h"

#include "clients/cli/display.h"
#include "clients/cli/download.h"
#include "clients/cli/project/names.h"
#include "clients/cli/project/script.h"

#include <sys/param.h>

struct note {
	const struct remote *remote;
	struct buf text;
};

static char *begin_note(void *context)
{
	struct note *note = context;
	note->text.length = 0;
	return mem_printf("/v1/sandboxes/%s/files?path=" SCRIPT_HOME "-received&length=%d",
			  note->remote->address.sandbox, OID_SIZE);
}

static int take_note(void *context, const uint8_t *data, size_t length, struct error *err)
{
	struct note *note = context;
	buf_append(&note->text, data, MIN(length, OID_SIZE - note->text.length));
	return 0;
}

int rewind_note_received(struct project *project, const char *tree, struct error *err)
{
	auto_buf struct buf sent = {0};
	if (record_set_base(project, tree, err) < 0 ||
	    record_read(project, RECORD_SENT, &sent, err) < 0)
		return -1;
	names_add(&sent, tree);
	return record_write(project, RECORD_SENT, sent.data, sent.length, err);
}

/* With nothing in common, no file counts as deleted by either side. */
static int start_afresh(struct project *project, struct error *err)
{
	complain("%s has gone back to before its copy; `sandbar sync` sends the project again",
		 project->remote.address.sandbox);
	if (record_set_base(project, EMPTY_TREE, err) < 0)
		return -1;
	return record_write(project, RECORD_SENT, "", 0, err);
}

int rewind_follow(struct project *project, struct error *err)
{
	auto_buf struct buf sent = {0};
	if (record_read(project, RECORD_SENT, &sent, err) < 0)
		return -1;
	if (names_count(&sent) == 0)
		return 0;
	struct note note = {.remote = &project->remote};
	int status = download_run(&(struct download){.endpoint = project->remote.endpoint,
						     .uid = project->remote.address.uid,
						     .begin = begin_note,
						     .take = take_note,
						     .context = &note},
				  err);
	auto_buf struct buf received = note.text;
	if (status < 0)
		return err->code == E_NOT_FOUND ? start_afresh(project, err) : -1;
	bool was_sent = false;
	bool is_latest = false;
	names_foreach (&sent, tree) {
		is_latest = strcmp(tree, buf_text(&received)) == 0;
		was_sent |= is_latest;
	}
	if (!was_sent || is_latest)
		return 0;
	complain("%s has gone back to before a sync; `sandbar sync` sends your edits again",
		 project->remote.address.sandbox);
	return rewind_note_received(project, buf_text(&received), err);
}
