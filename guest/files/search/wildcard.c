#include "guest/files/search/wildcard.h"

#include "base/utf8.h"

#include <string.h>
#include <wctype.h>

#define CHOICES_MAX 256

static bool ends_name(const char *text)
{
	return *text == '\0' || *text == '/';
}

/* A number for the character that keeps their order. A stray byte is a character too. */
static uint32_t take_character(const char **text)
{
	uint32_t value = (uint8_t) * *text;
	size_t length =
		value < 0x80 ? 1 : utf8_char_length((const uint8_t *)*text, strnlen(*text, 4));
	for (++*text; length > 1; length--)
		value = value << 8 | (uint8_t) * (*text)++;
	return value;
}

static uint32_t take_literal(const char **pattern)
{
	if (**pattern == '\\' && !ends_name(*pattern + 1))
		++*pattern;
	return take_character(pattern);
}

/* Takes one member of a set: a character, a range, or a class such as [:digit:]. */
static bool take_member(const char **pattern, uint32_t character)
{
	if ((*pattern)[0] == '[' && (*pattern)[1] == ':') {
		const char *name = *pattern + 2;
		size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz");
		if (name[length] == ':' && name[length + 1] == ']') {
			auto_free char *class = mem_printf("%.*s", (int)length, name);
			*pattern = name + length + 2;
			return character < 0x80 && iswctype(character, wctype(class));
		}
	}
	uint32_t low = take_literal(pattern);
	if (**pattern != '-' || (*pattern)[1] == ']' || ends_name(*pattern + 1))
		return character == low;
	++*pattern;
	uint32_t high = take_literal(pattern);
	return character >= low && character <= high;
}

/* Takes what stands for one character, and says whether that is this one. */
static bool take_single(const char **pattern, uint32_t character)
{
	if (**pattern == '?') {
		++*pattern;
		return true;
	}
	if (**pattern == '[') {
		const char *set = *pattern + 1;
		bool negated = *set == '!' || *set == '^';
		bool found = false;
		for (set += negated; !ends_name(set);) {
			found |= take_member(&set, character);
			if (*set == ']') {
				*pattern = set + 1;
				return found != negated;
			}
		}
	}
	return take_literal(pattern) == character;
}

/* Only the latest star is ever tried again, here and for ** below. */
static bool name_matches(const char *pattern, const char *name)
{
	const char *after_star = NULL;
	const char *star_end = NULL;
	while (!ends_name(name)) {
		if (*pattern == '*') {
			after_star = ++pattern;
			star_end = name;
		} else if (ends_name(pattern) || !take_single(&pattern, take_character(&name))) {
			if (after_star == NULL)
				return false;
			take_character(&star_end);
			pattern = after_star;
			name = star_end;
		}
	}
	return ends_name(pattern + strspn(pattern, "*"));
}

static const char *next_name(const char *path)
{
	path = strchrnul(path, '/');
	return path + (*path == '/');
}

bool wildcard_matches(const char *pattern, const char *path)
{
	const char *after_stars = NULL;
	const char *stars_end = NULL;
	while (*path != '\0') {
		if (pattern[0] == '*' && pattern[1] == '*' && ends_name(pattern + 2)) {
			after_stars = pattern = next_name(pattern);
			stars_end = path;
		} else if (*pattern != '\0' && name_matches(pattern, path)) {
			pattern = next_name(pattern);
			path = next_name(path);
		} else if (after_stars != NULL) {
			pattern = after_stars;
			path = stars_end = next_name(stars_end);
		} else {
			return false;
		}
	}
	return *pattern == '\0';
}

/* The comma or the brace that ends the choice at `text`, or NULL. */
static const char *choice_end(const char *text)
{
	for (int depth = 0; *text != '\0'; text++) {
		if (*text == '\\' && text[1] != '\0')
			text++;
		else if (depth == 0 && (*text == ',' || *text == '}'))
			return text;
		else
			depth += (*text == '{') - (*text == '}');
	}
	return NULL;
}

/* The brace that closes a list of choices at `text`, or NULL if there is no list. */
static const char *list_end(const char *text)
{
	const char *end = *text == '{' ? choice_end(text + 1) : NULL;
	if (end == NULL || *end != ',')
		return NULL;
	while (end != NULL && *end == ',')
		end = choice_end(end + 1);
	return end;
}

static int expand(struct glob *glob, const char *pattern, struct error *err)
{
	const char *open = pattern;
	const char *close = NULL;
	while (*open != '\0' && (close = list_end(open)) == NULL)
		open += *open == '\\' && open[1] != '\0' ? 2 : 1;
	if (close == NULL) {
		while (text_starts_with(pattern, "./"))
			pattern += strlen("./");
		buf_append(&glob->choices, pattern, strlen(pattern) + 1);
		return ++glob->count <= CHOICES_MAX
			       ? 0
			       : fail(err, E_INVALID, "the braces make over %d patterns: use fewer",
				      CHOICES_MAX);
	}
	for (const char *choice = open + 1, *end; choice <= close; choice = end + 1) {
		end = choice_end(choice);
		auto_free char *chosen = mem_printf("%.*s%.*s%s", (int)(open - pattern), pattern,
						    (int)(end - choice), choice, close + 1);
		if (expand(glob, chosen, err) < 0)
			return -1;
	}
	return 0;
}

int glob_compile(struct glob *glob, const char *pattern, struct error *err)
{
	*glob = (struct glob){.anchored = strchr(pattern, '/') != NULL};
	while (pattern[0] == '/' || (pattern[0] == '.' && pattern[1] == '/'))
		pattern++;
	return expand(glob, pattern, err);
}

bool glob_matches(const struct glob *glob, const char *path)
{
	const char *slash = glob->anchored ? NULL : strrchr(path, '/');
	const char *choice = (const char *)glob->choices.data;
	for (size_t i = 0; i < glob->count; i++, choice += strlen(choice) + 1)
		if (wildcard_matches(choice, slash != NULL ? slash + 1 : path))
			return true;
	return false;
}

void glob_free(struct glob *glob)
{
	buf_free(&glob->choices);
}
