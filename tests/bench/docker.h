/* A Docker daemon of the measurement's own, as the engines' tests have. */
#pragma once

#include <stdbool.h>

/* It holds only BusyBox. */
#define DOCKER_IMAGE "busybox-only"

/* Points the docker command at it. Where it cannot run, prints why and returns false. */
bool docker_start(void);
/* Ends its containers too. */
void docker_stop(void);
