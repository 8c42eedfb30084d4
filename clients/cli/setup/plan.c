#include "clients/cli/setup/plan.h"

#include "clients/cli/setup/setting.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static bool entry_is_valid(const json_t *entry)
{
	const json_t *records = json_object_get(entry, "changes");
	size_t index;
	json_t *record;
	json_array_foreach (records, index, record)
		if (!setting_record_is_valid(record))
			return false;
	return json_is_array(records);
}

static int load_journal(struct plan *plan, int project, struct error *err)
{
	plan->journal =
		(struct document){.project = project, .name = JOURNAL_NAME, .format = &json_format};
	if (document_load(&plan->journal, err) < 0)
		return -1;
	const char *name;
	json_t *entry;
	json_object_foreach (plan->journal.content, name, entry)
		if (!entry_is_valid(entry))
			return fail(err, E_INVALID,
				    JOURNAL_NAME " is damaged; restore or remove it");
	return 0;
}

static struct planned_file *add_file(struct plan *plan, const char *name,
				     const struct format *format, struct error *err)
{
	struct planned_file *file = &plan->files[plan->count++];
	file->document =
		(struct document){.project = plan->journal.project, .name = name, .format = format};
	file->report = json_array();
	return document_load(&file->document, err) < 0 ? NULL : file;
}

static int set_up_file(struct plan *plan, const struct harness_file *wanted,
		       const struct launcher *launcher, struct error *err)
{
	struct stat status;
	bool has_other =
		wanted->other_name != NULL && fstatat(plan->journal.project, wanted->other_name,
						      &status, AT_SYMLINK_NOFOLLOW) == 0;
	const char *name = has_other ? wanted->other_name : wanted->name;
	struct planned_file *file = add_file(plan, name, wanted->format, err);
	if (file == NULL)
		return -1;
	struct document *document = &file->document;
	auto_json json_t *entry = json_incref(json_object_get(plan->journal.content, name));
	if (entry == NULL || !document->exists) {
		bool created_folder =
			!document->folder_exists || json_get_bool(entry, "created_folder");
		json_decref(entry);
		entry = json_pack("{s:b, s:b, s:[]}", "created", !document->exists,
				  "created_folder", created_folder, "changes");
	}
	json_t *records = json_object_get(entry, "changes");
	auto_json json_t *settings = wanted->settings(launcher);
	size_t index;
	json_t *setting;
	json_array_foreach (settings, index, setting)
		if (setting_apply(document, setting, records, file->report, err) < 0)
			return -1;
	const char *objection = wanted->objection ? wanted->objection(document->content) : NULL;
	if (objection != NULL)
		return fail(err, E_CONFLICT, "in %s, %s", name, objection);
	if (json_array_size(records) > 0)
		json_object_set(plan->journal.content, name, entry);
	return 0;
}

int plan_setup(struct plan *plan, int project, const struct harness *harness,
	       const struct launcher *launcher, struct error *err)
{
	if (load_journal(plan, project, err) < 0)
		return -1;
	for (size_t i = 0; i < HARNESS_FILES_MAX && harness->files[i].name != NULL; i++)
		if (set_up_file(plan, &harness->files[i], launcher, err) < 0)
			return -1;
	return 0;
}

static int undo_file(struct plan *plan, const char *name, const struct format *format,
		     struct error *err)
{
	const json_t *entry = name == NULL ? NULL : json_object_get(plan->journal.content, name);
	if (entry == NULL)
		return 0;
	struct planned_file *file = add_file(plan, name, format, err);
	if (file == NULL)
		return -1;
	const json_t *records = json_object_get(entry, "changes");
	for (size_t i = json_array_size(records); i-- > 0;)
		if (setting_undo(&file->document, json_array_get(records, i), file->report, err) <
		    0)
			return -1;
	const char *rest = buf_text(&file->document.text);
	file->deletes = json_get_bool(entry, "created") && rest[strspn(rest, "{} \t\r\n")] == '\0';
	file->deletes_folder = json_get_bool(entry, "created_folder");
	json_object_del(plan->journal.content, name);
	return 0;
}

/* The journal may have come with a clone, so it never chooses which files are touched. */
int plan_undo(struct plan *plan, int project, const struct harness *harness, struct error *err)
{
	plan->undoes = true;
	if (load_journal(plan, project, err) < 0)
		return -1;
	for (size_t i = 0; i < HARNESS_FILES_MAX; i++) {
		const struct harness_file *file = &harness->files[i];
		if (undo_file(plan, file->name, file->format, err) < 0 ||
		    undo_file(plan, file->other_name, file->format, err) < 0)
			return -1;
	}
	return 0;
}

static int save_journal(struct document *journal, struct error *err)
{
	if (json_object_size(journal->content) == 0)
		return document_delete(journal, false, err);
	journal->text.length = 0;
	json_append(&journal->text, journal->content);
	buf_append_u8(&journal->text, '\n');
	return document_save(journal, err);
}

/* If this stops midway, the journal covers all that is in the files. */
int plan_carry_out(struct plan *plan, struct error *err)
{
	if (!plan->undoes && save_journal(&plan->journal, err) < 0)
		return -1;
	for (size_t i = 0; i < plan->count; i++) {
		struct planned_file *file = &plan->files[i];
		if ((file->deletes ? document_delete(&file->document, file->deletes_folder, err)
				   : document_save(&file->document, err)) < 0)
			return -1;
	}
	return plan->undoes ? save_journal(&plan->journal, err) : 0;
}

void plan_free(struct plan *plan)
{
	for (size_t i = 0; i < plan->count; i++) {
		document_free(&plan->files[i].document);
		json_decref(plan->files[i].report);
	}
	document_free(&plan->journal);
}
