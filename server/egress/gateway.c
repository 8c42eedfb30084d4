#include "server/egress/gateway.h"

#include "base/map.h"
#include "server/egress/connection.h"

/* More connections wait in the sandbox's own kernel queue. */
#define CONNECTIONS_MAX 256
#define AWAITED 2

static struct map gateways;

void gateway_refill(struct gateway *gateway)
{
	while (!gateway->link_broken && !timer_is_running(gateway->retry) &&
	       gateway->awaited < AWAITED && gateway->count < CONNECTIONS_MAX)
		egress_await(gateway);
	if (gateway->count > 0 || !gateway->link_broken)
		return;
	map_remove(&gateways, TEXT_KEY(gateway->uid));
	timer_free(gateway->retry);
	json_decref(gateway->policy);
	free(gateway);
}

static void on_retry(void *gateway)
{
	gateway_refill(gateway);
}

void gateway_set_policy(const char *sandbox, const char *uid, json_t *policy)
{
	struct gateway *gateway = map_get(&gateways, TEXT_KEY(uid));
	if (gateway == NULL) {
		gateway = mem_alloc(sizeof *gateway);
		text_copy(gateway->uid, sizeof gateway->uid, uid);
		gateway->retry = timer_new(on_retry, gateway);
		map_put(&gateways, TEXT_KEY(uid), gateway);
	}
	/* A warm sandbox gets a new id when it is claimed. */
	text_copy(gateway->sandbox, sizeof gateway->sandbox, sandbox);
	json_decref(gateway->policy);
	gateway->policy = json_incref(policy);
	gateway->link_broken = false;
	egress_review(gateway);
	gateway_refill(gateway);
}
