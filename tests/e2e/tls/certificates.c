#include "tests/e2e/tls/certificates.h"

#define NEW_KEY "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"

const char *shell_output(const char *script)
{
	return assert_exit(program_wait(shell_start(script)), 0)->out;
}

void make_authority(const char *name)
{
	shell_output(text("openssl req -x509 " NEW_KEY " -subj /CN=%s -keyout %s.key -out %s.pem "
			  "-addext keyUsage=keyCertSign",
			  name, name, name));
}

void make_certificate(const char *name, const char *authority, const char *hosts, int days)
{
	shell_output(text("openssl req " NEW_KEY " -subj /CN=%s -keyout %s.key | openssl x509 -req "
			  "-CA %s.pem -CAkey %s.key -CAcreateserial -days %d -out %s.pem "
			  "-extfile <(echo subjectAltName=%s)",
			  name, name, authority, authority, days, name, hosts));
}

void prepare_certificates(void)
{
	make_authority("ca");
	make_certificate("server", "ca", LOCAL_NAMES ",DNS:sandbar.test", 2);
	for (const char *const *name = LIST("CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "SANDBAR_CA");
	     *name != NULL; name++)
		setenv(*name, text("%s/ca.pem", fixture.root), 1);
}

void use_tls_server(void)
{
	assert_contains(server.url, "https://127.0.0.1:");
	setenv("no_proxy", "*", 1);
	setenv("SANDBAR_URL", server.url, 1);
	setenv("SANDBAR_TOKEN", server.token, 1);
	setenv("AUTH", text("Authorization: Bearer %s", server.token), 1);
}
