#include "backends/ssh/known_hosts.h"

#include "backends/ssh/connection.h"
#include "base/fd.h"

#include <errno.h>
#include <fnmatch.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <string.h>

#define SYSTEM_FILE "/etc/ssh/ssh_known_hosts"
#define FILE_BYTES_MAX (64 * MIB)
#define BLANKS " \t\r"
#define HASHED "|1|"
/* Of a SHA-1 digest, in base64. */
#define SALT_LENGTH 28

static const char *const key_types[] = {"ssh-ed25519", "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384",
					"ecdsa-sha2-nistp521", "ssh-rsa"};

static char *base64(const void *bytes, size_t length)
{
	char *text = mem_alloc(length / 3 * 4 + 5);
	EVP_EncodeBlock((uint8_t *)text, bytes, (int)length);
	return text;
}

/* `hashed` is SALT|DIGEST. */
static bool matches_hash(const char *hashed, const char *name)
{
	uint8_t salt[SALT_LENGTH];
	uint8_t digest[SHA_DIGEST_LENGTH];
	if (strcspn(hashed, "|") != SALT_LENGTH || hashed[SALT_LENGTH] != '|' ||
	    EVP_DecodeBlock(salt, (const uint8_t *)hashed, SALT_LENGTH) < SHA_DIGEST_LENGTH ||
	    HMAC(EVP_sha1(), salt, SHA_DIGEST_LENGTH, (const uint8_t *)name, strlen(name), digest,
		 NULL) == NULL)
		return false;
	auto_free char *expected = base64(digest, sizeof digest);
	return strcmp(expected, hashed + SALT_LENGTH + 1) == 0;
}

/* Only * and ? are special. */
static bool matches_pattern(const char *pattern, const char *name)
{
	auto_buf struct buf escaped = {0};
	for (; *pattern != '\0'; pattern++)
		buf_printf(&escaped, "%s%c", strchr("[\\", *pattern) != NULL ? "\\" : "", *pattern);
	return fnmatch(buf_text(&escaped), name, FNM_CASEFOLD) == 0;
}

static bool matches(char *patterns, const char *name)
{
	if (text_starts_with(patterns, HASHED))
		return matches_hash(patterns + strlen(HASHED), name);
	bool matched = false;
	for (const char *pattern; (pattern = strsep(&patterns, ",")) != NULL;) {
		if (pattern[0] == '!' && matches_pattern(pattern + 1, name))
			return false;
		matched = matched || matches_pattern(pattern, name);
	}
	return matched;
}

static void read_line(struct known_host *known, char *line, const char *name)
{
	char *rest;
	char *first = strtok_r(line, BLANKS, &rest);
	if (first == NULL || first[0] == '#')
		return;
	char *patterns = first[0] == '@' ? strtok_r(NULL, BLANKS, &rest) : first;
	const char *type = strtok_r(NULL, BLANKS, &rest);
	const char *key = strtok_r(NULL, BLANKS, &rest);
	if (patterns == NULL || type == NULL || key == NULL || !matches(patterns, name))
		return;
	if (patterns == first)
		json_object_set_new(known->keys, key, json_string(type));
	else if (strcmp(first, "@revoked") == 0)
		json_object_set_new(known->revoked, key, json_string(type));
	else
		known->has_authority = true;
}

static int read_file(struct known_host *known, const char *path, const char *name,
		     struct error *err)
{
	auto_buf struct buf content = {0};
	if (file_read_all(path, &content, FILE_BYTES_MAX) < 0 && errno != ENOENT)
		return fail(err, E_UNAVAILABLE, "cannot read %s: %s; see options.known_hosts_file",
			    path, strerror(errno));
	/* A NUL, such as a crash may leave, must not hide the lines after it. */
	buf_append_u8(&content, '\n');
	for (uint8_t *end; (end = memchr(content.data, '\n', content.length)) != NULL;) {
		*end = '\0';
		read_line(known, (char *)content.data, name);
		buf_consume(&content, (size_t)(end + 1 - content.data));
	}
	return 0;
}

int known_host_read(struct known_host *known, const struct target *target, struct error *err)
{
	*known = (struct known_host){.keys = json_object(), .revoked = json_object()};
	if (target->trusts_system_hosts && read_file(known, SYSTEM_FILE, target->name, err) < 0)
		return -1;
	return read_file(known, target->known_hosts_file, target->name, err);
}

static bool has_type(const struct known_host *known, const void *type, size_t length)
{
	const char *key;
	const json_t *its_type;
	json_object_foreach (known->keys, key, its_type)
		if (json_string_length(its_type) == length &&
		    memcmp(json_string_value(its_type), type, length) == 0)
			return true;
	return false;
}

/* Only those that libssh2 has: release 1.10 drops any other with an overlapping memcpy. */
static const char *algorithms_for(const char *type)
{
	return strcmp(type, "ssh-rsa") == 0 && !ssh_lacks_rsa_sha2()
		       ? "rsa-sha2-512,rsa-sha2-256,ssh-rsa"
		       : type;
}

void known_host_prefer(const struct known_host *known, struct buf *algorithms)
{
	for (int wanted = 1; wanted >= 0; wanted--)
		for (size_t i = 0; i < COUNT(key_types); i++)
			if (has_type(known, key_types[i], strlen(key_types[i])) == wanted)
				buf_printf(algorithms, "%s%s", algorithms->length > 0 ? "," : "",
					   algorithms_for(key_types[i]));
}

static const char *why_unknown(const struct known_host *known)
{
	if (ssh_lacks_rsa_sha2() && has_type(known, "ssh-rsa", strlen("ssh-rsa")))
		return " (its RSA key is known, but needs libssh2 1.11)";
	return known->has_authority ? " (@cert-authority is not supported)" : "";
}

int known_host_check(const struct known_host *known, const struct target *target, const void *key,
		     size_t length, struct error *err)
{
	uint8_t digest[SHA256_DIGEST_LENGTH];
	auto_free char *text = base64(key, length);
	auto_free char *fingerprint = base64(SHA256(key, length, digest), sizeof digest);
	fingerprint[strcspn(fingerprint, "=")] = '\0';
	if (json_object_get(known->revoked, text) != NULL)
		return fail(err, E_UNAVAILABLE,
			    "the host key of %s, SHA256:%s, is revoked; give the host a new one",
			    target->name, fingerprint);
	if (json_object_get(known->keys, text) != NULL)
		return 0;
	if (length >= 4 && load_u32(key) <= length - 4 &&
	    has_type(known, (const uint8_t *)key + 4, load_u32(key)))
		return fail(err, E_UNAVAILABLE,
			    "the host key of %s has changed to SHA256:%s. Someone may be in "
			    "between. If the host was rebuilt, run `ssh-keygen -R '%s' -f %s` and "
			    "add the new key",
			    target->name, fingerprint, target->name, target->known_hosts_file);
	return fail(err, E_UNAVAILABLE,
		    "the host key of %s is unknown%s. If SHA256:%s is the host's, run "
		    "`ssh-keyscan -p %d %s >>%s`",
		    target->name, why_unknown(known), fingerprint, target->port, target->host,
		    target->known_hosts_file);
}

void known_host_free(struct known_host *known)
{
	json_decref(known->keys);
	json_decref(known->revoked);
}
