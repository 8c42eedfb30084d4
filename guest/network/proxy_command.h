#pragma once

/* `sandbar-guest --connect PROXY_PORT HOST PORT` is SSH's ProxyCommand: it joins its standard input
 * and output to that host, through the proxy. Returns the exit status. */
int proxy_command_main(char **operands);
