#include "backends/box_files.h"
#include "backends/bubblewrap/arguments.h"
#include "backends/bubblewrap/identity.h"
#include "backends/bubblewrap/launch.h"
#include "backends/bubblewrap/sharing.h"
#include "backends/limits/limits.h"
#include "backends/options.h"
#include "backends/record.h"

static int check(const json_t *definition, struct error *err)
{
	return options_check(definition, (const struct backend_option[]){{0}}, err);
}

static int create(const struct box *box, struct error *err)
{
	struct cgroups cgroups;
	if (identity_create(box->directory, box->settings, err) < 0 ||
	    cgroups_open(box, LIMIT_ALL, &cgroups, err) < 0)
		return -1;
	cgroups_close(&cgroups);
	return sharing_check(box, box->directory, err);
}

static int probe(const struct box *box, struct error *err)
{
	return create(box, err) < 0 ? -1 : launch_trial(box, err);
}

static int stop(const struct box *box, struct error *err)
{
	return record_stop(box, err) < 0 ? -1 : cgroups_remove(box, err);
}

static int destroy(const struct box *box, struct error *err)
{
	identity_release(box->directory);
	return 0;
}

const struct backend bubblewrap_backend = {
	.name = "bubblewrap",
	.capabilities = (const char *const[]){NULL},
	.interior = &bubblewrap_interior,
	.keeps_files_here = true,
	.check = check,
	.probe = probe,
	.create = create,
	.start = launch_guest,
	.connect = box_connect,
	.stop = stop,
	.destroy = destroy,
};
