#pragma once

/* `sandbar-guest --relay`: what the server runs in a pod through the exec API. Joins standard input
 * and output to the link. Its beats begin once it has knocked. */
int relay_main(char **operands);
