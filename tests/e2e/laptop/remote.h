/* A box behind an sshd, and a laptop whose ssh knows it as "box". */
#pragma once

#include "tests/support/cli.h"
#include "tests/support/sshd.h"

/* The MCP tests have their own use for this name. */
#undef shell_start
#include "tests/e2e/mcp/harness.h"

/* Sets SANDBAR_URL. The box has sandbar in ~/.local/bin. Takes lines for sshd_config. */
#define remote_start(...) remote_use(sshd_start(__VA_ARGS__))
struct sshd *remote_use(struct sshd *sshd);
/* These lines come before the others in the laptop's ssh configuration. */
void remote_configure(const struct sshd *sshd, const char *lines);
/* Signals the laptop's ssh processes, and returns their number. Signal 0 only counts. */
int signal_ssh(const struct sshd *sshd, int number);
/* Runs shell text on the host, where "$0" is the sandbar command. It must succeed. */
const char *host_shell(const char *script);
