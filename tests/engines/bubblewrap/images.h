/* What the tests of images share. */
#pragma once

#include "tests/e2e/backends/host_files.h"
#include "tests/engines/engine.h"

/* Runs a function of images.py. */
#define IMAGES(...) LIST("python3", source_path("tests/engines/bubblewrap/images.py"), __VA_ARGS__)
#define images_build(...) assert_exit(program_wait(program_start(.argv = IMAGES(__VA_ARGS__))), 0)

/* Starts a server as an ordinary user, who then owns the test's directory. */
void server_start_rootless(void);
/* Gives the default template this image. A path after a prefix starts in the test's directory. */
void template_use_image(const char *prefix, const char *name);
/* Tries to create a sandbox. */
struct reply *sandbox_attempt(const char *id);
/* Creates one, and gives the output of a command in it. */
const char *sandbox_first_output(const char *id, const char *command);
/* The whole and partial images in the state directory. */
int images_count(void);
