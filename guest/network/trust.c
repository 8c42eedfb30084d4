#include "guest/network/trust.h"

#include "base/fd.h"
#include "base/link.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_BYTES_MAX (4 * MIB)

static const char *const system_files[] = {
	"/etc/ssl/certs/ca-certificates.crt",
	"/etc/pki/tls/certs/ca-bundle.crt",
	"/etc/ssl/ca-bundle.pem",
	"/etc/ssl/cert.pem",
};

static const struct {
	const char *name;
	bool adds; /* to the program's own roots, where the others replace them */
} variables[] = {
	{"SSL_CERT_FILE", false},      {"CURL_CA_BUNDLE", false}, {"GIT_SSL_CAINFO", false},
	{"REQUESTS_CA_BUNDLE", false}, {"PIP_CERT", false},       {"AWS_CA_BUNDLE", false},
	{"CARGO_HTTP_CAINFO", false},  {"DENO_CERT", true},       {"NODE_EXTRA_CA_CERTS", true},
};

static json_t *trust;
static bool is_written;
static struct stat roots_as_copied;

/* NULL, and a zeroed `status`, if the image has none. */
static const char *find_roots(struct stat *status)
{
	for (size_t i = 0; i < COUNT(system_files); i++)
		if (stat(system_files[i], status) == 0 && status->st_size > 0)
			return system_files[i];
	*status = (struct stat){0};
	return NULL;
}

/* The workload may have put a FIFO there. */
static bool append_file(struct buf *out, const char *path)
{
	auto_fd int fd = path != NULL ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
	auto_buf struct buf content = {0};
	struct stat status;
	if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
	    fd_read_all(fd, &content, FILE_BYTES_MAX) < 0)
		return false;
	if (strstr(buf_text(out), buf_text(&content)) == NULL)
		buf_printf(out, "%s\n", buf_text(&content));
	return true;
}

/* Named by the authority, since sandboxes of several servers may share a machine's directory. */
static char *bundle_path(bool adds)
{
	return mem_printf(LINK_PRESETS "/%s-%s.pem", adds ? "authority" : "roots",
			  json_get_text(trust, "id", ""));
}

/* A program may be reading the one that it replaces. */
static int replace_file(const char *path, const struct buf *content)
{
	auto_free char *draft = mem_printf("%s.XXXXXX", path);
	mkdir(LINK_PRESETS, 0755);
	auto_fd int fd = mkostemp(draft, O_CLOEXEC);
	if (fd >= 0 && fchmod(fd, 0444) == 0 &&
	    fd_write_all(fd, content->data, content->length) == 0 && rename(draft, path) == 0)
		return 0;
	if (fd >= 0)
		unlink(draft);
	return -1;
}

/* It also holds whatever the image's own variables named. */
static int write_bundle(const char *path, bool adds)
{
	auto_buf struct buf bundle = {0};
	if (!adds && !append_file(&bundle, find_roots(&roots_as_copied)))
		buf_printf(&bundle, "%s\n", json_get_text(trust, "roots", ""));
	for (size_t i = 0; i < COUNT(variables); i++)
		if (variables[i].adds == adds)
			append_file(&bundle, getenv(variables[i].name));
	buf_append_text(&bundle, json_get_text(trust, "certificate", ""));

	return replace_file(path, &bundle);
}

static void add_bundle(json_t *env, bool adds, bool is_current)
{
	auto_free char *path = bundle_path(adds);
	if ((!is_current || access(path, R_OK) < 0) && write_bundle(path, adds) < 0) {
		is_written = false;
		/* Programs would then trust nobody. */
		if (access(path, R_OK) < 0)
			return;
	}
	for (size_t i = 0; i < COUNT(variables); i++)
		if (variables[i].adds == adds)
			json_object_set_new(env, variables[i].name, json_string(path));
}

void trust_set(json_t *wanted)
{
	json_decref(trust);
	trust = json_incref(wanted);
	is_written = false;
}

json_t *trust_add_variables(json_t *env)
{
	json_t *all = json_object();
	if (trust != NULL) {
		struct stat roots;
		find_roots(&roots);
		bool is_current = is_written && roots.st_size == roots_as_copied.st_size &&
				  roots.st_mtime == roots_as_copied.st_mtime;
		is_written = true;
		add_bundle(all, false, is_current);
		add_bundle(all, true, is_current);
		json_object_update(all, json_object_get(trust, "env"));
	}
	json_object_update(all, env);
	return all;
}
