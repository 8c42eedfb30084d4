/* What a caller may do, beyond the role that the table of operations asks for. */
#pragma once

#include "sessions/operation.h"

/* For every call, before and after its arguments are checked against their schema. */
int authorise_operation(struct call *call, struct error *err);
int authorise_arguments(struct call *call, struct error *err);

/* An operator moves to the tenant. Anyone else must be there already. */
int access_enter_tenant(struct caller *caller, const char *tenant, struct error *err);
/* Whether the caller may know of a sandbox, or of something that was taken of it. */
bool access_sees(const struct caller *caller, const char *tenant, const char *sandbox_uid);
