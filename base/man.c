#include "base/man.h"

#include <ctype.h>
#include <stdio.h>

/* A formatter would make typographic hyphens and quotes of these, which no shell takes. */
static const char *const escapes[128] = {
	['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['"'] = "\\(dq",
	['`'] = "\\(ga", ['~'] = "\\(ti", ['^'] = "\\(ha",
};

static void print_line(const char *before, const char *text, const char *after)
{
	printf("%s\\&", before);
	for (const unsigned char *next = (const unsigned char *)text; *next != '\0'; next++) {
		if (*next < COUNT(escapes) && escapes[*next] != NULL)
			fputs(escapes[*next], stdout);
		else
			putchar(*next);
	}
	puts(after);
}

void man_begin(const char *program, const char *summary)
{
	fputs(".TH ", stdout);
	for (const char *next = program; *next != '\0'; next++)
		putchar(toupper((unsigned char)*next));
	printf(" 1 \"\" \"Sandbar " PACKAGE_VERSION "\"\n.SH NAME\n%s \\- %s\n.nh\n.ad l\n",
	       program, summary);
}

void man_section(const char *title)
{
	print_line(".SH \"", title, "\"");
}

void man_subsection(const char *title)
{
	print_line(".SS \"", title, "\"");
}

void man_paragraph(const char *text)
{
	print_line(".PP\n", text, "");
}

void man_item(const char *term, const char *meaning)
{
	print_line(".TP\n\\fB", term, "\\fR");
	print_line("", meaning, "");
}
