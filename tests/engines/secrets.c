/* A secret on every backend. Their image has no curl and no roots, so the client is apt's. */
#include "tests/e2e/secrets/host.h"
#include "tests/engines/engine.h"

static void check_secret(const struct engine *engine)
{
	const char *target = host_start(OUTSIDE);
	json_t *template = engine->template();
	server_start("--egress-ca", "cert.pem");
	assert_status(api("PUT", "/v1/templates/default", .json = template), 200);
	secret_put("Bearer " TOKEN, NULL);
	assert_status(api_post("/v1/sandboxes", "{s:s, s:{s:[s], s:[s]}}", "id", "box", "egress",
			       "allow", target, "secrets", "api"),
		      201);
	assert_text(box_output(text("/usr/lib/apt/apt-helper -o APT::Sandbox::User=$(id -un) -o "
				    "Acquire::https::CaInfo=$SSL_CERT_FILE "
				    "download-file https://%s/ /tmp/got >&2 && cat /tmp/got",
				    target)),
		    "welcome");
	require(strtol(box_output("grep -c 'BEGIN CERT' $SSL_CERT_FILE"), NULL, 10) > 10);
	engine_remove(engine, "box");
}

#define ON_ENGINE(name)                                                                            \
	E2E(name, uses_a_secret)                                                                   \
	{                                                                                          \
		check_secret(&name##_engine);                                                      \
	}

ON_ENGINE(image)
ON_ENGINE(runc)
ON_ENGINE(gvisor)
ON_ENGINE(docker)
ON_ENGINE(qemu)
ON_ENGINE(ssh)
ON_ENGINE(plugin)
