#include "server/flags.h"

#include "base/man.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define NO_LIMIT (UINT64_MAX >> 4)
/* For getopt, above any character. */
#define FIRST_CODE 256

struct flags flags;

enum kind {
	SWITCH,
	TEXT,
	LIST,
	NUMBER,
	SIZE,
	DURATION
};

static const struct flag {
	const char *name;
	enum kind kind;
	void *target;
	const char *fallback;
	uint64_t highest;
	const char *help;
} table[] = {
	/* clang-format off */
	{"listen", TEXT, &flags.listen, "127.0.0.1:7777", 0, "HOST:PORT, also from $SANDBAR_LISTEN"},
	{"state", TEXT, &flags.state, NULL, 0, "directory; else $SANDBAR_STATE or $XDG_STATE_HOME/sandbar"},
	{"no-auth", SWITCH, &flags.no_auth, NULL, 0, "ask for no token; loopback only"},
	{"tls-cert", TEXT, &flags.tls_cert, NULL, 0, "PEM chain, for TLS on the port; SIGHUP reads it again"},
	{"tls-key", TEXT, &flags.tls_key, NULL, 0, "its PEM key"},
	{"allow-clear-text", SWITCH, &flags.allow_clear_text, NULL, 0, "listen beyond loopback without TLS"},
	{"allow-host", LIST, &flags.allowed_hosts, NULL, 0, "accept this Host too; repeatable"},
	{"allow-origin", LIST, &flags.allowed_origins, NULL, 0, "accept this Origin too; repeatable"},
	{"sync", TEXT, &flags.sync, "normal", 0, "full starts and shows nothing before it is on disk"},
	{"log-level", TEXT, &flags.log_level, "info", 0, "debug, info, warn or error"},
	{"guest", TEXT, &flags.guest, NULL, 0, "path of sandbar-guest"},
	{"upstream-proxy", TEXT, &flags.upstream_proxy, NULL, 0, "URL for egress to go through, or none; else $https_proxy"},
	{"egress-ca", LIST, &flags.egress_authorities, NULL, 0, "PEM file to verify secrets' hosts with too; repeatable"},
	{"secrets-key", TEXT, &flags.sessions.secrets_key, NULL, 0, "file of the key for secrets; else secrets.key in the state"},
	{"cgroup-parent", TEXT, &flags.sessions.backend.cgroup_parent, NULL, 0, "cgroup for the sandboxes' own; else the server's"},
	{"first-uid", NUMBER, &flags.first_uid, "1900000000", INT32_MAX, "as root, the first uid for sandboxes"},
	{"uid-count", NUMBER, &flags.uid_count, "100000000", INT32_MAX, "and how many there are"},
	{"max-connections", NUMBER, &flags.connections_max, "16384", INT32_MAX, "open at once"},
	{"max-header-bytes", SIZE, &flags.header_bytes_max, "64K", 16 * MIB, "of one request"},
	{"max-json-bytes", SIZE, &flags.json_bytes_max, "32M", 1024 * MIB, "of one request"},
	{"max-json-depth", NUMBER, &flags.json_depth_max, "64", 1024, "levels of nesting"},
	{"max-json-values", NUMBER, &flags.json_values_max, "100000", INT32_MAX, "in one request"},
	{"max-json-total-bytes", SIZE, &flags.json_total_bytes_max, "128M", NO_LIMIT, "of all large requests under way"},
	{"max-sandboxes", NUMBER, &flags.sessions.sandboxes_max, "100000", INT32_MAX, "in any state but expired"},
	{"max-snapshots", NUMBER, &flags.sessions.snapshots_max, "100000", INT32_MAX, "of all sandboxes"},
	{"max-processes", NUMBER, &flags.sessions.processes_max, "1024", 8192, "running in one sandbox"},
	{"log-bytes", SIZE, &flags.sessions.log_bytes, "2G", NO_LIMIT, "kept of one log"},
	{"log-head-bytes", SIZE, &flags.sessions.log_head_bytes, "16M", NO_LIMIT, "of that, from its start"},
	{"log-total-bytes", SIZE, &flags.sessions.log_total_bytes, "20G", NO_LIMIT, "kept of all logs together"},
	{"log-age", DURATION, &flags.sessions.log_age_ms, "14d", NO_LIMIT, "how long a closed log is kept"},
	{"audit-age", DURATION, &flags.sessions.audit_age_ms, "90d", NO_LIMIT, "how long an event of the audit trail is kept"},
	{"audit-bytes", SIZE, &flags.sessions.audit_bytes, "1G", NO_LIMIT, "kept of one tenant's audit trail"},
	{"no-audit", SWITCH, &flags.sessions.no_audit, NULL, 0, "record no new activity in the audit trail"},
	{"spool-bytes", SIZE, &flags.sessions.backend.spool_bytes, "1G", NO_LIMIT, "output that a sandbox holds while the server is away"},
	{"read-timeout", DURATION, &flags.read_timeout_ms, "30s", NO_LIMIT, "for a request's head, or a silence in its body"},
	{"idle-timeout", DURATION, &flags.idle_timeout_ms, "5m", NO_LIMIT, "for an unused connection, or a peer that reads nothing"},
	{"ping-interval", DURATION, &flags.ping_interval_ms, "5s", NO_LIMIT, "for a silent WebSocket"},
	{"version", SWITCH, &flags.version, NULL, 0, "print the version"},
	{"man", SWITCH, &flags.man, NULL, 0, "print the manual page's source"},
	{"help", SWITCH, &flags.help, NULL, 0, "print this"},
	/* clang-format on */
};

static const struct {
	const char *placeholder;
	const char *example;
} kinds[] = {
	[SWITCH] = {"", NULL},
	[TEXT] = {" VALUE", NULL},
	[LIST] = {" VALUE", NULL},
	[NUMBER] = {" N", "a whole number"},
	[SIZE] = {" SIZE", "a size such as 4096, 64K, 16M or 2G"},
	[DURATION] = {" TIME", "a duration such as 500ms, 30s, 5m, 2h or 14d"},
};

static const struct {
	enum kind kind;
	const char *suffix;
	uint64_t factor;
} units[] = {
	{NUMBER, "", 1},           {SIZE, "", 1},           {SIZE, "K", KIB},
	{SIZE, "M", MIB},          {SIZE, "G", 1024 * MIB}, {DURATION, "ms", 1},
	{DURATION, "s", 1000},     {DURATION, "m", 60000},  {DURATION, "h", 3600000},
	{DURATION, "d", 86400000},
};

static int set_amount(const struct flag *flag, const char *text, struct error *err)
{
	char *suffix;
	uint64_t number = strtoull(text, &suffix, 10);
	for (size_t i = 0; isdigit((unsigned char)text[0]) && i < COUNT(units); i++) {
		if (units[i].kind != flag->kind || strcasecmp(units[i].suffix, suffix) != 0)
			continue;
		if (number == 0 || number > flag->highest / units[i].factor)
			return fail(err, E_INVALID, "--%s must be above 0 and at most %llu",
				    flag->name, (unsigned long long)flag->highest);
		*(uint64_t *)flag->target = number * units[i].factor;
		return 0;
	}
	return fail(err, E_INVALID, "--%s takes %s, not \"%s\"", flag->name,
		    kinds[flag->kind].example, text);
}

static int set_flag(const struct flag *flag, const char *text, struct error *err)
{
	struct text_list *list = flag->target;
	switch (flag->kind) {
	case SWITCH:
		*(bool *)flag->target = true;
		return 0;
	case TEXT:
		*(const char **)flag->target = text;
		return 0;
	case LIST:
		list->items = mem_resize(list->items, (list->count + 1) * sizeof *list->items);
		list->items[list->count++] = text;
		return 0;
	default:
		return set_amount(flag, text, err);
	}
}

int flags_parse(int argc, char **argv, struct error *err)
{
	struct option options[COUNT(table) + 1] = {0};
	for (size_t i = 0; i < COUNT(table); i++) {
		options[i] = (struct option){
			table[i].name, table[i].kind == SWITCH ? no_argument : required_argument,
			NULL, (int)i + FIRST_CODE};
		if (table[i].fallback != NULL && set_flag(&table[i], table[i].fallback, err) < 0)
			return -1;
	}
	const char *listen = getenv("SANDBAR_LISTEN");
	if (listen != NULL && listen[0] != '\0')
		flags.listen = listen;

	for (int found; (found = getopt_long(argc, argv, "+:", options, NULL)) != -1;) {
		if (found == ':')
			return fail(err, E_INVALID, "%s needs a value", argv[optind - 1]);
		if (found == '?' && optopt > 0 && optopt < FIRST_CODE)
			return fail(err, E_INVALID, "unknown flag -%c", optopt);
		if (found == '?')
			return fail(err, E_INVALID, "unknown flag %s", argv[optind - 1]);
		if (set_flag(&table[found - FIRST_CODE], optarg, err) < 0)
			return -1;
	}
	if (optind < argc)
		return fail(err, E_INVALID, "unexpected argument \"%s\"", argv[optind]);
	if (strcmp(flags.sync, "normal") != 0 && strcmp(flags.sync, "full") != 0)
		return fail(err, E_INVALID, "--sync takes normal or full, not \"%s\"", flags.sync);
	return 0;
}

static bool keeps_more_than_default(const struct flag *flag)
{
	uint64_t fallback = 0;
	struct flag unset = *flag;
	unset.target = &fallback;
	struct error ignored;
	return (text_starts_with(flag->name, "log-") || text_starts_with(flag->name, "audit-")) &&
	       flag->kind != TEXT && set_amount(&unset, flag->fallback, &ignored) == 0 &&
	       *(uint64_t *)flag->target > fallback;
}

void flags_append_protective(struct buf *out)
{
	for (const struct flag *flag = table; flag < table + COUNT(table); flag++)
		if (keeps_more_than_default(flag))
			buf_printf(out, " --%s=%" PRIu64 "%s", flag->name,
				   *(uint64_t *)flag->target, flag->kind == DURATION ? "ms" : "");
	if (strcmp(flags.sync, "full") == 0)
		buf_append_text(out, " --sync=full");
}

void flags_print_help(void)
{
	puts("usage: sandbard [FLAG...]\n\nServes sandboxes, in the foreground. They keep running "
	     "when it stops.\n");
	for (const struct flag *flag = table; flag < table + COUNT(table); flag++) {
		auto_free char *usage =
			mem_printf("--%s%s", flag->name, kinds[flag->kind].placeholder);
		printf("  %-28s %s", usage, flag->help);
		if (flag->fallback != NULL)
			printf(" (%s)", flag->fallback);
		putchar('\n');
	}
}

void flags_print_manual(void)
{
	man_begin("sandbard", "serve sandboxes to harnesses and programs");
	man_section("SYNOPSIS");
	man_paragraph("sandbard [FLAG...]");
	man_section("DESCRIPTION");
	man_paragraph(
		"sandbard serves HTTP, WebSocket, gRPC and MCP on one port, and on a Unix socket "
		"in its state directory. It stays in the foreground, and logs JSON lines to "
		"standard error. The first start writes the operator's token to the file token "
		"in that directory.");
	man_paragraph("SIGTERM and SIGINT stop it and leave the sandboxes running; the next server "
		      "finds them again. `sandbar down` stops both.");
	man_section("OPTIONS");
	man_paragraph("A SIZE takes K, M or G. A TIME takes ms, s, m, h or d.");
	for (const struct flag *flag = table; flag < table + COUNT(table); flag++) {
		auto_free char *usage =
			mem_printf("--%s%s", flag->name, kinds[flag->kind].placeholder);
		auto_free char *help =
			flag->fallback == NULL
				? mem_strdup(flag->help)
				: mem_printf("%s; %s by default", flag->help, flag->fallback);
		man_item(usage, help);
	}
	man_section("EXIT STATUS");
	man_paragraph("2 for a bad flag, 3 if the port is taken, 4 if another server has the state "
		      "directory, and 1 for any other failure.");
	man_section("SEE ALSO");
	man_paragraph("sandbar(1)");
}
