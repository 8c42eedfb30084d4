/* A box's pod, which lasts for one boot. */
#pragma once

#include "backends/kubernetes/cluster.h"

/* As the API has it now. One that does not exist is {"gone": true}. */
json_t *pod_fetch(struct cluster *cluster, const struct box *box, struct error *err);

/* The backend's actions. */
box_action pod_start;
box_action pod_stop;
