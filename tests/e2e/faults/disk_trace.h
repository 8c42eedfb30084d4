/* What disk_vfs.c and the tests share: files in the directory $SIMULATED_DISK. */
#pragma once

#include <stdint.h>

/* Each change to the database and its WAL, in order: a disk_record, and then a write's bytes. */
#define DISK_TRACE "disk.trace"

/* While this exists, a write stores only its first half, and fails with EIO. */
#define DISK_FAIL_WRITES "disk.fail-writes"
/* While this exists, the kernel takes only a part of each write, and reports no error. */
#define DISK_SHORT_WRITES "disk.short-writes"
/* The next sync of that file fails and removes this. Later ones succeed, as on Linux. */
#define DISK_FAIL_WAL_SYNC "disk.fail-wal-sync"
#define DISK_FAIL_DB_SYNC "disk.fail-db-sync"
/* A symbolic link to a number. From then on records are counted, and the server dies after that
 * many. */
#define DISK_DIE_AFTER "disk.die-after"
/* While the first exists, a sync of the WAL adds a byte to the second, and waits until the first is
 * at least as long. */
#define DISK_SYNCS_ALLOWED "disk.syncs-allowed"
#define DISK_SYNCS_ASKED "disk.syncs-asked"
/* While the first exists, a checkpoint that has read the WAL's length makes the second and waits.
 */
#define DISK_HOLD_CHECKPOINT "disk.hold-checkpoint"
#define DISK_CHECKPOINT_HELD "disk.checkpoint-held"

enum disk_file {
	DISK_DB,
	DISK_WAL,
	DISK_FILES,
};

enum disk_action {
	DISK_WRITE,
	DISK_TRUNCATE, /* to `offset` */
	DISK_SYNC,
	DISK_FAILED_SYNC,
};

struct disk_record {
	uint16_t action;
	uint16_t file;
	uint32_t length;
	uint64_t offset;
};
