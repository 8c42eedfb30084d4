/* One namespace of one cluster. It lasts as long as the server, and any thread may use it. */
#pragma once

#include "backends/backend.h"
#include "backends/kubernetes/login.h"

#include <pthread.h>

struct cluster {
	char *kubeconfig; /* NULL for the service account */
	char *context;
	char *namespace;
	atomic_bool has_answered;
	struct pod_watch *watch; /* watch.c's */
	pthread_mutex_t lock;    /* for `login` */
	struct login *login;
};

/* Where the box was pinned, or else where its definition now leads. */
struct cluster *cluster_of(const struct box *box, struct error *err);
struct login *cluster_login(struct cluster *cluster, struct error *err);
/* The API server has refused it, so the next one is made afresh. */
void cluster_discard_login(struct cluster *cluster, const struct login *login);

/* A box is pinned before anything is made for it, so that it stays where it is when the
 * kubeconfig's current context changes. One that is not pinned has nothing in any cluster. */
int cluster_pin(const struct box *box, const struct cluster *cluster, struct error *err);
box_action cluster_unpin;
bool cluster_is_pinned(const struct box *box);
