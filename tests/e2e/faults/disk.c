#include "tests/e2e/faults/disk.h"

#include "base/fd.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define SECTOR_SIZE 512

static const char *const names[] = {[DISK_DB] = "sandbar.db", [DISK_WAL] = "sandbar.db-wal"};

void disk_simulate(void)
{
	setenv("SIMULATED_DISK", fixture.root, 1);
	preload(binary_path("tests/disk-vfs.so"));
}

void disk_set(const char *control)
{
	file_create(control, "", 0);
}

void disk_unset(const char *control)
{
	require(unlink(control) == 0, "%s", control);
}

size_t disk_now(void)
{
	struct stat status;
	require(stat(DISK_TRACE, &status) == 0);
	return (size_t)status.st_size;
}

/* A record that a kill cut short is left out. */
struct disk_history disk_history(void)
{
	auto_fd int fd = open(DISK_TRACE, O_RDONLY | O_CLOEXEC);
	size_t size = disk_now();
	const uint8_t *trace = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	require(trace != MAP_FAILED);
	auto_buf struct buf events = {0};
	for (struct disk_event event = {0}; event.moment + sizeof event.record <= size;) {
		memcpy(&event.record, trace + event.moment, sizeof event.record);
		event.data = trace + event.moment + sizeof event.record;
		size_t end = event.moment + sizeof event.record + event.record.length;
		if (end <= size)
			buf_append(&events, &event, sizeof event);
		event.moment = end;
	}
	require(events.length > 0);
	return (struct disk_history){
		memcpy(scratch_alloc(events.length), events.data, events.length),
		events.length / sizeof(struct disk_event)};
}

static bool is_wal_synced(void)
{
	auto_fd int fd = open(DISK_TRACE, O_RDONLY | O_CLOEXEC);
	struct disk_record record;
	bool is_synced = true;
	for (size_t at = 0; pread(fd, &record, sizeof record, (off_t)at) == sizeof record;
	     at += sizeof record + record.length)
		if (record.file == DISK_WAL && record.action != DISK_TRUNCATE)
			is_synced = record.action == DISK_SYNC;
	return is_synced;
}

void disk_settle(void)
{
	wait_until(is_wal_synced());
}

static void resize(struct buf *image, size_t size)
{
	if (size > image->length)
		memset(buf_reserve(image, size - image->length), 0, size - image->length);
	image->length = size;
}

/* With `tear`, each sector that it touches may stay as it was. */
static void apply(struct buf *image, const struct disk_event *event, struct random *tear)
{
	size_t start = event->record.offset;
	size_t end = start + event->record.length;
	if (event->record.action == DISK_TRUNCATE)
		resize(image, start);
	if (event->record.action != DISK_WRITE)
		return;
	resize(image, MAX(image->length, end));
	for (size_t at = start, next; at < end; at = next) {
		next = tear == NULL ? end : MIN(at - at % SECTOR_SIZE + SECTOR_SIZE, end);
		if (tear == NULL || random_below(tear, 2) == 0)
			memcpy(image->data + at, event->data + (at - start), next - at);
	}
}

/* Each change may be lost, torn, or overtaken by an earlier one. The odds differ from cut to cut,
 * since a WAL ends at its first fault. */
static void apply_some(struct buf *image, const struct disk_event **unsynced, size_t count,
		       struct random *random)
{
	size_t odds = 3 + random_below(random, 3 * count + 1);
	for (size_t i = 0; i < count; i++) {
		size_t fate = random_below(random, odds);
		if (fate == 2) {
			size_t later = i + random_below(random, count - i);
			const struct disk_event *overtaken = unsynced[i];
			unsynced[i] = unsynced[later];
			unsynced[later] = overtaken;
		}
		if (fate != 0)
			apply(image, unsynced[i], fate == 1 ? random : NULL);
	}
}

static void build_image(struct buf *image, const struct disk_history *history, size_t count,
			enum disk_file file, struct random *random)
{
	auto_free const struct disk_event **unsynced = mem_alloc((count + 1) * sizeof(void *));
	size_t unsynced_count = 0;
	for (const struct disk_event *event = history->events; event < history->events + count;
	     event++) {
		if (event->record.file != file)
			continue;
		if (event->record.action == DISK_WRITE || event->record.action == DISK_TRUNCATE) {
			unsynced[unsynced_count++] = event;
			continue;
		}
		/* After a failure, Linux takes the pages for written. */
		for (size_t i = 0; i < unsynced_count; i++)
			if (event->record.action == DISK_SYNC ||
			    unsynced[i]->record.action == DISK_TRUNCATE)
				apply(image, unsynced[i], NULL);
		unsynced_count = 0;
	}
	if (random != NULL)
		apply_some(image, unsynced, unsynced_count, random);
}

void disk_assert_complete(const struct disk_history *history)
{
	for (enum disk_file file = 0; file < DISK_FILES; file++) {
		auto_buf struct buf image = {0};
		for (size_t i = 0; i < history->count; i++)
			if (history->events[i].record.file == file)
				apply(&image, &history->events[i], NULL);
		assert_bytes(file_content(state_path(names[file])), image.data, image.length);
	}
}

/* The next trace begins with the files as they are now. */
void disk_restore(const struct disk_history *history, size_t count, struct random *random)
{
	require(server.pid == 0 && unlink(DISK_TRACE) == 0);
	auto_fd int trace = open(DISK_TRACE, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	unlink(state_path("sandbar.db-shm"));
	for (enum disk_file file = 0; file < DISK_FILES; file++) {
		auto_buf struct buf image = {0};
		build_image(&image, history, count, file, random);
		unlink(state_path(names[file]));
		file_create(state_path(names[file]), image.data, image.length);
		struct disk_record write = {DISK_WRITE, file, (uint32_t)image.length, 0};
		struct disk_record sync = {DISK_SYNC, file, 0, 0};
		require(fd_write_all(trace, &write, sizeof write) == 0 &&
			fd_write_all(trace, image.data, image.length) == 0 &&
			fd_write_all(trace, &sync, sizeof sync) == 0);
	}
}

void disk_cut_power(struct random *random)
{
	struct disk_history history = disk_history();
	disk_restore(&history, history.count, random);
}
