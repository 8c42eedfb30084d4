#include "backends/ssh/login.h"

#include "backends/ssh/agent.h"
#include "backends/wait.h"
#include "base/clock.h"
#include "base/fd.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <string.h>

/* It leaves time to confirm the use of an agent's key. */
#define LOGIN_MS (2 * WAIT_SHORT_MS)

static int refuse_rsa(const struct target *target, const char *key, struct error *err)
{
	return fail(err, E_UNAVAILABLE,
		    "%s did not accept %s: libssh2 %s signs with RSA only through SHA-1, which "
		    "OpenSSH 8.8 and later refuse. Make a key with `ssh-keygen -t ed25519`, and "
		    "add it with ssh-copy-id",
		    target->name, key, libssh2_version(0));
}

static bool holds(const uint8_t *data, long length, const char *part)
{
	return memmem(data, (size_t)length, part, strlen(part)) != NULL;
}

/* In any of the three formats that ssh-keygen writes. */
static int inspect_key(const char *path, bool *is_rsa, struct error *err)
{
	static const char rsa_oid[] = "\x2a\x86\x48\x86\xf7\x0d\x01\x01\x01";
	FILE *file = fopen(path, "re");
	if (file == NULL)
		return fail(err, E_UNAVAILABLE,
			    "cannot read the key %s: %s; correct options.key_file, or make a key "
			    "with `ssh-keygen -t ed25519`",
			    path, strerror(errno));
	char *label = NULL;
	char *header = NULL;
	uint8_t *data = NULL;
	long length = 0;
	bool is_key = PEM_read(file, &label, &header, &data, &length) == 1 &&
		      strstr(label, "PRIVATE KEY") != NULL;
	bool is_locked = is_key && (strstr(label, "ENCRYPTED") != NULL ||
				    strstr(header, "ENCRYPTED") != NULL ||
				    holds(data, length,
					  "\x06"
					  "bcrypt"));
	*is_rsa = is_key && (strstr(label, "RSA") != NULL || holds(data, length, "\x07ssh-rsa") ||
			     holds(data, length, rsa_oid));
	fclose(file);
	OPENSSL_free(label);
	OPENSSL_free(header);
	OPENSSL_clear_free(data, (size_t)length);
	ERR_clear_error();
	if (!is_key)
		return fail(err, E_UNAVAILABLE,
			    "%s is not a private key; options.key_file is the file without .pub",
			    path);
	if (is_locked)
		return fail(err, E_UNAVAILABLE,
			    "the key %s has a passphrase; give it to an agent with ssh-add, and "
			    "leave out options.key_file",
			    path);
	return 0;
}

static bool is_refusal(int status)
{
	return status == LIBSSH2_ERROR_AUTHENTICATION_FAILED ||
	       status == LIBSSH2_ERROR_PUBLICKEY_UNVERIFIED;
}

static int use_file(struct ssh_connection *ssh, const struct target *target, struct error *err)
{
	const char *path = target->key_file;
	bool is_rsa = false;
	if (inspect_key(path, &is_rsa, err) < 0)
		return -1;
	int64_t deadline_ms = clock_steady_ms() + WAIT_SHORT_MS;
	int status = ssh_finish(
		ssh,
		libssh2_userauth_publickey_fromfile(ssh->session, target->user, NULL, path, ""),
		deadline_ms, err);
	if (status == 0)
		return 0;
	if (status != LIBSSH2_ERROR_EAGAIN && ssh->broken)
		fail(err, E_UNAVAILABLE, "the connection was lost");
	if (status == LIBSSH2_ERROR_EAGAIN || ssh->broken)
		return error_wrap(err, "cannot log in to %s", target->name);
	if (!is_refusal(status))
		return fail(err, E_UNAVAILABLE,
			    "libssh2 cannot use the key %s; make one with `ssh-keygen -t ed25519`",
			    path);
	if (is_rsa && ssh_lacks_rsa_sha2())
		return refuse_rsa(target, path, err);
	return fail(err, E_UNAVAILABLE,
		    "%s did not accept the key %s for user %s; add it with ssh-copy-id, or "
		    "correct options.user",
		    target->name, path, target->user);
}

struct signer {
	int agent;
	struct slice key;
	struct error *err;
	bool failed;
};

static int sign(LIBSSH2_SESSION *session, uint8_t **signature, size_t *signature_length,
		const uint8_t *data, size_t length, void **context)
{
	struct signer *signer = *context;
	auto_buf struct buf made = {0};
	signer->failed = agent_sign(signer->agent, signer->key, (struct slice){data, length}, &made,
				    signer->err) < 0;
	if (signer->failed)
		return -1;
	/* libssh2 frees it. */
	*signature = memcpy(mem_alloc(made.length), made.data, made.length);
	*signature_length = made.length;
	return 0;
}

/* Returns 1 if the host takes the key, and 0 if it does not. */
static int offer(struct ssh_connection *ssh, const struct target *target, int agent,
		 struct slice key, struct error *err)
{
	struct signer signer = {.agent = agent, .key = key, .err = err};
	void *context = &signer;
	int64_t deadline_ms = clock_steady_ms() + LOGIN_MS;
	int status = ssh_finish(ssh,
				libssh2_userauth_publickey(ssh->session, target->user, key.data,
							   key.length, sign, &context),
				deadline_ms, err);
	if (status == LIBSSH2_ERROR_EAGAIN || signer.failed)
		return error_wrap(err, "cannot log in to %s", target->name);
	return status == 0;
}

static int use_agent(struct ssh_connection *ssh, const struct target *target, struct error *err)
{
	auto_fd int agent = agent_connect(err);
	auto_buf struct buf keys = {0};
	if (agent < 0 || agent_list(agent, &keys, err) < 0)
		return -1;
	size_t offered = 0;
	size_t rsa = 0;
	struct slice rest = {keys.data, keys.length};
	for (struct slice key, comment, type;
	     !ssh->broken && slice_take(&rest, &key) && slice_take(&rest, &comment);) {
		/* Certificates and security keys, which libssh2 cannot offer, have an @. */
		if (!slice_take(&(struct slice){key.data, key.length}, &type) ||
		    memchr(type.data, '@', type.length) != NULL)
			continue;
		offered++;
		rsa += slice_starts_with(type, "ssh-rsa");
		int taken = offer(ssh, target, agent, key, err);
		if (taken != 0)
			return taken > 0 ? 0 : -1;
	}
	if (rsa > 0 && ssh_lacks_rsa_sha2())
		return refuse_rsa(target, "the agent's keys", err);
	return fail(err, E_UNAVAILABLE,
		    "%s accepted none of the agent's %zu keys for user %s; add one with ssh-add "
		    "and ssh-copy-id, or set options.key_file",
		    target->name, offered, target->user);
}

int ssh_log_in(struct ssh_connection *ssh, const struct target *target, struct error *err)
{
	return target->key_file != NULL ? use_file(ssh, target, err) : use_agent(ssh, target, err);
}
