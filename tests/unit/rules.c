/* Egress rules and address classes, as pure functions: nothing is sent anywhere. */
#include "sessions/network/rules.h"
#include "sessions/network/address.h"
#include "tests/support/api.h"

static void assert_class(const char *class, const char *const *addresses)
{
	for (; *addresses != NULL; addresses++) {
		struct in6_addr address;
		require(address_parse(*addresses, &address), "%s", *addresses);
		const char *found = address_class(&address);
		assert_text(text("%s is %s", *addresses, found != NULL ? found : "public"),
			    text("%s is %s", *addresses, class));
	}
}

Test(rules, class_addresses_to_the_edge_of_each_range)
{
	assert_class("loopback", LIST("127.0.0.1", "127.255.255.255", "0.0.0.0", "::", "::1",
				      "::ffff:127.0.0.1", "64:ff9b::7f00:1"));
	assert_class("private", LIST("10.0.0.0", "10.255.255.255", "172.16.0.0", "172.31.255.255",
				     "192.168.0.1", "100.64.0.0", "100.127.255.255", "fc00::1",
				     "fd00:ec2::254", "fec0::1", "::ffff:10.0.0.1"));
	assert_class("link-local", LIST("169.254.169.254", "169.254.0.0", "168.63.129.16",
					"fe80::1", "febf::1", "64:ff9b::a9fe:a9fe"));
	assert_class("reserved", LIST("192.0.0.192", "198.18.0.1", "198.19.255.255", "224.0.0.1",
				      "255.255.255.255", "ff02::1", "::127.0.0.1", "2002:7f00:1::",
				      "2001::1", "2001:db8::1", "64:ff9b:1::1", "100::1"));
	assert_class("public", LIST("1.0.0.0", "9.255.255.255", "11.0.0.0", "100.63.255.255",
				    "100.128.0.0", "126.255.255.255", "128.0.0.0",
				    "169.253.255.255", "172.15.255.255", "172.32.0.0",
				    "192.169.0.0", "223.255.255.255", "2600::1", "64:ff9b::100:0"));
}

static enum verdict judge(const char *rule, const char *text)
{
	struct target target;
	struct error err;
	require(target_parse(text, -1, &target, &err) == 0, "%s", err.message);
	return policy_judge(pack("{s:[s]}", "allow", rule), &target);
}

Test(rules, match_hosts_and_ports)
{
	static const struct {
		const char *rule, *target;
		enum verdict verdict;
	} cases[] = {
		{"example.com", "EXAMPLE.com.:22", VERDICT_NAMED},
		{"example.com", "www.example.com:443", VERDICT_REFUSED},
		{"example.com", "example.com.example.org:443", VERDICT_REFUSED},
		{"Example.com:443", "example.com:443", VERDICT_NAMED},
		{"example.com:443", "example.com:80", VERDICT_REFUSED},
		{"*.example.com", "a.b.example.com:1", VERDICT_NAMED},
		{"*.example.com", "example.com:1", VERDICT_REFUSED},
		{"*.example.com", "badexample.com:1", VERDICT_REFUSED},
		{"*.0.0.1", "10.0.0.1:80", VERDICT_REFUSED},
		{"*", "10.0.0.1:80", VERDICT_IF_PUBLIC},
		{"*:443", "example.com:80", VERDICT_REFUSED},
		{"10.0.0.1", "[::ffff:a00:1]:80", VERDICT_NAMED},
		{"fd00::1", "[FD00:0::1]:80", VERDICT_NAMED},
		{"[fd00::1]:443", "[fd00::1]:80", VERDICT_REFUSED},
	};
	for (size_t i = 0; i < COUNT(cases); i++)
		require(judge(cases[i].rule, cases[i].target) == cases[i].verdict, "%s for %s",
			cases[i].rule, cases[i].target);
}

Test(rules, open_an_address_only_by_naming_it)
{
	struct in6_addr address;
	address_parse("10.0.0.1", &address);
	cr_assert_not(policy_names_address(NULL, &address, 80));
	cr_assert_not(policy_names_address(
		pack("{s:[s, s, s]}", "allow", "*", "db.example.com", "10.0.0.1:81"), &address,
		80));
	cr_assert(policy_names_address(pack("{s:[s]}", "allow", "10.0.0.1:80"), &address, 80));
	cr_assert(policy_names_address(
		pack("{s:[{s:i, s:s}]}", "forward", "port", 2000, "to", "10.0.0.1:80"), &address,
		80));
}
