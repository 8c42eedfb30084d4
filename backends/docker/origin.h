/* An origin is what a container with a snapshot's files is made from: a tag in the engine, and a
 * directory in that of a box or a snapshot. Each has a tag of its own, so the engine keeps an image
 * for as long as any of them needs it. */
#pragma once

#include "backends/backend.h"

/* The directory of the one in use. */
#define ORIGIN "origin"
#define ORIGIN_REPOSITORY "localhost/sandbar-snapshot"
/* An engine is silent while it copies. */
#define COPY_PATIENCE_MS (60 * 60 * 1000)

/* Makes the directory `name`, and notes a new tag there for the caller to give to an image. */
json_t *origin_begin(const struct box *box, const char *name, struct error *err);
/* Of a volume's archive, by its place in the record. The caller frees it. */
char *origin_volume_path(const struct box *box, const char *name, size_t index);
/* Returns 1 if such an archive leaves out the volume's own directory. Docker restores that one's
 * mode only if it is in the archive, and Podman unpacks into a volume only if it is not. */
box_action origin_volume_is_bare;
/* Completes it with its record, {Env, Volumes}, which lists variables and paths. */
int origin_end(const struct box *box, const char *name, const json_t *record, struct error *err);
/* Makes `name` in `to` the same as the ORIGIN of `from`, or empty if that has none. */
int origin_copy(const struct box *from, const struct box *to, const char *name, struct error *err);
/* With its volumes, which no container may have. Fine if part or all of it is missing. */
int origin_remove(const struct box *box, const char *name, struct error *err);

/* Whether the box's container is to be made from its ORIGIN. The rest is only for such a box. */
bool origin_is_used(const struct box *box);
/* Returns 1, 0 or -1. */
box_action origin_is_in_engine;
/* The engine's description of its image. */
json_t *origin_image(const struct box *box, struct error *err);
/* Adds its variables and volumes to the description of a new container. */
int origin_describe(const struct box *box, json_t *description, struct error *err);
box_action origin_fill_volumes;
