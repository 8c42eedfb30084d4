#include "base/tar/pack.h"
#include "base/tar/unpack.h"
#include "guest/files/files.h"
#include "guest/files/path.h"

static int add_source(struct tar_packer *packer, const json_t *args, struct error *err)
{
	auto_free char *path = path_from_args(args, "path", err);
	auto_free char *name = name_from_args(args, "name");
	if (path == NULL)
		return -1;
	if (name[0] != '\0' && (path_names_directory(name) || path_name(name) != name))
		return fail(err, E_INVALID, "\"name\" must be one plain file name");
	struct stat status;
	if (stat(path, &status) < 0)
		return fail_errno(err, "cannot read %s", path);
	bool needs_name = name[0] == '\0' && !S_ISDIR(status.st_mode);
	tar_packer_add(packer, path, needs_name ? path_name(path) : name, TAR_TREE);
	return 0;
}

json_t *archive_read(struct job *job, const json_t *args, struct error *err)
{
	auto_tar_packer struct tar_packer *packer = tar_packer_new();
	/* After the head, a failure can only break the reply off. The survey finds most before. */
	struct tar_survey survey;
	if (add_source(packer, args, err) < 0 || tar_packer_survey(packer, &survey, err) < 0 ||
	    job_send_head(job, json_pack("{s:I}", "estimate", (json_int_t)survey.bytes), err) < 0)
		return NULL;
	auto_buf struct buf piece = {0};
	for (int more = 1; more > 0; piece.length = 0) {
		more = tar_pack(packer, &piece, err);
		if (more < 0 || job_send(job, piece.data, piece.length, err) < 0)
			return NULL;
	}
	return json_object();
}

json_t *archive_write(struct job *job, const json_t *args, struct error *err)
{
	auto_free char *path = path_from_args(args, "path", err);
	job_defer_cancel();
	auto_tar_unpacker struct tar_unpacker *unpacker =
		path == NULL ? NULL : tar_unpacker_new(path, NULL, err);
	if (unpacker == NULL)
		return NULL;
	const uint8_t *data;
	ssize_t got;
	while ((got = job_read(job, &data, err)) > 0)
		if (tar_unpack(unpacker, data, (size_t)got, err) < 0)
			return NULL;
	struct tar_totals totals;
	if (got < 0 || tar_unpack_end(unpacker, &totals, err) < 0)
		return NULL;
	return json_pack("{s:o, s:I, s:I, s:I}", "path", path_to_json(path), "entries",
			 (json_int_t)totals.entries, "bytes", (json_int_t)totals.bytes, "skipped",
			 (json_int_t)totals.skipped);
}
