/* A settings file of the project, edited in memory. No symbolic link is ever followed. */
#pragma once

#include "clients/cli/setup/format.h"

#include <sys/types.h>

struct document {
	int project;      /* the directory; borrowed */
	const char *name; /* "FILE" or "FOLDER/FILE" */
	const struct format *format;
	bool exists;
	bool folder_exists;
	mode_t mode;
	char *original;
	struct buf text;
	json_t *content;
};

/* Set the first three members first. A missing file is an empty one. */
int document_load(struct document *document, struct error *err);
/* Brings `content` up to date after an edit of `text`. */
int document_reread(struct document *document, struct error *err);
/* Replaces the file in one step, if the text has changed. */
int document_save(struct document *document, struct error *err);
/* With `folder_too`, its folder also goes if nothing else is in it. */
int document_delete(struct document *document, bool folder_too, struct error *err);
void document_free(struct document *document);
