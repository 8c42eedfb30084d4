/* What a pod's description says of its guest, in Kubernetes' own words. */
#pragma once

#include "base/json.h"

enum pod_stage {
	POD_UNSCHEDULED,
	POD_STARTING,
	POD_RUNNING,
	POD_OVER, /* it has ended, is being deleted, or will never start */
};

/* `why` gets the reason for any stage but POD_RUNNING, or stays empty. */
enum pod_stage pod_stage(const json_t *pod, struct buf *why);
