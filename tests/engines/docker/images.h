/* Small images, from this machine's static busybox. */
#pragma once

/* Archives busybox and its applets, without /tmp, /etc or /root. Gives "tar:PATH". */
const char *image_of_busybox(void);
/* Puts an image that has no shell, and every awkward setting, in the registry and only there.
 * Gives its reference, with no tag. */
const char *image_in_registry(void);
