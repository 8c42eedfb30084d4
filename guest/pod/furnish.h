#pragma once

/* `sandbar-guest --furnish DIRECTORY...`: a pod's init container. Copies the guest to POD_TOOLS,
 * and makes the directories, which the kubelet would make as root. */
int furnish_main(char **operands);
