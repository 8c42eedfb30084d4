/* libFuzzer's entry points. With no arguments, the program lists its targets and the length of each
 * one's short run. `PROGRAM TARGET DIRECTORY [ARGUMENT...]` writes the target's seeds/ and
 * dictionary to the directory, and hands the other arguments to libFuzzer. */
#include "base/fd.h"
#include "base/log.h"
#include "tests/fuzz/confinement.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct fuzz_target *targets[64];
static size_t target_count;
static const struct fuzz_target *chosen;
static const char *directory;

void fuzz_fail(const char *file, int line, const char *condition)
{
	dprintf(STDERR_FILENO, "%s:%d: this does not hold: %s\n", file, line, condition);
	confinement_leave();
	abort();
}

void fuzz_register(const struct fuzz_target *target)
{
	CHECK(target_count < COUNT(targets));
	targets[target_count++] = target;
}

const char *fuzz_directory(void)
{
	return directory;
}

const char *fuzz_write_file(const char *name, struct input content)
{
	static struct buf path;
	path.length = 0;
	buf_printf(&path, "%s/%s", directory, name);
	/* With O_TRUNC, ext4 would write each version to the disk. */
	auto_fd int fd = open(buf_text(&path), O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
	CHECK(fd >= 0 && fd_write_all(fd, content.data, content.length) == 0 &&
	      ftruncate(fd, (off_t)content.length) == 0);
	return buf_text(&path);
}

void fuzz_add_seed(const void *data, size_t length)
{
	static unsigned count;
	auto_free char *name = mem_printf("seeds/%u", ++count);
	fuzz_write_file(name, (struct input){data, length});
}

static void write_seeds(void)
{
	auto_free char *seeds = mem_printf("%s/seeds", directory);
	CHECK(directory_create(seeds, 0755) == 0);
	for (const struct input *seed = chosen->seeds; seed != NULL && seed->data != NULL; seed++)
		fuzz_add_seed(seed->data, seed->length);
	if (chosen->make_seeds != NULL)
		chosen->make_seeds();
}

static void write_dictionary(void)
{
	auto_buf struct buf text = {0};
	buf_append_text(&text, "\"\\x0a\"\n");
	for (const char *at = chosen->words; at != NULL && *at != '\0'; at += *at == ' ') {
		buf_append_u8(&text, '"');
		for (; *at != ' ' && *at != '\0'; at++)
			buf_printf(&text, "\\x%02x", (uint8_t)*at);
		buf_append_text(&text, "\"\n");
	}
	fuzz_write_file("dictionary", input_of(&text));
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	char **arguments = *argv;
	for (size_t i = 0; i < target_count; i++)
		if (*argc == 1)
			printf("%s %u\n", targets[i]->name, targets[i]->short_run);
		else if (*argc >= 3 && strcmp(arguments[1], targets[i]->name) == 0)
			chosen = targets[i];
	if (*argc == 1)
		exit(EXIT_SUCCESS);
	CHECK(chosen != NULL);

	directory = arguments[2];
	write_seeds();
	write_dictionary();
	log_set_level("error");
	if (chosen->is_confined)
		confinement_prepare(directory);
	arguments[2] = arguments[0];
	*argv += 2;
	*argc -= 2;
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = {data, size};
	if (chosen->is_confined) {
		/* libFuzzer cannot save an input that hangs or aborts in there. */
		fuzz_write_file("latest", input);
		confinement_enter();
	}
	chosen->run(input);
	confinement_leave();
	return 0;
}
