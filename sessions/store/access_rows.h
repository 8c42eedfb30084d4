/* The tenants and tokens tables. */
#pragma once

#include "sessions/call.h"

#define TOKEN_HASH_SIZE 65
#define TOKEN_NAME_SIZE 513

struct db;
struct stored_log;

struct token_row {
	int64_t key;
	struct caller caller; /* whom it stands for; `token` is its id */
	char hash[TOKEN_HASH_SIZE];
	char name[TOKEN_NAME_SIZE];
	char created_by[ID_SIZE];
	int64_t created_at;
	int64_t expires_at; /* 0 for never */
};

const char *role_name(enum role role);
/* ROLE_ANONYMOUS for a name that no token can have. */
enum role role_from_name(const char *name);

/* Oldest first. */
void token_rows_each(struct db *db, void (*visit)(const struct token_row *row));
/* Sets the row's key. */
void token_row_insert(struct db *db, struct token_row *row);
void token_row_delete(struct db *db, const char *id);

/* `visit` takes the settings. */
void tenant_rows_each(struct db *db, void (*visit)(const char *name, json_t *settings));
/* NULL settings delete it. */
void tenant_row_set(struct db *db, const char *name, const char *settings);
/* What is stored of its logs. It reads a row for each process. */
int64_t tenant_log_bytes(struct db *db, const char *name);
/* Finds a tenant whose active processes alone have more stored than its quota, and the largest of
 * their logs. Returns by how much, or 0 if there is none. */
uint64_t tenant_find_flood(struct db *db, struct stored_log *log);
