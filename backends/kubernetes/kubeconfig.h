/* One context of a kubeconfig file, or the pod's own service account in the same terms. */
#pragma once

#include "base/json.h"

/* Gives {context, namespace, cluster, user}, the last two with a kubeconfig's members, and their
 * paths absolute. `path` is NULL for the service account, and `context` for the current one. */
json_t *kubeconfig_read(const char *path, const char *context, struct error *err);
/* Appends the member NAME-data, decoded, or else the file that NAME names. Nothing if neither is
 * there. */
int kubeconfig_content(const json_t *entry, const char *name, struct buf *out, struct error *err);
/* Appends a file's one word. */
int kubeconfig_word(const char *path, struct buf *out, struct error *err);
