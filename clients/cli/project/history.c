#include "clients/cli/project/history.h"

#include "base/fd.h"
#include "base/utf8.h"
#include "clients/cli/project/git_config.h"
#include "clients/cli/project/listing.h"
#include "clients/cli/project/local_files.h"

#include <errno.h>
#include <unistd.h>

#define FILE_BYTES_MAX (1024 * MIB)

struct packing {
	struct git git;
	const char *parcel;
	struct buf wanted; /* a line for each commit or tag to send */
	struct buf known;  /* the same, as lines that exclude them next time */
	bool is_partial;
};

static int put(const struct packing *packing, const char *name, const struct buf *content,
	       struct error *err)
{
	return file_write(packing->parcel, name, content->data, content->length, err);
}

static void want(struct packing *packing, const char *line)
{
	int length = (int)strcspn(line, " ");
	buf_printf(&packing->wanted, "%.*s\n", length, line);
	buf_printf(&packing->known, "^%.*s\n", length, line);
}

static int put_refs(struct packing *packing, struct error *err)
{
	auto_buf struct buf refs = {0};
	struct git git = packing->git;
	git.output = &refs;
	if (git_run(&git, err, "for-each-ref", "--format=%(objectname) %(refname) %(symref)",
		    "refs/heads", "refs/tags", "refs/remotes") < 0 ||
	    put(packing, "refs", &refs, err) < 0)
		return -1;
	for (char *rest = (char *)buf_text(&refs), *line; (line = strsep(&rest, "\n")) != NULL;)
		if (line[0] != '\0')
			want(packing, line);
	return 0;
}

static int put_head(struct packing *packing, struct error *err)
{
	struct git git = packing->git;
	git.may_say_no = true;
	auto_free char *name = git_line(&git, err, "symbolic-ref", "-q", "HEAD");
	auto_free char *commit =
		name == NULL ? NULL : git_line(&git, err, "rev-parse", "-q", "--verify", "HEAD");
	if (commit == NULL)
		return -1;
	if (commit[0] != '\0') {
		want(packing, commit);
		/* Without its tree, all that the index names would be sent each time. */
		buf_printf(&packing->known, "^%s^{tree}\n", commit);
	}
	auto_buf struct buf head = {0};
	buf_printf(&head, "%s %s\n", name[0] == '\0' ? "HEAD" : name, commit);
	return put(packing, "head", &head, err);
}

static int put_settings(struct packing *packing, struct error *err)
{
	auto_buf struct buf settings = {0};
	auto_buf struct buf pairs = {0};
	auto_buf struct buf rules = {0};
	struct git git = packing->git;
	git.output = &settings;
	if (git_run(&git, err, "config", "-z", "--list") < 0 ||
	    ignore_rules_read(git.directory, NULL, &rules, err) < 0)
		return -1;
	git_config_filter(&settings, &pairs);
	names_foreach (&settings, setting)
		packing->is_partial |= strstr(setting, ".promisor\ntrue") != NULL ||
				       strstr(setting, "extensions.partialclone\n") == setting;
	if (packing->is_partial && file_write(packing->parcel, "promisor", "", 0, err) < 0)
		return -1;
	return put(packing, "config", &pairs, err) < 0 ? -1 : put(packing, "exclude", &rules, err);
}

/* Copies the file whose path `git rev-parse` gives for these arguments, if there is one. */
static int put_git_file(const struct packing *packing, const char *option, const char *argument,
			struct error *err)
{
	auto_free char *path = git_line(&packing->git, err, "rev-parse", "--path-format=absolute",
					option, argument);
	auto_buf struct buf content = {0};
	if (path == NULL)
		return -1;
	if (file_read_all(path, &content, FILE_BYTES_MAX) < 0)
		return errno == ENOENT ? 0 : fail_errno(err, "cannot read %s", path);
	return put(packing, strrchr(path, '/') + 1, &content, err);
}

static int put_objects(const struct packing *packing, const char *excluded, struct error *err)
{
	auto_buf struct buf revisions = {0};
	buf_append(&revisions, packing->wanted.data, packing->wanted.length);
	buf_append_text(&revisions, excluded);
	auto_free char *pack = mem_printf("%s/pack", packing->parcel);
	struct git git = packing->git;
	git.input = &revisions;
	git.output_path = pack;
	return git_run(&git, err, "pack-objects", "-q", "--stdout", "--revs", "--indexed-objects",
		       "--delta-base-offset",
		       packing->is_partial ? "--missing=allow-promisor" : NULL);
}

static int put_all(struct packing *packing, const char *excluded, struct error *err)
{
	auto_free char *format = mem_printf("%s/format", packing->parcel);
	struct git git = packing->git;
	git.output_path = format;
	if (git_run(&git, err, "rev-parse", "--show-object-format") < 0 ||
	    put_refs(packing, err) < 0 || put_head(packing, err) < 0 ||
	    put_settings(packing, err) < 0 ||
	    put_git_file(packing, "--git-path", "index", err) < 0 ||
	    put_git_file(packing, "--shared-index-path", NULL, err) < 0 ||
	    put_git_file(packing, "--git-path", "shallow", err) < 0 ||
	    put_git_file(packing, "--git-path", "info/sparse-checkout", err) < 0)
		return -1;
	if (put_objects(packing, excluded, err) == 0)
		return 0;
	/* What was sent earlier may since have been pruned here. */
	return excluded[0] == '\0' ? -1 : put_objects(packing, "", err);
}

int history_pack(const struct project *project, const char *prefix, const char *parcel,
		 json_t *tips, struct error *err)
{
	if (directory_create(parcel, 0700) < 0)
		return fail_errno(err, "cannot create %s", parcel);
	if (file_write(parcel, "path", prefix, strlen(prefix), err) < 0)
		return -1;
	auto_free char *directory = mem_printf("%s/%s", project->directory, prefix);
	auto_buf struct buf key = {0};
	utf8_escape_name(&key, prefix, strlen(prefix));
	struct packing packing = {.git.directory = directory, .parcel = parcel};
	int result = put_all(&packing, json_get_text(tips, buf_text(&key), ""), err);
	json_object_set_new(tips, buf_text(&key), json_string(buf_text(&packing.known)));
	buf_free(&packing.wanted);
	buf_free(&packing.known);
	return result < 0 ? error_wrap(err, "cannot copy the history of %s", directory) : 0;
}
