#include "base/id.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

bool id_is_valid(const char *id)
{
	if (!isalnum((unsigned char)id[0]) || strlen(id) >= ID_SIZE)
		return false;
	for (; *id != '\0'; id++)
		if (!isalnum((unsigned char)*id) && strchr("_.-", *id) == NULL)
			return false;
	return true;
}

void id_random(char id[ID_SIZE], const char *prefix, size_t digits)
{
	uint8_t random[ID_SIZE / 2];
	char hex[ID_SIZE + 1];
	if (getentropy(random, sizeof random) < 0)
		abort();
	hex_encode(hex, random, sizeof random);
	text_copy(id, ID_SIZE, prefix);
	text_copy(id + strlen(id), digits + 1, hex);
}

void hex_encode(char *text, const void *bytes, size_t length)
{
	static const char digits[] = "0123456789abcdef";
	for (size_t i = 0; i < length; i++) {
		uint8_t byte = ((const uint8_t *)bytes)[i];
		*text++ = digits[byte >> 4];
		*text++ = digits[byte & 15];
	}
	*text = '\0';
}

int hex_value(int digit)
{
	if (digit >= '0' && digit <= '9')
		return digit - '0';
	digit = tolower((unsigned char)digit);
	return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
}
