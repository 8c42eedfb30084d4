#include "clients/cli/command.h"
#include "clients/cli/display.h"
#include "clients/cli/help/help.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* In the order of the overview. */
/* clang-format off */
static const struct command *const commands[] = {
	&create_command,
	&ls_command,
	&set_command,
	&rm_command,
	&suspend_command,
	&resume_command,
	&fork_command,
	&snapshot_command,
	&rollback_command,
	&export_command,
	&exec_command,
	&run_command,
	&shell_command,
	&ui_command,
	&ps_command,
	&logs_command,
	&attach_command,
	&kill_command,
	&cp_command,
	&sync_command,
	&diff_command,
	&apply_command,
	&forward_command,
	&egress_command,
	&secret_command,
	&mcp_command,
	&setup_command,
	&relay_command,
	&template_command,
	&tenant_command,
	&token_command,
	&audit_command,
	&doctor_command,
	&down_command,
	NULL,
};
/* clang-format on */

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; commands[i] != NULL; i++)
		if (strcmp(commands[i]->name, name) == 0)
			return commands[i];
	complain("unknown command \"%s\"; `sandbar help` lists the commands", name);
	exit(EXIT_USAGE);
}

static bool asks_for_help(const char *word)
{
	return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static int run(const struct command *command, int argc, char **argv)
{
	static struct endpoint endpoint; /* a dial may still be using it as we exit */
	struct arguments arguments;
	struct error err;
	arguments_parse(&arguments, command, argc, argv);
	int status = endpoint_open(&endpoint, &err);
	if (status == 0)
		status = command->run(&arguments, &endpoint, &err);
	arguments_free(&arguments);
	if (status >= 0 && (fflush(stdout) != 0 || ferror(stdout)))
		status = fail_errno(&err, "cannot write the result");
	if (status >= 0)
		return status;
	complain("%s", err.message);
	return command->passes_status ? EXIT_NO_STATUS : EXIT_FAILURE;
}

/* Otherwise a socket could become our standard output. */
static void fill_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
			exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
	fill_standard_descriptors();
	if (argc < 2) {
		help_print_overview(stderr, commands);
		return EXIT_USAGE;
	}
	if (strcmp(argv[1], "--version") == 0)
		puts("sandbar " PACKAGE_VERSION);
	else if (strcmp(argv[1], "--man") == 0)
		help_print_manual(commands);
	else if (strcmp(argv[1], "--complete") == 0)
		help_complete(commands, argv + 2, (size_t)argc - 2);
	else if (!asks_for_help(argv[1]))
		return run(find_command(argv[1]), argc - 1, argv + 1);
	else if (argc > 2 && !asks_for_help(argv[2]))
		help_print_command(find_command(argv[2]));
	else
		help_print_overview(stdout, commands);
	return fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
}
