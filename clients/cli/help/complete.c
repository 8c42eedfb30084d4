/* Finds the place of the word that is being typed, in its command's options and synopsis. */
#include "clients/cli/help/candidates.h"
#include "clients/cli/help/help.h"

#include <ctype.h>
#include <string.h>

struct line {
	const struct command *command;
	const char **operands;
	size_t operand_count;
};

static const struct command_option *find_option(const struct command *command, const char *name,
						size_t length, char letter)
{
	for (const struct command_option *option = command->options; option->name != NULL; option++)
		if (name != NULL ? strlen(option->name) == length &&
					   strncmp(option->name, name, length) == 0
				 : option->letter == letter)
			return option;
	return NULL;
}

/* The option in `word` whose value is the next word, or NULL. */
static const struct command_option *awaiting_value(const struct command *command, const char *word)
{
	if (word[0] != '-')
		return NULL;
	if (word[1] == '-') {
		const struct command_option *option =
			find_option(command, word + 2, strlen(word + 2), 0);
		return option != NULL && option->value != NULL ? option : NULL;
	}
	for (const char *letter = word + 1; *letter != '\0'; letter++) {
		const struct command_option *option = find_option(command, NULL, 0, *letter);
		if (option != NULL && option->value != NULL)
			return letter[1] == '\0' ? option : NULL;
	}
	return NULL;
}

static void offer_options(const struct command *command, const struct typing *typing)
{
	const char *value = strchr(typing->start, '=');
	if (value != NULL && typing->start[1] == '-') {
		const char *name = typing->start + 2;
		const struct command_option *option =
			find_option(command, name, (size_t)(value - name), 0);
		auto_free char *lead = mem_printf("--%.*s=", (int)(value - name), name);
		if (option != NULL && option->value != NULL)
			candidates_offer_for(&(struct typing){lead, value + 1, NULL},
					     option->value);
		return;
	}
	for (const struct command_option *option = command->options; option->name != NULL;
	     option++) {
		auto_free char *word = mem_printf("--%s", option->name);
		candidates_offer(typing, word, option->help);
	}
	candidates_offer(typing, "--help", "show its options and examples");
}

/* `form` is one alternative of a synopsis, without brackets. It is used up. */
static void offer_from_form(const struct line *line, const struct typing *typing, char *form)
{
	size_t position = 0;
	for (char *word; (word = strsep(&form, " ")) != NULL && strcmp(word, "--") != 0;) {
		if (awaiting_value(line->command, word) != NULL)
			strsep(&form, " ");
		if (!isalpha((unsigned char)word[0]) || strcmp(word, "OPTION...") == 0)
			continue;
		char *dots = strstr(word, "...");
		if (dots != NULL)
			*dots = '\0';
		if (position == line->operand_count || dots != NULL) {
			candidates_offer_for(typing, word);
			return;
		}
		if (islower((unsigned char)word[0]) && strcmp(word, line->operands[position]) != 0)
			return;
		position++;
	}
}

static void offer_operands(const struct line *line, const struct typing *typing)
{
	auto_free char *forms = mem_strdup(line->command->synopsis);
	char *end = forms;
	for (const char *next = line->command->synopsis; *next != '\0'; next++) {
		if (next[0] == '|' && next[1] == ' ')
			*end++ = '\n';
		else if (strchr("[]()", *next) == NULL)
			*end++ = *next;
	}
	*end = '\0';
	for (char *rest = forms, *form; (form = strsep(&rest, "\n")) != NULL;)
		offer_from_form(line, typing, form);
}

static void complete_arguments(const struct command *command, char **words, size_t count)
{
	auto_free const char **operands = mem_alloc(count * sizeof *operands);
	struct line line = {.command = command, .operands = operands};
	const struct command_option *awaiting = NULL;
	bool past_options = false;
	for (size_t i = 0; i + 1 < count; i++) {
		if (awaiting != NULL)
			awaiting = NULL;
		else if (past_options || words[i][0] != '-')
			operands[line.operand_count++] = words[i];
		else if (strcmp(words[i], "--") == 0)
			past_options = true;
		else
			awaiting = awaiting_value(command, words[i]);
	}
	struct typing typing = {"", words[count - 1], operands[0]};
	if (awaiting != NULL)
		candidates_offer_for(&typing, awaiting->value);
	else if (!past_options && typing.start[0] == '-')
		offer_options(command, &typing);
	else if (!past_options || !command->takes_argv)
		offer_operands(&line, &typing);
}

void help_complete(const struct command *const *commands, char **words, size_t count)
{
	if (count == 0)
		return;
	struct typing typing = {.lead = "", .start = words[count - 1]};
	if (count == 1)
		candidates_offer(&typing, "help", "Show a command's options and examples");
	for (; *commands != NULL; commands++) {
		if (count == 1 || (count == 2 && strcmp(words[0], "help") == 0))
			candidates_offer(&typing, (*commands)->name, (*commands)->summary);
		else if (strcmp(words[0], (*commands)->name) == 0)
			complete_arguments(*commands, words + 1, count - 1);
	}
}
