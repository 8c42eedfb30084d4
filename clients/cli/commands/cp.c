/* Works out what goes where, as cp -R does. copy/ moves the bytes. */
#include "base/utf8.h"
#include "clients/cli/command.h"
#include "clients/cli/copy/transfer.h"
#include "clients/cli/display.h"
#include "clients/cli/wait.h"

#include <string.h>
#include <sys/stat.h>

#define EXIT_SIGNALLED 128

struct operand {
	char sandbox[ID_SIZE]; /* empty for a local path */
	const char *path;
};

/* Sources go into `directory`, under `name` or else under their own. */
struct destination {
	char *directory;
	char *name;
};

static void destination_free(struct destination *destination)
{
	free(destination->directory);
	free(destination->name);
}

static struct operand parse_operand(const struct arguments *arguments, const char *text)
{
	if (text[0] == '\0')
		usage_error(arguments, "a path is empty");
	struct operand operand = {.path = text};
	size_t length = strcspn(text, ":/");
	if (text[length] != ':')
		return operand;
	auto_free char *id = mem_printf("%.*s", (int)length, text);
	if (!id_is_valid(id))
		return operand;
	text_copy(operand.sandbox, ID_SIZE, id);
	operand.path = text[length + 1] != '\0' ? text + length + 1 : ".";
	return operand;
}

/* The last component, to be freed. NULL for ".", ".." and "/", which stand for their content. */
static char *own_name(const char *path)
{
	size_t end = strlen(path);
	while (end > 0 && path[end - 1] == '/')
		end--;
	size_t start = end;
	while (start > 0 && path[start - 1] != '/')
		start--;
	if (end - start <= strlen("..") && strspn(path + start, ".") == end - start)
		return NULL;
	return mem_printf("%.*s", (int)(end - start), path + start);
}

static void place(struct destination *destination, const char *path, bool is_directory)
{
	destination->name = is_directory || strrchr(path, '\0')[-1] == '/' ? NULL : own_name(path);
	size_t length = strlen(path) - (destination->name != NULL ? strlen(destination->name) : 0);
	destination->directory =
		length == 0 ? mem_strdup(".") : mem_printf("%.*s", (int)length, path);
}

/* An earlier copy may have brought a link, so one that leads to a file is not written through. */
static int find_local(struct destination *destination, const char *path, struct error *err)
{
	struct stat status;
	bool is_directory = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
	if (!is_directory && lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return fail(err, E_INVALID,
			    "%.300s is a symbolic link or a special file: name a regular file or a "
			    "directory",
			    path);
	place(destination, path, is_directory);
	return 0;
}

static int find_remote(struct destination *destination, const struct remote *remote,
		       const char *path, struct error *err)
{
	auto_free char *route = remote_route(remote, "stat", path);
	auto_free char *query = mem_printf("%s&follow=true", route);
	struct api_request request = {.method = "GET", .path = query, .uid = remote->address.uid};
	auto_json json_t *info = api_call(remote->endpoint, &request, err);
	if (info == NULL && err->code != E_NOT_FOUND)
		return -1;
	auto_buf struct buf real = {0};
	utf8_unescape_name(&real, json_get_text(info, "path", ""));
	bool is_file = json_text_is(info, "type", "file");
	if (is_file && strrchr(path, '\0')[-1] == '/')
		return fail(err, E_INVALID, "%.300s is not a directory", path);
	place(destination, real.length > 0 ? buf_text(&real) : path, info != NULL && !is_file);
	return 0;
}

static int copy_one(const struct remote *remote, struct operand source,
		    const struct destination *destination, const char *label, struct error *err)
{
	auto_free char *own = own_name(source.path);
	const char *name = destination->name != NULL ? destination->name : own;
	if (source.sandbox[0] != '\0')
		return transfer_download(remote, source.path, destination->directory, name, label,
					 err);
	auto_tar_packer struct tar_packer *packer = tar_packer_new();
	tar_packer_add(packer, source.path, name != NULL ? name : "", TAR_TREE);
	return transfer_upload(remote, packer, destination->directory, label, err);
}

/* Returns the operand that names the sandbox. */
static struct operand check_sides(const struct arguments *arguments, struct operand target)
{
	struct operand first = parse_operand(arguments, arguments->operands[0]);
	if ((first.sandbox[0] == '\0') == (target.sandbox[0] == '\0'))
		usage_error(arguments, "exactly one side must be SANDBOX:PATH; write ./ before a "
				       "local name that has a colon");
	for (size_t i = 1; i + 1 < arguments->operand_count; i++)
		if (strcmp(parse_operand(arguments, arguments->operands[i]).sandbox,
			   first.sandbox) != 0)
			usage_error(arguments,
				    "the sources must all be local, or all in one sandbox");
	return first.sandbox[0] != '\0' ? first : target;
}

static int copy(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	size_t source_count = arguments->operand_count - 1;
	struct operand target = parse_operand(arguments, arguments->operands[source_count]);
	bool is_at_home = strcmp(target.path, "~") == 0 || text_starts_with(target.path, "~/");
	if (target.sandbox[0] != '\0' && is_at_home)
		usage_error(arguments, "nothing expands ~ after the colon: give the absolute path, "
				       "or ./~ for that very name");
	struct operand inside = check_sides(arguments, target);
	struct remote remote = {.endpoint = endpoint};
	__attribute__((cleanup(destination_free))) struct destination destination = {0};
	if (address_find_sandbox(&remote.address, endpoint, inside.sandbox, err) < 0 ||
	    (target.sandbox[0] != '\0' ? find_remote(&destination, &remote, target.path, err)
				       : find_local(&destination, target.path, err)) < 0)
		return -1;
	if (source_count > 1 && destination.name != NULL)
		return fail(err, E_INVALID,
			    "%.300s is not a directory: end it with / to have one made",
			    target.path);
	interrupts_catch();
	for (size_t i = 0; i < source_count; i++) {
		const char *source = arguments->operands[i];
		if (copy_one(&remote, parse_operand(arguments, source), &destination,
			     option_given(arguments, "quiet") ? NULL : source, err) < 0)
			return interrupt_pending() != 0 ? EXIT_SIGNALLED + interrupt_pending() : -1;
	}
	if (option_given(arguments, "json")) {
		auto_json json_t *result = json_pack("{s:s, s:I}", "sandbox", inside.sandbox,
						     "copied", (json_int_t)source_count);
		display_json(result);
	}
	return EXIT_SUCCESS;
}

const struct command cp_command = {
	.name = "cp",
	.synopsis = "[OPTION...] [SANDBOX:]SOURCE... [SANDBOX:]DESTINATION",
	.summary = "Copy files and directories into or out of a sandbox",
	.options = {{"quiet", 'q', NULL, "show no progress"},
		    {"recursive", 'r', NULL,
		     "changes nothing: directories are always copied whole"},
		    JSON_OPTION},
	.examples = {{"into /workspace", "sandbar cp data.csv src work:"},
		     {"back out", "sandbar cp work:out/report.pdf ."}},
	.operands_min = 2,
	.operands_max = SIZE_MAX,
	.run = copy,
};
