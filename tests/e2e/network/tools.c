/* Real tools in a sandbox, against servers on loopback: first refused, and then allowed. */
#include "tests/e2e/network/origin.h"
#include "tests/support/cli.h"
#include "tests/support/sshd.h"

static void on_host(const char *script)
{
	assert_exit(program_wait(shell_start(script)), 0);
}

/* With a certificate that the sandbox has as cert.pem. */
static struct origin begin(void)
{
	on_host("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout "
		"key.pem -out cert.pem "
		"-subj /CN=test -addext subjectAltName=IP:" OUTSIDE);
	server_start();
	box_create();
	sandbar_ok("cp", "cert.pem", "box:cert.pem");
	return origin_outside(OUTSIDE);
}

static void assert_needs_rule(const char *command, int port, const char *complaint,
			      const char *result)
{
	const char *target = text(OUTSIDE ":%d", port);
	struct reply *refused = box_run(text("exec 2>&1; %s", command));
	require(int_of(refused, "exit_code") != 0, "%s", refused->text);
	assert_contains(text_of(refused, "stdout"), complaint);
	assert_text(text_of(refused, "blocked.0"), target);
	sandbar_ok("egress", "box", "--allow", target);
	assert_contains(box_output(command), result);
}

static void create_repository(void)
{
	on_host("git init -q -b main work && echo content >work/file && git -C work add . && "
		"git -C work -c user.name=test -c user.email=test@example.com commit -qm first && "
		"git clone -q --bare work repository.git && git -C repository.git "
		"update-server-info");
}

E2E(egress_tools, curl_and_git_over_http)
{
	struct origin origin = begin();
	create_repository();
	assert_needs_rule(
		text("curl -sS --cacert cert.pem https://" OUTSIDE ":%d/work/file", origin.tls),
		origin.tls, "403", "content");
	assert_needs_rule(text("git clone -q http://" OUTSIDE
			       ":%d/repository.git && cat repository/file",
			       origin.http),
			  origin.http, "Sandbar blocked", "content");
	assert_text(box_output(text("GIT_SSL_CAINFO=$PWD/cert.pem git clone -q https://" OUTSIDE
				    ":%d/repository.git tls && cat tls/file",
				    origin.tls)),
		    "content\n");
}

E2E(egress_tools, git_over_ssh)
{
	const struct sshd *sshd = sshd_start();
	server_start();
	box_create();
	create_repository();
	sandbar_ok("cp", sshd->key, "box:key");
	sandbar_ok("cp", sshd->known_hosts, "box:known_hosts");
	const char *clone =
		text("GIT_SSH_COMMAND='ssh -i key -o UserKnownHostsFile=known_hosts -o "
		     "HostKeyAlias=box -o HostName=127.0.0.1' "
		     "git clone -q ssh://%s@box:%d%s/repository.git && cat repository/file",
		     sshd->user, sshd->port, fixture.root);
	assert_contains(text_of(box_run(clone), "stderr"), "Sandbar blocked 127.0.0.1:");
	sandbar_ok("egress", "box", "--allow", "127.0.0.1");
	assert_text(box_output(clone), "content\n");
}

E2E(egress_tools, pip)
{
	struct origin origin = begin();
	on_host("mkdir -p simple/demo demo-1.dist-info && echo 'print(\"installed\")' >demo.py && "
		"cd demo-1.dist-info && "
		"printf 'Metadata-Version: 2.1\\nName: demo\\nVersion: 1\\n' >METADATA && : "
		">RECORD && "
		"printf 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n' >WHEEL && cd .. && "
		"/usr/bin/python3 -m zipfile -c simple/demo/demo-1-py3-none-any.whl demo.py "
		"demo-1.dist-info");
	assert_needs_rule(text("python3 -m pip install -q --disable-pip-version-check --retries 1 "
			       "--cert cert.pem -t lib -i https://" OUTSIDE
			       ":%d/simple demo && python3 lib/demo.py",
			       origin.tls),
			  origin.tls, "403 Sandbar blocked", "installed");
}

E2E(egress_tools, npm_and_fetch)
{
	struct origin origin = begin();
	on_host(text("mkdir package && echo '{\"name\":\"demo\",\"version\":\"1.0.0\"}' "
		     ">package/package.json && "
		     "echo 'console.log(\"installed\")' >package/index.js && tar czf demo.tgz "
		     "package && "
		     "echo "
		     "'{\"name\":\"demo\",\"dist-tags\":{\"latest\":\"1.0.0\"},\"versions\":{\"1.0."
		     "0\":{\"name\":\"demo\",\"version\":\"1.0.0\","
		     "\"dist\":{\"tarball\":\"http://" OUTSIDE ":%d/demo.tgz\"}}}}' >demo",
		     origin.http));
	assert_needs_rule(
		text("npm install --no-audit --no-update-notifier --registry http://" OUTSIDE
		     ":%d demo && node -e 'require(\"demo\")'",
		     origin.http),
		origin.http, "403", "installed");

	box_output("echo 'console.log(await (await fetch(process.argv[2])).text())' >get.mjs; rm "
		   "-r /dev/shm/.sandbar");
	assert_needs_rule(text("NODE_EXTRA_CA_CERTS=cert.pem node get.mjs https://" OUTSIDE
			       ":%d/echo",
			       origin.tls),
			  origin.tls, "403", "GET /echo");
	assert_contains(box_output(text("node get.mjs http://" OUTSIDE ":%d/echo", origin.http)),
			"GET /echo");
	assert_contains(
		box_output(text("node get.mjs http://127.0.0.1:%d/echo", origin_inside().http)),
		"GET /echo");
}
