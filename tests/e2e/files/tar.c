/* Unpacking archives that a hostile sandbox could send. */
#include "base/tar/header.h"
#include "base/tar/unpack.h"
#include "tests/e2e/files/helpers.h"

#define OUTSIDE "find outside -printf '%p %m %s %T@\\n' | sort"

static void add(struct buf *archive, char type, const char *name, const char *target)
{
	size_t size = type == TAR_FILE ? strlen("new") : 0;
	tar_append_header(archive, &(struct tar_header){.type = type,
							.name = (char *)name,
							.target = (char *)target,
							.mode = 06777,
							.size = size,
							.modified = {1, 1}});
	buf_append(archive, "new", size);
	tar_append_zeroes(archive, tar_padding(size));
}

/* Empties the archive. Gives the error's message, or "". */
static const char *unpack(struct buf *archive, const char *only)
{
	tar_append_zeroes(archive, 2 * TAR_BLOCK);
	auto_buf struct buf bytes = buf_take(archive);
	struct error err = {0};
	auto_tar_unpacker struct tar_unpacker *unpacker = tar_unpacker_new("target", only, &err);
	require(unpacker != NULL);
	for (size_t i = 0; i < bytes.length; i++)
		if (tar_unpack(unpacker, bytes.data + i, 1, &err) < 0)
			return text("%s", err.message);
	tar_unpack_end(unpacker, NULL, &err);
	return text("%s", err.message);
}

static const char *prepare(void)
{
	return host_output(
		"mkdir outside target; echo old >outside/marker; ln outside/marker target/twin; "
		"ln -s ../outside target/planted; " OUTSIDE);
}

static void assert_outside_is(const char *before)
{
	assert_text(host_output(OUTSIDE), before);
	assert_text(file_text("outside/marker"), "old\n");
}

E2E(file_tar, refuses_each_way_out)
{
	const char *before = prepare();
	struct buf archive = {0};
	add(&archive, TAR_FILE, text("%s/outside/marker", fixture.root), NULL);
	assert_contains(unpack(&archive, NULL), "absolute");
	add(&archive, TAR_FILE, text("%s../outside/marker", text_repeat("./", 99)), NULL);
	assert_contains(unpack(&archive, NULL), "\"..\"");
	add(&archive, TAR_SYMLINK, "link", "../outside");
	add(&archive, TAR_FILE, "link/marker", NULL);
	assert_contains(unpack(&archive, NULL), "symbolic link");
	add(&archive, TAR_DIRECTORY, "planted", NULL);
	assert_contains(unpack(&archive, NULL), "symbolic link");
	add(&archive, TAR_HARD_LINK, "hard", "../outside/marker");
	assert_contains(unpack(&archive, NULL), "\"..\"");
	add(&archive, TAR_HARD_LINK, "hard", "planted/marker");
	assert_contains(unpack(&archive, NULL), "symbolic link");
	add(&archive, TAR_FILE, ".profile", NULL);
	assert_contains(unpack(&archive, "asked"), "not what was asked for");
	add(&archive, TAR_HARD_LINK, "asked/hard", "twin");
	assert_contains(unpack(&archive, "asked"), "not what was asked for");
	add(&archive, TAR_SYMLINK, "other", "../outside");
	assert_contains(unpack(&archive, "other"), "not a file or a directory");

	add(&archive, TAR_SYMLINK, "file", "../outside/marker");
	add(&archive, TAR_FILE, "file", NULL);
	add(&archive, TAR_FILE, "twin", NULL);
	add(&archive, TAR_FIFO, "pipe", NULL);
	assert_text(unpack(&archive, NULL), "");
	assert_text(host_output("cd target; stat -c %a file; cat file twin; ls -A | xargs"),
		    "777\nnewnewasked file link planted twin\n");
	assert_outside_is(before);
}

E2E(file_tar, random_and_damaged_archives_stay_inside)
{
	const char *before = prepare();
	static const char *const names[] = {"a",
					    "b",
					    "a/b",
					    "a/marker",
					    "b/marker",
					    "twin",
					    "planted/marker",
					    ".",
					    "../outside",
					    "../outside/marker"};
	static const char types[] = {TAR_FILE, TAR_HARD_LINK, TAR_SYMLINK, TAR_DIRECTORY};
	struct random random = {3};
	int accepted = 0;
	for (int round = 0; round < 600; round++) {
		struct buf archive = {0};
		for (int i = 0; i < 3; i++) {
			const char *name = names[random_below(&random, COUNT(names) - 2)];
			const char *target = names[random_below(&random, COUNT(names))];
			add(&archive, types[random_below(&random, COUNT(types))], name, target);
		}
		/* No checksum covers the first entry's pax records. */
		if (round % 3 == 0)
			archive.data[TAR_BLOCK + random_below(&random, 22)] =
				(uint8_t) "0 9=\n-"[random_below(&random, 7)];
		accepted += unpack(&archive, NULL)[0] == '\0';
		if (round % 30 == 0)
			host_output("rm -rf target/[ab]");
	}
	require(accepted > 0);
	assert_outside_is(before);
}
