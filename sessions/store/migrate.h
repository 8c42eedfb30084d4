#pragma once

#include "sessions/store/db.h"

/* Applies the migrations that the database lacks. One from a newer release is not touched. */
int migrate(struct db *db, const char *path, struct error *err);
