#pragma once

/* Defines `name` as the text of a file. The assembler finds it through the include path, and
 * local.mk has the dependency. */
#define EMBED(name, path)                                                                          \
	extern const char(name)[];                                                                 \
	__asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection")
