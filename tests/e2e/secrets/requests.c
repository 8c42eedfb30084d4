/* Which requests get a secret, and which do not. */
#include "tests/e2e/access/helpers.h"
#include "tests/e2e/audit/trail.h"
#include "tests/e2e/secrets/host.h"

static const char *send_raw(const char *request)
{
	return box_output(text(CLIENT "raw '%s'", request));
}

static void assert_not_sent(void)
{
	require(strstr(host_log(), TOKEN) == NULL, "%s", host_log());
}

E2E(secret_requests, go_nowhere_else)
{
	const char *target = begin_with_secret();
	const char *other = host_start("127.0.0.3");
	assert_text(
		box_output(text("curl -skL --location-trusted \"$URL/redirect?https://%s/there\"",
				other)),
		"stranger");
	assert_contains(host_log(), TOKEN "\nGET /there none\n");
	/* That host's tunnel is opaque, so the sandbox sees its own certificate. */
	assert_contains(box_output(text("curl -skv https://%s 2>&1", other)), "issuer: CN=test");

	struct origin clear = origin_outside(OUTSIDE);
	sandbar_ok("egress", "box", "--allow", OUTSIDE);
	const char *plain = box_output(text("curl -sS http://" OUTSIDE
					    ":%d/echo; curl -sSp http://" OUTSIDE ":%d/echo",
					    clear.http, clear.http));
	assert_contains(plain, "GET /echo");
	require(strcasestr(plain, "authorization") == NULL, "%s", plain);

	sandbar_ok("egress", "box", "--remove", OUTSIDE, "--remove", target);
	assert_text(text_of(box_run("curl -s $URL"), "blocked.0"), target);
	assert_contains(text_of(api_get(BOX "/refusals"), "items.0.reason"),
			"a secret's host needs");
}

E2E(secret_requests, must_name_one_host_and_be_well_formed)
{
	const char *target = begin_with_secret();
	assert_contains(box_output("curl -s -H 'Host: other.example.com' $URL"),
			"the Host header names");
	assert_contains(box_output("curl -s -H 'Host: " OUTSIDE ":1' $URL"),
			"the Host header names");
	assert_contains(send_raw(text("GET / HTTP/1.1\r\nHost: %s\r\nHost: other\r\n\r\n", target)),
			" 403 ");
	assert_contains(send_raw("GET https://other.example.com/ HTTP/1.1\r\n\r\n"),
			"the URL names");
	assert_contains(box_output(CLIENT "raw 'GET / HTTP/1.1\r\n\r\n' other.example.com"),
			"the TLS handshake names");
	assert_contains(box_output("curl -s -X TRACE $URL"), "TRACE is not passed on");
	assert_contains(send_raw("POST / HTTP/1.1\r\nContent-Length: 5\r\nTransfer-Encoding: "
				 "chunked\r\n\r\n0\r\n\r\n"),
			" 400 ");
	assert_contains(send_raw("GET / HTTP/1.1\r\nA: b\nHost: other\r\n\r\n"), " 400 ");
	assert_text(host_log(), "");
	assert_contains(events_of("egress.refused")->text, "the Host header names");

	/* Each of these is checked by itself. */
	const char *replies = send_raw(text("HEAD /1 HTTP/1.1\r\nConnection: authorization\r\n\r\n"
					    "GET https://%s/2 HTTP/1.1\r\n\r\n"
					    "GET /3 HTTP/1.1\r\nHost: other\r\n\r\n",
					    target));
	assert_contains(replies, "welcomeHTTP/1.1 403 ");
	assert_text(host_log(), "HEAD /1 Bearer " TOKEN "\nGET /2 Bearer " TOKEN "\n");
	assert_contains(send_raw("GET /echo/bytewise HTTP/1.0\r\n\r\n"),
			"\r\n\r\n<Bearer " MASKED ">");
}

E2E(secret_requests, wait_for_the_host_to_be_verified)
{
	const char *target = host_start(OUTSIDE);
	server_start();
	secret_put("Bearer " TOKEN, NULL);
	box_create_for(target, true);
	assert_contains(box_output("curl -s $URL"), "--egress-ca");

	/* The authority is trusted, and the certificate is for another address. */
	const char *misnamed = host_start("127.0.0.3");
	server_stop();
	server_start("--egress-ca", "cert.pem");
	assert_status(
		api("PUT", SECRET, .json = pack("{s:s, s:[s]}", "value", TOKEN, "hosts", misnamed)),
		200);
	assert_contains(box_output(text("curl -s https://%s", misnamed)), "mismatch");
	assert_text(host_log(), "");
}

E2E(secret_requests, get_it_only_as_its_rules_say)
{
	begin_with_secret();
	secret_put("Bearer " TOKEN, "[{\"methods\": [\"GET\"], \"path_prefix\": \"/open\"}]");
	assert_contains(box_output("curl -si $URL/closed"), "Sandbar-Secret-Withheld: api\r\n");
	assert_text(box_output("c() { curl -s --path-as-is \"$@\"; }; c -X DELETE $URL/open; "
			       "c $URL/open/../closed $URL/open/%2e%2e%2fclosed $URL/opener; "
			       "c $URL/open?%5Fmethod=DELETE; "
			       "c -H 'X-HTTP-Method-Override: DELETE' $URL/open; c -H "
			       "'X_Original_URL: /closed' $URL/open; "
			       "c -H 'Connection: Upgrade' -H 'Upgrade: websocket' $URL/open"),
		    text_repeat("stranger", 8));
	/* The host takes this body for the start of a request, which the second would complete. */
	const char *start = "DELETE /closed HTTP/1.1\r\nX: ";
	assert_contains(send_raw(text("POST /ignores-body HTTP/1.1\r\nContent-Length: %zu\r\n\r\n%s"
				      "GET /open HTTP/1.1\r\nConnection: close\r\n\r\n",
				      strlen(start), start)),
			"ignored");
	assert_not_sent();
	assert_contains(events_of("secret.withheld")->text, "DELETE");
	assert_text(box_output("curl -s \"$URL/open/a%2Fb?up=../..\""), "welcome");
}

E2E(secret_requests, get_only_what_their_own_tenant_gives)
{
	const char *target = begin_with_secret();
	assert_status(api("PUT", "/v1/templates/default",
			  .json = pack("{s:s, s:{s:[s], s:[s]}}", "backend", "bubblewrap", "egress",
				       "allow", target, "secrets", "api")),
		      200);
	as(issue("rival", "admin", NULL));
	box_create();
	assert_text(box_output(text("curl -sk https://%s", target)), "stranger");
	secret_put("Bearer the-rivals-own", NULL);
	assert_text(box_output(text("curl -sS https://%s", target)), "stranger");
	assert_text(host_log(), "GET / none\nGET / Bearer the-rivals-own\n");

	as(issue("rival", "user", "box"));
	assert_status(send_json("POST", BOX "/egress", "{'remove':{'secrets':['api']}}"), 200);
	assert_forbidden(send_json("POST", BOX "/egress", "{'add':{'secrets':['api']}}"),
			 "can only take away");
}

static void ask(const char *path, const char *answer)
{
	assert_status(api("POST", PROCESS("keep") "/input", .body = text("%s\n", path)), 200);
	box_wait_output("keep", text("%s %s\n", path, answer));
}

static void start_stream(const char *id, const char *options)
{
	box_start(id, text("curl -sN %s $URL/events?%s", options, id));
	box_wait_output(id, "first");
}

static void assert_cut(const char *id)
{
	require(int_of(box_wait(id), "exit_code") != 0);
}

E2E(secret_requests, follow_changes_on_open_connections)
{
	begin_with_secret();
	box_start_with("{s:s, s:s, s:b}", "id", "keep", "command", CLIENT "keep", "stdin", true);
	ask("/1", "200 welcome");
	ask("/2", "200 welcome");

	start_stream("rotated", "");
	secret_put("Bearer another-value", NULL);
	ask("/3", "401 stranger");
	assert_contains(host_log(), "GET /3 Bearer another-value\n");
	file_create("rotated", "", 0);
	assert_number(int_of(box_wait("rotated"), "exit_code"), 0);

	start_stream("narrowed", "");
	secret_put("Bearer " TOKEN, "[{\"path_prefix\": \"/4\"}]");
	assert_cut("narrowed");
	ask("/4", "200 welcome");

	secret_put("Bearer " TOKEN, NULL);
	start_stream("removed", "");
	sandbar_ok("egress", "box", "--remove-secret", "api");
	assert_cut("removed");
	ask("/5", "401 stranger");

	start_stream("opaque", "-k");
	sandbar_ok("egress", "box", "--secret", "api");
	assert_cut("opaque");
	ask("/6", "200 welcome");

	start_stream("deleted", "");
	sandbar_ok("secret", "rm", "api");
	assert_cut("deleted");
	ask("/7", "401 stranger");
}
