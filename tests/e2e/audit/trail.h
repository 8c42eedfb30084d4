/* What the tests of the audit trail share. */
#pragma once

#include "tests/support/cli.h"
#include "tests/support/journal.h"

/* The events of a type, as a page. */
struct reply *events_of(const char *type);
size_t event_count(const char *type);
/* The payload of the one event of a type, as JSON text. */
const char *payload_of(const char *type);
/* After a type, for the host's trail. */
#define OF_HOST "&host=true"
/* All events, as JSON lines. */
const char *trail_text(void);

#define assert_intact() check_verdict(HERE, NULL)
#define assert_fault(mention) check_verdict(HERE, mention)
void check_verdict(const char *place, const char *fault);

/* Exports to the file "trail", which both `sandbar audit verify` and verify.py must accept. */
void assert_export_verifies(void);
