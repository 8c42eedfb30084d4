/* The room on a disk. */
#pragma once

#include <stdint.h>
#include <sys/statvfs.h>

/* What an ordinary user may still write where `fd` lies. UINT64_MAX if it cannot be told. */
static inline uint64_t disk_free_bytes(int fd)
{
	struct statvfs disk;
	if (fstatvfs(fd, &disk) < 0 || disk.f_blocks == 0)
		return UINT64_MAX;
	return (uint64_t)disk.f_bavail * disk.f_frsize;
}
