#include "backends/bubblewrap/backend.h"

#include "backends/box_files.h"
#include "backends/bubblewrap/arguments.h"
#include "backends/bubblewrap/identity.h"
#include "backends/bubblewrap/launch.h"
#include "backends/bubblewrap/sharing.h"
#include "backends/record.h"

static int create(const struct box *box, struct error *err)
{
	if (identity_create(box->directory, box->settings, err) < 0)
		return -1;
	return sharing_check(box, box->directory, err);
}

static int probe(const struct box *box, struct error *err)
{
	return create(box, err) < 0 ? -1 : launch_trial(box, err);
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
	.probe = probe,
	.create = create,
	.start = launch_guest,
	.connect = box_connect,
	.stop = record_stop,
	.destroy = destroy,
};
