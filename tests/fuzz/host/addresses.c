/* Hosts, rules and URLs. Each target takes a line for each of its texts. */
#include "clients/cli/ssh/address.h"
#include "server/ports/location.h"
#include "sessions/network/address.h"
#include "sessions/network/rules.h"
#include "tests/fuzz/fuzz.h"

#define PREFIX "/v1/sandboxes/s/ports/80"

static void run_rules(struct input input)
{
	auto_free char *rule = take_text(&input);
	auto_free char *wanted = take_text(&input);
	struct target target;
	struct target again;
	struct error err;
	if (target_parse(wanted, 80, &target, &err) < 0)
		return;

	/* A target has one spelling. */
	char text[TARGET_TEXT_SIZE];
	CHECK(target_parse(target_format(&target, text), -1, &again, &err) == 0);
	CHECK(strcmp(again.host, target.host) == 0 && again.port == target.port);
	struct in6_addr address;
	if (address_parse(target.host, &address) && strncmp(target.host, "127.", 4) == 0)
		CHECK(address_class(&address) != NULL);

	auto_json json_t *own = json_pack("{s:[s]}", "allow", text);
	CHECK(policy_judge(own, &target) == VERDICT_NAMED);
	auto_json json_t *policy = json_pack("{s:[s]}", "allow", rule);
	if (policy == NULL || policy_check(policy, &err) < 0)
		return;
	CHECK(policy_covers(policy, rule));
	/* Only a star stands for more than one host. */
	if (policy_judge(policy, &target) != VERDICT_REFUSED && rule[0] != '*')
		CHECK(target_parse(rule, target.port, &again, &err) == 0 &&
		      strcmp(again.host, target.host) == 0 && again.port == target.port);
}

static void run_location(struct input input)
{
	auto_free char *location = input_text(input);
	struct error err;
	auto_free char *confined = location_confine(location, PREFIX, "80", "own.test:7777", &err);
	if (confined == NULL)
		return;
	confined[strcspn(confined, "?#")] = '\0';
	const char *slashes = strstr(confined, "//");
	if (slashes != NULL && slashes == confined + strcspn(confined, "/") &&
	    (slashes == confined || slashes[-1] == ':')) {
		CHECK(strncasecmp(slashes, "//own.test:7777/", 16) != 0);
		return;
	}
	/* It is a path, which stays below the prefix. */
	CHECK(confined[0] != '/' || strncmp(confined, PREFIX "/", sizeof PREFIX) == 0);
	auto_free char *path = mem_printf("/%s/", confined);
	CHECK(!strstr(path, "/../") && !strcasestr(path, "/%2e%2e/") && !strchr(path, '\\'));
}

static void check_word(const char *word)
{
	CHECK(word == NULL ||
	      (word[0] != '-' && word[0] != '\0' && !strpbrk(word, "\t\n\"#$&'()*;<>?\\`|")));
}

static void run_ssh_url(struct input input)
{
	auto_free char *url = mem_printf("ssh://%.*s", (int)input.length, input.data);
	struct ssh_address address;
	struct error err;
	if (ssh_address_parse(&address, url, &err) == 0) {
		CHECK(address.host != NULL && strchr(address.host, ' ') == NULL);
		check_word(address.host);
		check_word(address.user);
		check_word(address.port);
		check_word(address.program);
	}
	ssh_address_free(&address);
}

static const struct input rule_seeds[] = {
	SEED("*.example.test:443\nA.Example.test.:443"),
	SEED("[::ffff:127.0.0.1]:8080\n127.0.0.1:8080"),
	SEED("*\nexample.test..:80"),
	SEED("*\n[64:ff9b::a00:1]"),
	SEED("2001:db8::1\n2001:DB8:0::1"),
	{0},
};

static const struct input location_seeds[] = {
	SEED("http://localhost:80/a/%2e/b?c#d"),
	SEED("//other.test:1/a"),
	SEED("a/./b"),
	{0},
};

static const struct input ssh_seeds[] = {
	SEED("me%40work@box.test:22/~/bin/sandbar"),
	SEED("[fe80::1%25eth0]/opt/a%20b"),
	{0},
};

FUZZ_TARGET(egress_rules, .run = run_rules, .short_run = 3000, .seeds = rule_seeds)
FUZZ_TARGET(redirect, .run = run_location, .short_run = 3000, .seeds = location_seeds,
	    .words = "/../ %2e %2f own.test:7777 [::1]:80 https:")
FUZZ_TARGET(ssh_url, .run = run_ssh_url, .short_run = 3000, .seeds = ssh_seeds, .words = "%2d %0a")
