#include "base/man.h"
#include "clients/cli/help/help.h"

#define SYNOPSIS "sandbar COMMAND [ARGUMENT...]"

static const char *const variables[][2] = {
	{"SANDBAR_URL",
	 "the server: http://HOST:PORT, https://HOST:PORT or ssh://HOST. Without it, "
	 "a local one is started when needed"},
	{"SANDBAR_TOKEN", "the token for that server; a local or ssh:// one needs none"},
	{"SANDBAR_TENANT", "for an operator, the tenant to work in"},
	{"SANDBAR_CA", "for https, a PEM file of the certificates to trust"},
	{"SANDBAR_STATE", "the local server's state directory; else $XDG_STATE_HOME/sandbar"},
	{"SANDBAR_RECONNECT", "seconds to keep trying a server that has gone away"},
};

static const char *const statuses[][2] = {
	{"1", "a command failed"},
	{"2", "a usage error"},
	{"3", "export wrote an archive that is not complete"},
	{"255", "exec, run, shell or attach lost the process, or failed. Otherwise these exit as "
		"the process did: with 128+n after signal n"},
};

void help_print_overview(FILE *out, const struct command *const *commands)
{
	fputs("Usage: " SYNOPSIS "\n\n", out);
	for (; *commands != NULL; commands++)
		fprintf(out, "  %-8s %s\n", (*commands)->name, (*commands)->summary);
	fputs("\nSANDBAR_URL and SANDBAR_TOKEN select a server. Without them, a local one is "
	      "started\nwhen needed. `sandbar help COMMAND` has options and examples; see also "
	      "`man "
	      "sandbar`\nand `sandbar --version`.\n",
	      out);
}

/* The caller frees it. */
static char *spell_option(const struct command_option *option, const char *without_letter)
{
	char letter[] = {'-', option->letter, ',', ' ', '\0'};
	return mem_printf("%s--%s%s%s", option->letter != 0 ? letter : without_letter, option->name,
			  option->value != NULL ? " " : "",
			  option->value != NULL ? option->value : "");
}

void help_print_command(const struct command *command)
{
	printf("Usage: sandbar %s %s\n\n%s.\n\n", command->name, command->synopsis,
	       command->summary);
	for (const struct command_option *option = command->options; option->name != NULL;
	     option++) {
		auto_free char *spelling = spell_option(option, "    ");
		printf("  %-30s %s\n", spelling, option->help);
	}
	for (const struct example *example = command->examples; example->line != NULL; example++)
		printf("%s  # %s\n  %s\n", example == command->examples ? "\nExamples:\n" : "",
		       example->purpose, example->line);
}

static void describe_command(const struct command *command)
{
	auto_free char *usage = mem_printf("sandbar %s %s", command->name, command->synopsis);
	auto_free char *summary = mem_printf("%s.", command->summary);
	man_subsection(usage);
	man_paragraph(summary);
	for (const struct command_option *option = command->options; option->name != NULL;
	     option++) {
		auto_free char *spelling = spell_option(option, "");
		man_item(spelling, option->help);
	}
	if (command->examples[0].line != NULL)
		man_paragraph("Examples:");
	for (const struct example *example = command->examples; example->line != NULL; example++)
		man_item(example->line, example->purpose);
}

void help_print_manual(const struct command *const *commands)
{
	man_begin("sandbar", "run commands in sandboxes that outlast the connection");
	man_section("SYNOPSIS");
	man_paragraph(SYNOPSIS);
	man_section("DESCRIPTION");
	man_paragraph(
		"sandbar is the client of sandbard(1). It reconnects by itself: a command runs "
		"once, and its output continues at the exact byte.");
	man_paragraph("Options may come anywhere before --. A DURATION is such as 500ms, 30s, 5m, "
		      "2h or 1d. Listings, JSON and errors show control characters as escapes; a "
		      "process's own output is passed on untouched.");
	man_section("COMMANDS");
	for (; *commands != NULL; commands++)
		describe_command(*commands);
	man_section("ENVIRONMENT");
	for (size_t i = 0; i < COUNT(variables); i++)
		man_item(variables[i][0], variables[i][1]);
	man_section("EXIT STATUS");
	for (size_t i = 0; i < COUNT(statuses); i++)
		man_item(statuses[i][0], statuses[i][1]);
	man_section("SEE ALSO");
	man_paragraph("sandbard(1)");
}
