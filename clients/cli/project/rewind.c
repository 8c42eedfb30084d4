#include "clients/cli/project/rewind.h"

#include "clients/cli/display.h"
#include "clients/cli/download.h"
#include "clients/cli/project/names.h"
#include "clients/cli/project/script.h"

#include <sys/param.h>

/* In RECORD_SENT, before a tree that `apply` made the base. */
#define APPLIED "+"

struct note {
	const struct remote *remote;
	const char *path;
	struct buf *text;
};

static char *begin_note(void *context)
{
	struct note *note = context;
	note->text->length = 0;
	return mem_printf("/v1/sandboxes/%s/files?path=%s&length=%d", note->remote->address.sandbox,
			  note->path, OID_SIZE);
}

static int take_note(void *context, const uint8_t *data, size_t length, struct error *err)
{
	struct note *note = context;
	buf_append(note->text, data, MIN(length, OID_SIZE - note->text->length));
	return 0;
}

/* E_NOT_FOUND if the sandbox has none. */
static int read_note(const struct project *project, struct buf *tree, struct error *err)
{
	static const char *const paths[] = {SCRIPT_HOME "-received", ".git/sandbar/received"};
	for (size_t i = 0; i < COUNT(paths); i++) {
		struct note note = {.remote = &project->remote, .path = paths[i], .text = tree};
		if (download_run(&(struct download){.endpoint = project->remote.endpoint,
						    .uid = project->remote.address.uid,
						    .begin = begin_note,
						    .take = take_note,
						    .context = &note},
				 err) == 0)
			return 0;
		/* The second is for a .git that is a file. */
		if (err->code != E_NOT_FOUND && err->code != E_INVALID)
			return -1;
	}
	err->code = E_NOT_FOUND;
	return -1;
}

static int add_base(struct project *project, const char *mark, const char *tree, struct error *err)
{
	auto_buf struct buf sent = {0};
	if (record_set_base(project, tree, err) < 0 ||
	    record_read(project, RECORD_SENT, &sent, err) < 0)
		return -1;
	buf_append_text(&sent, mark);
	names_add(&sent, tree);
	return record_write(project, RECORD_SENT, sent.data, sent.length, err);
}

static const char *tree_of(const char *entry)
{
	return entry + strspn(entry, APPLIED);
}

int rewind_note_received(struct project *project, const char *tree, struct error *err)
{
	return add_base(project, "", tree, err);
}

int rewind_note_applied(struct project *project, const char *tree, struct error *err)
{
	if (strcmp(tree, project->base) == 0)
		return 0;
	if (add_base(project, APPLIED, tree, err) < 0)
		return -1;
	/* Without it, a rollback only goes back to an older base than it might. */
	auto_script struct script script = {.command = "agree", .arguments = {project->base}};
	struct error ignored;
	script_run(project, &script, &ignored);
	return 0;
}

int rewind_inherit(const struct project *project, struct error *err)
{
	auto_buf struct buf sent = {0};
	auto_buf struct buf unmarked = {0};
	if (record_read(project, RECORD_SENT, &sent, err) < 0)
		return -1;
	names_foreach (&sent, entry)
		names_add(&unmarked, tree_of(entry));
	return record_write(project, RECORD_SENT, buf_text(&unmarked), unmarked.length, err);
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
	auto_buf struct buf received = {0};
	if (read_note(project, &received, err) < 0)
		return err->code == E_NOT_FOUND ? start_afresh(project, err) : -1;
	bool was_base = false;
	bool is_behind = false;
	names_foreach (&sent, entry) {
		bool is_this = strcmp(tree_of(entry), buf_text(&received)) == 0;
		was_base |= is_this;
		is_behind = !is_this && (is_behind || tree_of(entry) == entry);
	}
	if (!was_base || !is_behind)
		return 0;
	complain("%s has gone back to before a sync or an apply; `sandbar sync` sends your edits "
		 "again",
		 project->remote.address.sandbox);
	return rewind_note_received(project, buf_text(&received), err);
}
