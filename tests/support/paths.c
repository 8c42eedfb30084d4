#include "tests/support/paths.h"

#include "base/memory.h"

#include <libgen.h>
#include <sys/stat.h>

#ifndef SOURCE_DIR
#define SOURCE_DIR "."
#endif

char *path_of_binary(const char *name)
{
	auto_free char *self = realpath("/proc/self/exe", NULL);
	return mem_printf("%s/%s", dirname(dirname(self)), name);
}

char *path_of_source(const char *relative)
{
	const char *directory = getenv("SANDBAR_SOURCE_DIR");
	return mem_printf("%s/%s", directory != NULL ? directory : SOURCE_DIR, relative);
}

char *path_create_temporary(void)
{
	const char *parent = getenv("TMPDIR");
	auto_free char *path = mem_printf("%s/sandbar-test-XXXXXX", parent ? parent : "/tmp");
	/* Sandboxes that run as other users pass through it. */
	return mkdtemp(path) != NULL && chmod(path, 0711) == 0 ? realpath(path, NULL) : NULL;
}
