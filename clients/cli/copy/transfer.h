/* Streams files into and out of a sandbox as tar, in flat memory. After a broken connection a
 * transfer starts again, which is harmless since each file is replaced whole.
 *
 * These wait, so they are not for callbacks. They give up on an interrupt. */
#pragma once

#include "base/tar/pack.h"
#include "clients/cli/api.h"

struct remote {
	struct endpoint *endpoint;
	struct process_address address; /* only its sandbox */
};

/* The URL path of a file route such as "stat", with its first argument. The caller frees it. */
char *remote_route(const struct remote *remote, const char *route, const char *path);

/* Unpacks what the packer holds into `directory`, which is made if it is missing. With a `label`,
 * here and below, progress is shown on a terminal. */
int transfer_upload(const struct remote *remote, struct tar_packer *packer, const char *directory,
		    const char *label, struct error *err);
/* Copies `path` to `name` in the local `directory`, and writes nothing else. If `name` is NULL, it
 * copies the content of `path` into the directory. */
int transfer_download(const struct remote *remote, const char *path, const char *directory,
		      const char *name, const char *label, struct error *err);
