/* The objects that the backend makes. */
#pragma once

#include "backends/backend.h"

/* Of the pod and of the volume's claim, with the box's name. */
#define KUBE_NAME "sandbar-%s"
#define KUBE_CONTAINER "sandbox"
/* deploy/kubernetes/ has these too. */
#define KUBE_LABEL "app.kubernetes.io/managed-by"
#define KUBE_LABEL_VALUE "sandbar"
#define KUBE_POLICY "sandbar-deny-all"

json_t *manifest_of_policy(void);
json_t *manifest_of_claim(const struct box *box);
json_t *manifest_of_pod(const struct box *box);
