/* Help, the manual page and completion, all from the table of commands, which ends with NULL. */
#pragma once

#include "clients/cli/command.h"

#include <stdio.h>

void help_print_overview(FILE *out, const struct command *const *commands);
void help_print_command(const struct command *command);
void help_print_manual(const struct command *const *commands);

/* For deploy/completion. `words` follow "sandbar", and the last is the one being typed. Prints a
 * line for each way to finish it: the word, and perhaps a tab and its meaning. The line ":files"
 * asks the shell to add the names of files. */
void help_complete(const struct command *const *commands, char **words, size_t count);
