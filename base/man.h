/* Prints a manual page on standard output. All text is plain, and is escaped here. */
#pragma once

#include "base/memory.h"

void man_begin(const char *program, const char *summary);
void man_section(const char *title);
void man_subsection(const char *title);
void man_paragraph(const char *text);
/* A term in bold, with its meaning indented beneath. */
void man_item(const char *term, const char *meaning);
