#include "clients/cli/detach_key.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define CONTROL(letter) ((letter)&0x1f)

int detach_key_option(const struct arguments *arguments)
{
	const char *key = option_text(arguments, "detach-key");
	if (key == NULL)
		return CONTROL(']');
	if (strcmp(key, "none") == 0)
		return NO_DETACH_KEY;
	if (strlen(key) != 6 || strncmp(key, "ctrl-", 5) != 0 ||
	    !(isalpha((unsigned char)key[5]) || strchr("\\]^_", key[5]) != NULL))
		usage_error(arguments, "--detach-key takes a key such as ctrl-q, or none");
	return CONTROL(key[5]);
}

size_t detach_key_find(int key, const uint8_t *input, size_t length)
{
	if (key == NO_DETACH_KEY)
		return length;
	/* Editors switch terminals to xterm's or kitty's way of reporting control keys. */
	char spellings[3][16] = {{(char)key}};
	snprintf(spellings[1], sizeof spellings[1], "\033[27;5;%d~", tolower('@' + key) & 0x7f);
	snprintf(spellings[2], sizeof spellings[2], "\033[%d;5u", tolower('@' + key) & 0x7f);
	for (size_t i = 0; i < COUNT(spellings); i++) {
		const uint8_t *found = memmem(input, length, spellings[i], strlen(spellings[i]));
		if (found != NULL)
			length = (size_t)(found - input);
	}
	return length;
}
