#pragma once

/* Tells a service manager that the server listens, if $NOTIFY_SOCKET names one. */
void readiness_announce(void);
/* Call before any thread or child starts: an engine such as runc would take the variable for its
 * own. */
void readiness_prepare(void);
