#include "backends/limits/limits.h"

int cgroups_open(const struct box *box, unsigned kinds, struct cgroups *cgroups, struct error *err)
{
	*cgroups = (struct cgroups){0};
	return 0;
}

int cgroups_enter(const struct cgroups *cgroups)
{
	return 0;
}

void cgroups_close(struct cgroups *cgroups)
{
}

int cgroups_remove(const struct box *box, struct error *err)
{
	return 0;
}

int disk_attach(const struct box *box, struct error *err)
{
	return 0;
}

int disk_remove(const struct box *box, struct error *err)
{
	return 0;
}
