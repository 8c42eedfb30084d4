/* Files in a confined target's root, and archives to unpack there. */
#pragma once

#include "tests/fuzz/fuzz.h"

#define DESTINATION "/home/to"
#define ARCHIVE_WORDS "../ ./ / /outside ../../outside /file /home/to out/ up/ shared dir/"

/* Makes its directories too. */
void disk_put(const char *path, struct input content);
void disk_put_text(const char *path, const char *text);
/* DESTINATION with files around it, to which it has the symbolic links "out" and "up" and the hard
 * link "shared". */
void disk_furnish(void);

/* All that can be seen of each file and directory, but for those in `except`, which may be NULL. */
struct buf disk_describe(const char *except);
/* The name, mode and content of all but directories. */
struct buf disk_describe_files(void);
/* Each frees the earlier description. */
void disk_check_same(struct buf *before, const char *except);
void disk_check_same_files(struct buf *before);
/* No file that was being written is left behind. */
void disk_check_no_temporary(void);

/* Each line is an entry: its type as tar writes it, a byte of its mode, its name, a space, and its
 * target or content. Few mutations of a real archive would make another. */
struct buf archive_from_lines(struct input lines);
