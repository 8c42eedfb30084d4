/* News of pods. One thread watches all of a namespace's, for as long as anyone listens. News may be
 * late, so whoever listens asks the API once, after beginning to. */
#pragma once

#include "backends/kubernetes/cluster.h"

#include <sys/queue.h>

struct listener {
	int fd; /* readable while there is news */
	struct pod_watch *watch;
	char *pod_name;
	json_t *news;
	unsigned listing;         /* the latest that had the pod, or that began before we did */
	struct listener *sibling; /* the next for the same pod */
	LIST_ENTRY(listener) entry;
};

struct listener *listener_open(struct cluster *cluster, const struct box *box, struct error *err);
/* The latest description of the pod with this uid, or NULL if there is no news. If the pod seems to
 * have gone, that has "gone": true, and perhaps nothing else. */
json_t *listener_take(struct listener *listener, const char *uid);
/* Safe with NULL. */
void listener_close(struct listener **reference);
