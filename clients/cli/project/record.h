/* What this machine knows of a directory that was copied into a sandbox. Every decision about the
 * user's files rests on this, and none on what the sandbox keeps. */
#pragma once

#include "clients/cli/copy/transfer.h"
#include "clients/cli/project/git.h"

#define EMPTY_TREE "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

/* The files of a record. */
#define RECORD_DIRECTORY "directory"
#define RECORD_SERVER "server"     /* SANDBAR_URL, or nothing */
#define RECORD_TOKEN "token"       /* the repository's */
#define RECORD_BASE "base"         /* the tree that both sides last agreed on */
#define RECORD_SEEN "seen"         /* the sandbox's tree when it was last fetched */
#define RECORD_INDEX "index"       /* lets git skip the files that have not changed */
#define RECORD_RULES "rules"       /* the ignore rules that no copied file holds */
#define RECORD_READY "ready"       /* the first copy is complete */
#define RECORD_SENDING "sending"   /* a process, and the tree that it is receiving */
#define RECORD_SENT "sent"         /* the bases so far, in order; see rewind.c */
#define RECORD_TIPS "tips"         /* for each repository, the commits that were sent */
#define RECORD_BRANCHES "branches" /* those that `apply --branch` made */

struct project {
	struct remote remote;
	char *directory; /* NULL until something is copied */
	char *record;
	char *store;   /* a bare repository, with the trees */
	char *scratch; /* empty when the record is opened */
	char base[OID_SIZE];
	char seen[OID_SIZE];
	int lock;
};

/* For the sandbox in `project->remote`. Waits until no other command has the record open. */
int record_open(struct project *project, struct error *err);
/* Safe with a zeroed project. */
void record_close(struct project *project);
#define auto_project __attribute__((cleanup(record_close)))

/* A file that is missing is empty. */
int record_read(const struct project *project, const char *name, struct buf *out,
		struct error *err);
/* Replaces the file in one step. */
int record_write(const struct project *project, const char *name, const void *data, size_t length,
		 struct error *err);
int record_set_base(struct project *project, const char *tree, struct error *err);
int record_set_directory(struct project *project, const char *directory, struct error *err);

/* Forgets a sandbox that was deleted. */
void record_remove(const struct process_address *sandbox);
/* Whether any sandbox of this id, on any server, has a record. */
bool record_may_exist(const char *id);
/* Names on standard error the other sandboxes that hold a copy of the directory, and their servers.
 * A copy from before the repository moved counts. */
void record_name_other_copies(const struct project *project, const char *directory);
/* After a conflict: names the way out, if a merged branch may be the cause. */
void record_hint_at_branches(const struct project *project);

/* For git commands on the store alone. */
static inline struct git store_git(const struct project *project)
{
	return (struct git){.directory = project->store, .store = project->store};
}
