/* File descriptors. A function without a `struct error` fails with -1 and errno. */
#pragma once

#include "base/buf.h"

#include <sys/types.h>

/* Closes *fd unless it is -1, and sets it to -1. Leaves errno as it was. */
void fd_close(int *fd);
/* Hands the descriptor to the caller, leaving -1. */
int fd_take(int *fd);
int fd_set_nonblocking(int fd);
/* What these open is close-on-exec. The socket is a non-blocking stream socket; the pairs block. */
int fd_socket(int family);
int fd_socket_pair(int *one, int *other);
int fd_pipe(int *read_end, int *write_end);

/* These block. */
int fd_write_all(int fd, const void *data, size_t length);
/* Appends until the end of the file. More than `limit` bytes is EFBIG. */
int fd_read_all(int fd, struct buf *out, size_t limit);
int file_read_all(const char *path, struct buf *out, size_t limit);
/* Creates the directory and its missing parents. */
int directory_create(const char *path, mode_t mode);

#define auto_fd __attribute__((cleanup(fd_close)))
