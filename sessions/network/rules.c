#include "sessions/network/rules.h"

#include "base/link.h"
#include "sessions/network/address.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define RULES_MAX 1024
#define FORWARDS_MAX 64
#define ANY_PORT 0
#define FIRST_UNPRIVILEGED_PORT 1024

static bool parse_port(const char *text, int *port)
{
	size_t digits = strspn(text, "0123456789");
	*port = digits <= 5 ? (int)strtol(text, NULL, 10) : 0;
	return text[digits] == '\0' && *port >= 1 && *port <= UINT16_MAX;
}

static bool is_name(const char *host)
{
	return host[0] != '\0' && host[0] != '.' && host[0] != '-' && strstr(host, "..") == NULL &&
	       host[strspn(host, "abcdefghijklmnopqrstuvwxyz0123456789_.-")] == '\0';
}

/* Gives an address its one spelling. The host is not yet checked. */
static bool split(const char *text, int default_port, struct target *target)
{
	struct in6_addr address;
	bool bracketed = text[0] == '[';
	const char *host = text + bracketed;
	size_t length =
		address_parse(text, &address) ? strlen(text) : strcspn(host, bracketed ? "]" : ":");
	if (length >= HOST_SIZE || (bracketed && host[length] != ']'))
		return false;
	const char *rest = host + length + bracketed;
	length -= length > 1 && host[length - 1] == '.' && host[length - 2] != '*';
	*target = (struct target){.port = default_port};
	for (size_t i = 0; i < length; i++)
		target->host[i] = (char)tolower((unsigned char)host[i]);
	if (address_parse(target->host, &address))
		address_format(&address, target->host);
	else if (bracketed)
		return false;
	return rest[0] == '\0' ? default_port >= 0
			       : rest[0] == ':' && parse_port(rest + 1, &target->port);
}

static bool is_address(const char *host)
{
	struct in6_addr address;
	return address_parse(host, &address);
}

int target_parse(const char *text, int default_port, struct target *target, struct error *err)
{
	if (!split(text, default_port, target) || strstr(text, "..") != NULL ||
	    !(is_name(target->host) || is_address(target->host)))
		return fail(err, E_INVALID, "\"%.100s\" is not HOST:PORT", text);
	return 0;
}

const char *target_format(const struct target *target, char text[TARGET_TEXT_SIZE])
{
	bool is_v6 = strchr(target->host, ':') != NULL;
	snprintf(text, TARGET_TEXT_SIZE, "%s%s%s:%hu", is_v6 ? "[" : "", target->host,
		 is_v6 ? "]" : "", (unsigned short)target->port);
	return text;
}

static bool parse_rule(const char *text, struct target *rule)
{
	const char *host = rule->host;
	return split(text, ANY_PORT, rule) &&
	       (strcmp(host, "*") == 0 || is_address(host) ||
		is_name(text_starts_with(host, "*.") ? host + 2 : host));
}

/* The allowed hosts and then the forwards' destinations. False past the last. */
static bool rule_at(const json_t *policy, size_t index, struct target *rule)
{
	const json_t *allow = json_object_get(policy, "allow");
	const json_t *forward =
		json_array_get(json_object_get(policy, "forward"), index - json_array_size(allow));
	const char *text = index < json_array_size(allow)
				   ? json_string_value(json_array_get(allow, index))
				   : json_get_text(forward, "to", NULL);
	return text != NULL && parse_rule(text, rule);
}

json_t *policy_complete(const json_t *policy)
{
	json_t *complete = json_pack("{s:[], s:[], s:[]}", "allow", "forward", "secrets");
	json_object_update(complete, (json_t *)policy);
	return complete;
}

static int check_forward(const json_t *forwards, size_t index, struct error *err)
{
	const json_t *forward = json_array_get(forwards, index);
	int64_t port = json_get_int(forward, "port", 0);
	for (size_t i = 0; i < index; i++)
		if (json_get_int(json_array_get(forwards, i), "port", 0) == port)
			return fail(err, E_INVALID, "port %d is forwarded twice", (int)port);
	if (port == LINK_PROXY_PORT)
		return fail(err, E_INVALID, "port %d is the proxy's; forward another", (int)port);
	struct target target;
	return target_parse(json_get_text(forward, "to", ""), -1, &target, err);
}

int policy_check(const json_t *policy, struct error *err)
{
	const json_t *forwards = json_object_get(policy, "forward");
	if (json_array_size(json_object_get(policy, "allow")) > RULES_MAX ||
	    json_array_size(forwards) > FORWARDS_MAX)
		return fail(err, E_TOO_LARGE, "egress takes at most %d rules and %d forwards",
			    RULES_MAX, FORWARDS_MAX);
	size_t index;
	json_t *each;
	json_array_foreach (json_object_get(policy, "allow"), index, each)
		if (!parse_rule(json_string_value(each), &(struct target){0}))
			return fail(err, E_INVALID,
				    "\"%.100s\" is not an egress rule; write example.com, "
				    "*.example.com, example.com:443, one IP address, or *",
				    json_string_value(each));
	for (size_t i = 0; i < json_array_size(forwards); i++)
		if (check_forward(forwards, i, err) < 0)
			return error_wrap(err, "egress.forward");
	return 0;
}

static bool is_below(const char *host, const char *rule)
{
	size_t length = strlen(host);
	size_t suffix = strlen(rule) - 1;
	return text_starts_with(rule, "*.") && !is_address(host) && length > suffix &&
	       strcmp(host + length - suffix, rule + 1) == 0;
}

enum verdict policy_judge(const json_t *policy, const struct target *target)
{
	enum verdict verdict = VERDICT_REFUSED;
	struct target rule;
	for (size_t i = 0; rule_at(policy, i, &rule); i++) {
		if (rule.port != ANY_PORT && rule.port != target->port)
			continue;
		if (strcmp(rule.host, target->host) == 0 || is_below(target->host, rule.host))
			return VERDICT_NAMED;
		if (strcmp(rule.host, "*") == 0)
			verdict = VERDICT_IF_PUBLIC;
	}
	return verdict;
}

bool policy_names_address(const json_t *policy, const struct in6_addr *address, int port)
{
	struct target target = {.port = port};
	address_format(address, target.host);
	return policy_judge(policy, &target) == VERDICT_NAMED;
}

bool policy_covers(const json_t *policy, const char *rule)
{
	struct target target;
	enum verdict verdict =
		parse_rule(rule, &target) ? policy_judge(policy, &target) : VERDICT_REFUSED;
	return verdict == VERDICT_NAMED ||
	       (verdict == VERDICT_IF_PUBLIC && !is_address(target.host));
}

/* Programs do not ask a proxy for 127.0.0.1, so a rule for one of its ports is a forward too. */
static bool implies_forward(const struct target *rule)
{
	return strcmp(rule->host, "127.0.0.1") == 0 && rule->port >= FIRST_UNPRIVILEGED_PORT &&
	       rule->port != LINK_PROXY_PORT;
}

json_t *policy_ports(const json_t *policy)
{
	json_t *ports = json_array();
	size_t index;
	json_t *each;
	struct target rule;
	json_array_foreach (json_object_get(policy, "forward"), index, each)
		json_array_append(ports, json_object_get(each, "port"));
	json_array_foreach (json_object_get(policy, "allow"), index, each)
		if (rule_at(policy, index, &rule) && implies_forward(&rule))
			json_array_append_new(ports, json_integer(rule.port));
	return ports;
}

bool policy_find_forward(const json_t *policy, int port, struct target *target)
{
	size_t index;
	json_t *each;
	json_array_foreach (json_object_get(policy, "forward"), index, each)
		if (json_get_int(each, "port", 0) == port)
			return parse_rule(json_get_text(each, "to", ""), target);
	json_array_foreach (json_object_get(policy, "allow"), index, each)
		if (rule_at(policy, index, target) && implies_forward(target) &&
		    target->port == port)
			return true;
	return false;
}
