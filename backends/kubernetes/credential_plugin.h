/* A kubeconfig's `exec`: a program that gives a token or a certificate, as cloud providers use. */
#pragma once

#include "base/json.h"

/* Gives the `status` of the ExecCredential that it prints. */
json_t *credential_plugin_run(const json_t *plugin, const json_t *cluster, struct error *err);
/* When that expires, by the wall clock. INT64_MAX if it does not say. */
int64_t credential_expiry_ms(const json_t *status);
