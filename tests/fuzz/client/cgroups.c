/* /proc/self/cgroup and /proc/self/mountinfo, as the server finds its cgroup in them. */
#include "backends/limits/hierarchy.h"
#include "tests/fuzz/fuzz.h"

/* As the kernel writes a path in mountinfo. */
static void append_escaped(struct buf *out, const char *path)
{
	for (; *path != '\0'; path++)
		buf_printf(out, strchr(" \t\\", *path) != NULL ? "\\%03o" : "%c", *path);
}

static char *take_name(struct input *input)
{
	auto_free char *text = take_text(input);
	return mem_printf("/a%.*s", (int)MIN(strcspn(text, "/"), NAME_MAX), text);
}

/* The lines are the mount's root, its place and the server's cgroup below that root. The rest comes
 * after the true lines of both files. */
static void run(struct input input)
{
	bool is_unified = take_byte(&input) % 2;
	auto_free char *root = take_name(&input);
	auto_free char *point = take_name(&input);
	auto_free char *own = take_name(&input);
	auto_free char *rest = input_text(input);
	auto_free char *memberships = mem_printf("3:memory2:/b\n%s:%s%s\n",
						 is_unified ? "0:" : "2:cpu,memory", root, own);
	auto_buf struct buf mounts = {0};
	buf_append_text(&mounts, "1 0 0:1 / /b rw - cgroup cgroup rw,pids\n2 1 0:2 ");
	append_escaped(&mounts, root);
	buf_append_u8(&mounts, ' ');
	append_escaped(&mounts, point);
	buf_printf(&mounts, " rw shared:1 - %s\n%s",
		   is_unified ? "cgroup2 none rw" : "cgroup none rw,cpu,memory", rest);

	struct hierarchy found;
	struct error err;
	auto_free char *expected = mem_printf("%s%s", point, own);
	hierarchy_find(&(struct cgroup_view){rest, rest}, "memory", NULL, &found, &err);
	CHECK(hierarchy_find(&(struct cgroup_view){buf_text(&mounts), memberships}, "memory", NULL,
			     &found, &err) == 0);
	CHECK(found.unified == is_unified && strcmp(found.parent, expected) == 0);
}

static const struct input seeds[] = {
	SEED("0b\nc\nd:e\n0::/a/sandbar-server\n1 0 0:1 / /c rw - cgroup2 none rw"),
	SEED("1b\nc\nd\n1:memory:/a\n1 0 0:1 /a /c rw - cgroup none memory"),
	SEED("1\\x2db\nc d\ne"),
	{0},
};

FUZZ_TARGET(cgroup_files, .run = run, .short_run = 1000, .seeds = seeds)
