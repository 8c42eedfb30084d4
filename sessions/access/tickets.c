/* Tickets let a browser, which can set no header on a WebSocket, attach to one process. They are
 * only in memory. */
#include "base/clock.h"
#include "sessions/access/tokens.h"
#include "sessions/handlers.h"
#include "sessions/process.h"

#include <string.h>

#define TICKET_LIFE_MS 30000
#define TICKET_DIGITS 48
#define TICKETS_MAX 16384
#define TENANT_TICKETS_MAX 256
#define CALLER_TICKETS_MAX 64

struct ticket {
	char hash[TOKEN_HASH_SIZE];
	struct caller caller;
	char sandbox[ID_SIZE];
	char sandbox_uid[ID_SIZE];
	char process[ID_SIZE];
	int64_t expires_at; /* in uptime */
	TAILQ_ENTRY(ticket) entry;
};

/* Oldest first. */
static TAILQ_HEAD(, ticket) tickets = TAILQ_HEAD_INITIALIZER(tickets);
static struct map tickets_by_hash;

static void take_out(struct ticket *ticket)
{
	TAILQ_REMOVE(&tickets, ticket, entry);
	map_remove(&tickets_by_hash, TEXT_KEY(ticket->hash));
}

static void drop_expired(void)
{
	int64_t now = clock_uptime_ms();
	for (struct ticket *ticket = TAILQ_FIRST(&tickets), *next; ticket != NULL; ticket = next) {
		next = TAILQ_NEXT(ticket, entry);
		if (ticket->expires_at > now)
			continue;
		take_out(ticket);
		free(ticket);
	}
}

/* A tenant can make many tokens, and must not use up the others' tickets with them. */
static bool has_room(const struct caller *caller)
{
	size_t of_tenant = 0;
	size_t of_caller = 0;
	const struct ticket *ticket;
	TAILQ_FOREACH (ticket, &tickets, entry) {
		of_tenant += strcmp(ticket->caller.tenant, caller->tenant) == 0;
		of_caller += strcmp(ticket->caller.token, caller->token) == 0;
	}
	return of_caller < CALLER_TICKETS_MAX && of_tenant < TENANT_TICKETS_MAX &&
	       tickets_by_hash.count < TICKETS_MAX;
}

void create_ticket(struct call *call)
{
	drop_expired();
	if (!has_room(&call->caller)) {
		struct error err;
		fail(&err, E_LIMIT_REACHED,
		     "too many tickets are unused; ask for one only to use it");
		err.retry_after_s = TICKET_LIFE_MS / 1000;
		call_fail(call, &err);
		return;
	}
	struct ticket *ticket = mem_alloc(sizeof *ticket);
	char text[ID_SIZE];
	char time[TIME_TEXT_SIZE];
	id_random(text, "", TICKET_DIGITS);
	token_hash(text, ticket->hash);
	ticket->caller = call->caller;
	ticket->caller.counted = false;
	text_copy(ticket->sandbox, ID_SIZE, call->sandbox->row.id);
	text_copy(ticket->sandbox_uid, ID_SIZE, call->sandbox->row.uid);
	text_copy(ticket->process, ID_SIZE, call->process->row.id);
	ticket->expires_at = clock_uptime_ms() + TICKET_LIFE_MS;
	TAILQ_INSERT_TAIL(&tickets, ticket, entry);
	map_put(&tickets_by_hash, TEXT_KEY(ticket->hash), ticket);
	call->shown_once = json_pack("{s:s}", "ticket", text);
	call_succeed_created(call,
			     json_pack("{s:s}", "expires_at",
				       clock_format(clock_wall_ms() + TICKET_LIFE_MS, time)),
			     true);
}

int access_redeem_ticket(const char *text, const char *sandbox, const char *process,
			 struct caller *caller, char sandbox_uid[ID_SIZE], struct error *err)
{
	char hash[TOKEN_HASH_SIZE];
	token_hash(text, hash);
	auto_free struct ticket *ticket = map_get(&tickets_by_hash, TEXT_KEY(hash));
	if (ticket != NULL)
		take_out(ticket);
	if (ticket == NULL || ticket->expires_at <= clock_uptime_ms() ||
	    strcmp(ticket->sandbox, sandbox) != 0 || strcmp(ticket->process, process) != 0)
		return fail(
			err, E_UNAUTHORIZED,
			"this ticket is used, expired or for another process; ask for a new one");
	*caller = ticket->caller;
	text_copy(sandbox_uid, ID_SIZE, ticket->sandbox_uid);
	return 0;
}
