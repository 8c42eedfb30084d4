/* A container engine of the test's own, with a loopback interface of its own. A test has one. */
#pragma once

#include "tests/support/e2e.h"

#define REGISTRY "127.0.0.1:5000"

/* "docker" or "podman". Returns once it answers. */
void daemon_start(const char *name);
json_t *daemon_template(const char *image);
/* Ends Docker's daemon, which leaves its containers running; and starts it again. */
void daemon_hold(void);
void daemon_release(void);
/* To a process, by the number that the engine knows it by. */
void daemon_signal(const char *signal_name, const char *pid);

/* The output of Docker's client, which must succeed. */
#define docker(...) daemon_run(LIST("docker", __VA_ARGS__))
/* The same for any program, in the engine's network. */
const char *daemon_run(const char *const *argv);
/* At REGISTRY. */
void registry_start(void);
