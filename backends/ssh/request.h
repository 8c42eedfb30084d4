/* Asking `sandbar-remote` on the box's host, after uploading it if need be. */
#pragma once

#include "backends/backend.h"
#include "backends/ssh/connection.h"

/* Returns the connection once the action has succeeded. After "connect", it carries the link. */
struct ssh_connection *remote_ask(const struct box *box, const struct box *snapshot,
				  const char *action, struct error *err);
