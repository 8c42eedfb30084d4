/* In older releases of gVisor a terminal sends no signals: Ctrl-C is a byte like any other. Only a
 * member of its session can learn the foreground group, so there each terminal has a signaller: a
 * process in the session that sends what the guest asks for through a pipe. */
#pragma once

#include <stdbool.h>

bool signaller_is_needed(void);
/* For the leader of a new session. Takes the terminal for it too. The signaller ends when the pipe
 * does. Fails with -1 and errno. */
int signaller_start(int slave, int requests);
/* `echo` is the control character to show, or 0. */
void signaller_ask(int requests, int signal, char echo);
