#include "clients/cli/export/order.h"

#include "base/memory.h"

#include <string.h>

/* A slash sorts before every other byte. */
static int rank(char byte)
{
	return byte == '\0' ? 0 : byte == '/' ? 1 : (unsigned char)byte + 1;
}

static bool comes_after(const char *name, const char *other)
{
	for (; *name == *other && *name != '\0'; name++)
		other++;
	return rank(*name) > rank(*other);
}

enum placing order_place(const struct order *order, const char *name)
{
	if (order->last == NULL)
		return strcmp(name, order->top) == 0 ? PLACE_NEXT : PLACE_INVALID;
	const char *slash = strrchr(name, '/');
	if (strcmp(name, order->top) == 0)
		return PLACE_PASSED;
	if (slash == NULL || (size_t)(slash - name) < strlen(order->top) || slash[1] == '\0' ||
	    strcmp(slash, "/.") == 0 || strcmp(slash, "/..") == 0)
		return PLACE_INVALID;
	if (!comes_after(name, order->last))
		return PLACE_PASSED;
	size_t parent = (size_t)(slash - name);
	bool parent_was_taken = strncmp(name, order->last, parent) == 0 &&
				(order->last[parent] == '/' ||
				 (order->last[parent] == '\0' && order->last_is_directory));
	return parent_was_taken ? PLACE_NEXT : PLACE_INVALID;
}

void order_advance(struct order *order, const char *name, bool is_directory)
{
	free(order->last);
	order->last = mem_strdup(name);
	order->last_is_directory = is_directory;
}
