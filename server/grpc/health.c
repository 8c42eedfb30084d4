/* The standard health service. While the server answers, all its services do. */
#include "schema/proto/grpc/health/v1/health.pb-c.h"
#include "server/grpc/methods.h"

#include <string.h>

#define STATUS(name) GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__SERVING_STATUS__##name

/* The empty name stands for the whole server. */
static bool is_known(const Grpc__Health__V1__HealthCheckRequest *request)
{
	for (const struct rpc_method *method = rpc_methods; method->service != NULL; method++)
		if (strcmp(method->service->name, request->service) == 0)
			return true;
	return request->service[0] == '\0';
}

/* The status never changes, so this leaves the call open and says no more. */
void health_watch(struct rpc *rpc)
{
	Grpc__Health__V1__HealthCheckResponse reply = GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__INIT;
	reply.status = is_known(rpc->message) ? STATUS(SERVING) : STATUS(SERVICE_UNKNOWN);
	rpc_send(rpc, &reply.base);
}

void health_check(struct rpc *rpc)
{
	if (!is_known(rpc->message)) {
		rpc_refuse(rpc, GRPC_NOT_FOUND, "unknown service");
		return;
	}
	health_watch(rpc);
	rpc_succeed(rpc);
}
