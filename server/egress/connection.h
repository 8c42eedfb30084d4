/* One connection out of a sandbox, from the wait for it to its end. */
#pragma once

#include "server/egress/gateway.h"

void egress_await(struct gateway *gateway);
/* Cuts those that the gateway's policy and secrets no longer allow. */
void egress_review(struct gateway *gateway);
