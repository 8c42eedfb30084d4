#include "server/console/console.h"

#include "base/fd.h"
#include "base/log.h"
#include "server/access/access.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

#define FILE_BYTES_MAX (4 * MIB)
/* Trusted Types with no policy: the browser itself refuses to turn a string into markup. */
#define POLICY                                                                                     \
	"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "                \
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "        \
	"require-trusted-types-for 'script'; trusted-types 'none'"

static struct file {
	const char *path;
	const char *name;
	const char *type;
	struct buf content;
} files[] = {
	{.path = "/", .name = "index.html", .type = "text/html; charset=utf-8"},
	{.path = "/console.js", .name = "console.js", .type = "text/javascript; charset=utf-8"},
	{.path = "/console.css", .name = "console.css", .type = "text/css; charset=utf-8"},
	{.path = "/icon.svg", .name = "icon.svg", .type = "image/svg+xml"},
};

static bool is_loaded;

/* Beside the server in a build directory, or else where it was installed. */
static const char *find_directory(char path[PATH_MAX])
{
	size_t length = PATH_MAX;
	if (uv_exepath(path, &length) == 0) {
		char *name = strrchr(path, '/') + 1;
		text_copy(name, PATH_MAX - (size_t)(name - path), "console/");
		if (access(path, X_OK) == 0)
			return path;
	}
	return PKGDATADIR "/console/";
}

void console_load(void)
{
	char room[PATH_MAX];
	const char *directory = find_directory(room);
	for (struct file *file = files; file < files + COUNT(files); file++) {
		auto_free char *path = mem_printf("%s%s", directory, file->name);
		if (file_read_all(path, &file->content, FILE_BYTES_MAX) < 0) {
			log_info("no_console", "missing", path);
			return;
		}
	}
	is_loaded = true;
}

static int check_request(const struct http_request *request, struct error *err)
{
	if (origin_check(request, err) < 0)
		return -1;
	if (is_loaded)
		return 0;
	return fail(err, E_NOT_FOUND,
		    "this server was built without the web console, which takes Node.js to build; "
		    "run `npm ci` in clients/web, build again, and restart the server");
}

bool console_serve(struct http_request *request)
{
	const struct file *file = files;
	while (file < files + COUNT(files) && strcmp(file->path, http_path(request)) != 0)
		file++;
	const char *method = http_method(request);
	if (file == files + COUNT(files) ||
	    (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0))
		return false;
	struct error err;
	if (check_request(request, &err) < 0) {
		http_reply_error(request, &err);
		return true;
	}
	http_set_header(request, "Content-Security-Policy", POLICY);
	http_set_header(request, "Cross-Origin-Opener-Policy", "same-origin");
	http_set_header(request, "Referrer-Policy", "no-referrer");
	http_set_header(request, "Cache-Control", "no-cache");
	http_reply(request, 200, file->type, file->content.data, file->content.length);
	return true;
}
