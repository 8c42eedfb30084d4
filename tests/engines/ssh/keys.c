#include "tests/engines/ssh/host.h"

#include <libssh2.h>
#include <unistd.h>

static const char *new_key(const char *name, const char *type, const char *passphrase)
{
	const char *path = text("%s/%s", fixture.root, name);
	assert_exit(program_run("ssh-keygen", "-q", "-t", type, "-b",
				strcmp(type, "rsa") == 0 ? "2048" : "256", "-a", "1", "-N",
				passphrase, "-f", path),
		    0);
	return path;
}

static const char *public_part(const char *key)
{
	return file_text(text("%s.pub", key));
}

static void write_text(const char *path, const char *content)
{
	file_create(path, content, strlen(content));
}

static void use_with(json_t *options, const char *name, const char *value)
{
	if (value != NULL)
		json_object_set_new(options, name, json_string(value));
	else
		json_object_del(options, name);
	host_use(options);
}

static void assert_works(void)
{
	box_create();
	assert_status(api_delete(BOX), 204);
}

static bool has_rsa_sha2(void)
{
	return LIBSSH2_VERSION_NUM >= 0x010b00;
}

/* Runs the command that the message has in backquotes. */
static void follow_advice(const struct reply *refusal)
{
	const char *command = strchr(text_of(refusal, "error.message"), '`') + 1;
	assert_exit(program_run("sh", "-c", text("%.*s", (int)strcspn(command, "`"), command)), 0);
}

E2E(ssh, explains_a_host_key_that_does_not_match)
{
	struct sshd *sshd = sshd_start();
	json_t *options = host_options(sshd, sshd->port);
	const char *path = json_get_text(options, "known_hosts_file", NULL);
	const char *key = public_part(sshd->host_key);
	const char *name = text("[127.0.0.1]:%d", sshd->port);
	host_use(options);

	write_text(path, text("127.0.0.1 %s[127.0.0.1]:1 %s*,!%s %s#%s %s", key, key, name, key,
			      name, key));
	const char *listed = program_run("ssh-keygen", "-lf", sshd->host_key)->out;
	assert_contains(assert_refused(503, "is unknown")->text,
			text("%.50s", strstr(listed, "SHA256:")));
	write_text(path, text("%s %s@revoked * %s", name, key, key));
	assert_refused(503, "is revoked");
	auto_free char *damaged = mem_printf("%s %s~\n@revoked * %s", name, key, key);
	size_t length = strlen(damaged);
	*strrchr(damaged, '~') = '\0';
	file_create(path, damaged, length);
	assert_refused(503, "is revoked");
	write_text(path, text("%s %s", name, public_part(new_key("other", "ed25519", ""))));
	struct reply *changed = assert_refused(503, "has changed");
	assert_number(sshd_logins(sshd), 0);

	follow_advice(changed);
	follow_advice(assert_refused(503, "is unknown"));
	assert_works();
}

E2E(ssh, finds_the_known_one_of_several_host_keys)
{
	const char *ecdsa = new_key("ecdsa", "ecdsa", "");
	const char *rsa = new_key("rsa", "rsa", "");
	struct sshd *sshd = sshd_start(text("HostKey %s", ecdsa), text("HostKey %s", rsa));
	const char *path = text("%s/.ssh/known_hosts", fixture.home);
	assert_exit(program_run("mkdir", text("%s/.ssh", fixture.home)), 0);
	use_with(host_options(sshd, sshd->port), "known_hosts_file", NULL);

	write_text(path, text("example.com,[127.0.0.1]:%d %s", sshd->port, public_part(ecdsa)));
	assert_exit(program_run("ssh-keygen", "-H", "-f", path), 0);
	require(strstr(file_text(path), "127.0.0.1") == NULL);
	assert_works();

	write_text(path, text("[127.0.0.1]:%d %s", sshd->port, public_part(rsa)));
	if (has_rsa_sha2())
		assert_works();
	else
		assert_refused(503, "its RSA key is known, but needs libssh2 1.11");

	write_text(path,
		   text("nonsense\n|1|short x y\n[127.0.0.?]:* %s", public_part(sshd->host_key)));
	assert_works();
}

E2E(ssh, explains_a_key_that_does_not_work)
{
	struct sshd *sshd = sshd_start("PubkeyAcceptedAlgorithms ssh-ed25519");
	json_t *options = host_options(sshd, sshd->port);
	use_with(options, "key_file", text("%s/absent", fixture.root));
	assert_refused(503, "absent: No such file or directory; correct options.key_file");
	use_with(options, "key_file", text("%s.pub", sshd->key));
	assert_refused(503, "is not a private key");
	use_with(options, "key_file", new_key("locked", "ed25519", "secret"));
	assert_refused(503, "has a passphrase");
	use_with(options, "key_file", new_key("stranger", "ed25519", ""));
	assert_refused(503, "for user tester; add it with ssh-copy-id");
	unsetenv("SSH_AUTH_SOCK");
	server_stop();
	use_with(options, "key_file", NULL);
	assert_refused(503, "SSH_AUTH_SOCK");
}

E2E(ssh, uses_an_rsa_key_or_says_why_not)
{
	struct sshd *sshd = sshd_start();
	const char *rsa = new_key("rsa", "rsa", "");
	write_text(text("%s.pub", sshd->key), public_part(rsa));
	use_with(host_options(sshd, sshd->port), "key_file", rsa);
	if (has_rsa_sha2())
		assert_works();
	else
		assert_refused(503, "signs with RSA only through SHA-1");
}

E2E(ssh, logs_in_with_an_agent)
{
	struct sshd *sshd = sshd_start();
	const char *socket = text("%s/agent", fixture.root);
	setenv("SSH_AUTH_SOCK", socket, 1);
	use_with(host_options(sshd, sshd->port), "key_file", NULL);
	assert_refused(503, "a running agent's SSH_AUTH_SOCK");

	program_start(.argv = LIST("ssh-agent", "-D", "-a", socket));
	const char *stranger = new_key("stranger", "ed25519", "");
	wait_until(program_run("ssh-add", stranger)->exit_code == 0);
	assert_refused(503, "none of the agent's 1 keys");

	const char *ecdsa = new_key("ecdsa", "ecdsa", "");
	assert_exit(program_run("ssh-add", sshd->key, ecdsa), 0);
	assert_works();
	write_text(text("%s.pub", sshd->key), public_part(ecdsa));
	assert_works();
}
