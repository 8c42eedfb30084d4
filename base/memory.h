/* Allocation. It aborts on failure, so a size that a peer chose must be bounded first. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define PRINTF(format_index, first) __attribute__((format(printf, format_index, first)))

/* Zeroed memory. */
void *mem_alloc(size_t size) __attribute__((returns_nonnull, malloc));
void *mem_resize(void *memory, size_t size) __attribute__((returns_nonnull));
/* NULL gives NULL. */
char *mem_strdup(const char *text);
char *mem_printf(const char *format, ...) PRINTF(1, 2) __attribute__((returns_nonnull));

/* Copies into a fixed array, cutting what does not fit. Always terminates. */
void text_copy(char *destination, size_t size, const char *text);
bool text_starts_with(const char *text, const char *prefix);

static inline void free_pointee(void *pointer)
{
	free(*(void **)pointer);
}

/* Frees the variable's memory at the end of its scope. */
#define auto_free __attribute__((cleanup(free_pointee)))
