/* Substrate's names for environments and files, and ours. */
#pragma once

#include "base/id.h"
#include "base/json.h"

#define ATESPACE_DEFAULT "ate-env"
#define PROCESS_ID_PREFIX "proc-"
#define PROCESS_ID_DIGITS 24
/* The longest that startProcess takes: a year. */
#define TIMEOUT_MS_MAX INT64_C(31536000000)

struct env_name {
	char atespace[ID_SIZE];
	char id[ID_SIZE];
};

/* NULL or empty gives the default. */
const char *atespace_or_default(const char *atespace);
bool is_dns_label(const char *text);
/* The id of an environment's sandbox. Fails with E_NOT_FOUND if none could have that name. */
int sandbox_id_for(const char *atespace, const char *id, char sandbox[ID_SIZE], struct error *err);
/* The arguments of createSandbox. */
json_t *sandbox_definition(const char *atespace, const char *id, const char *template);
/* The inverses, from a sandbox as the operations give it. */
struct env_name env_name_of(const json_t *sandbox);
const char *env_template_of(const json_t *sandbox);

/* A path as the operations take it. */
json_t *path_argument(const char *path);
/* The arguments that name a file. Fails for an empty path, and for a relative one that climbs out
 * of the workspace. */
json_t *file_arguments(const char *path, struct error *err);
/* Adds to those of writeFile the mode for a file that is new. 0 stands for the default. */
void add_creation_mode(json_t *args, uint32_t mode);
