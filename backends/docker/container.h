/* A box's container, which lasts from the first boot until the box is destroyed or rolled back. Its
 * writable layer holds all of the sandbox's files. */
#pragma once

#include "backends/docker/api.h"

/* With the box's name. */
#define DOCKER_NAME "sandbar-%s"
#define DOCKER_PATH "/containers/" DOCKER_NAME
/* Its value is the box's directory. A container without that is never touched. */
#define DOCKER_LABEL "sandbar.box"
#define DOCKER_POLL_MS 10

/* A file in the box's directory says how far the container has got. */
enum docker_stage {
	DOCKER_UNASKED, /* so the engine, which may not even exist, has nothing of this box */
	DOCKER_ASKED,   /* it may be there, or be about to; it has never run */
	DOCKER_MADE,
};

enum docker_stage docker_stage(const struct box *box);
int docker_set_stage(const struct box *box, enum docker_stage stage, struct error *err);

/* Gets its description. It must be there. */
int docker_find(const struct box *box, struct docker_reply *reply, struct error *err);
/* While the file `mark` is recent, waits for something that an earlier server asked for. */
int docker_await_late(const struct box *box, const char *mark, box_action *is_there,
		      struct error *err);
/* Fine if there is none. */
box_action docker_remove;

/* The backend's actions. */
box_action docker_start;
box_action docker_connect;
box_action docker_stop;
box_action docker_destroy;
