#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The longest id, with its NUL. */
#define ID_SIZE 64
#define ID_PATTERN "^[A-Za-z0-9][A-Za-z0-9_.-]{0,62}$"

bool id_is_valid(const char *id);
/* Writes `prefix` and then `digits` random hex digits, which together must fit an id. */
void id_random(char id[ID_SIZE], const char *prefix, size_t digits);
/* Writes 2 * length hex digits and a NUL. */
void hex_encode(char *text, const void *bytes, size_t length);
/* The digit's value, or -1. */
int hex_value(int digit);
