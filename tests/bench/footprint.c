#include "tests/bench/footprint.h"

#include "base/fd.h"
#include "base/tree.h"
#include "tests/bench/rig.h"
#include "tests/support/janitor.h"

#include <errno.h>
#include <glob.h>
#include <string.h>

#define STAT_BLOCK 512

static double proc_mib(pid_t pid, const char *file, const char *field)
{
	auto_free char *path = mem_printf("/proc/%d/%s", pid, file);
	auto_buf struct buf text = {0};
	if (file_read_all(path, &text, MIB) < 0 && pid != rig.server &&
	    (errno == ENOENT || errno == ESRCH))
		return 0; /* it has just ended */
	const char *line = strstr(buf_text(&text), field);
	if (line == NULL)
		die("cannot read %s in %s", field, path);
	return strtod(line + strlen(field), NULL) / 1024;
}

double server_memory_mib(const char *field)
{
	return proc_mib(rig.server, "status", field);
}

size_t server_descriptors(void)
{
	auto_free char *pattern = mem_printf("/proc/%d/fd/*", rig.server);
	glob_t found;
	if (glob(pattern, GLOB_NOSORT, NULL, &found) != 0)
		die("cannot list %s", pattern);
	size_t count = found.gl_pathc;
	globfree(&found);
	return count;
}

struct disk_use disk_use(void)
{
	auto_free char *state = mem_printf("%s/state", rig.directory);
	auto_tree FTS *tree = tree_open(state, false);
	if (tree == NULL)
		die("cannot read %s", state);
	struct disk_use use = {0};
	for (FTSENT *entry; (entry = tree_read(tree)) != NULL;) {
		if (entry->fts_info == FTS_DP || entry->fts_info == FTS_NS)
			continue;
		const char *ending = entry->fts_level == 1 ? strrchr(entry->fts_name, '.') : NULL;
		double *sum = &use.rest_mib;
		if (ending != NULL && strcmp(ending, ".db") == 0)
			sum = &use.journal_mib;
		else if (ending != NULL && strcmp(ending, ".db-wal") == 0)
			sum = &use.wal_mib;
		*sum += (double)entry->fts_statp->st_blocks * STAT_BLOCK / MIB;
	}
	return use;
}

static void add_one(pid_t pid, void *count)
{
	*(size_t *)count += pid != rig.server;
}

size_t sandbox_processes(void)
{
	size_t count = 0;
	visit_processes_of(rig.directory, add_one, &count);
	return count;
}

static void add_pss(pid_t pid, void *sum)
{
	if (pid != rig.server)
		*(double *)sum += proc_mib(pid, "smaps_rollup", "\nPss:");
}

double sandbox_pss_mib(void)
{
	double sum = 0;
	visit_processes_of(rig.directory, add_pss, &sum);
	return sum;
}
