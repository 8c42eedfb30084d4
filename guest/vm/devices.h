/* A virtual machine's drivers and devices. */
#pragma once

#include "base/error.h"

/* Mounts /dev, loads the initramfs's modules, and brings loopback up. */
int devices_init(struct error *err);
/* Waits for the one device that matches the glob, and opens it. */
int devices_open(const char *pattern, int flags, struct error *err);
/* Opens a virtio-serial port, once the host's end of it is known to be there. */
int devices_open_port(int number, struct error *err);
