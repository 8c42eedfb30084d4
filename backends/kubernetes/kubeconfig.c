#include "backends/kubernetes/kubeconfig.h"

#include "backends/kubernetes/yaml.h"
#include "base/fd.h"

#include <ctype.h>
#include <openssl/evp.h>
#include <string.h>

#define ACCOUNT "/var/run/secrets/kubernetes.io/serviceaccount"
#define FILE_BYTES_MAX (16 * MIB)

static int read_file(const char *path, struct buf *out, struct error *err)
{
	if (file_read_all(path, out, FILE_BYTES_MAX) < 0)
		return fail_errno(err, "cannot read %s", path);
	return 0;
}

int kubeconfig_word(const char *path, struct buf *out, struct error *err)
{
	if (read_file(path, out, err) < 0)
		return -1;
	while (out->length > 0 && isspace(out->data[out->length - 1]))
		out->length--;
	return 0;
}

int kubeconfig_content(const json_t *entry, const char *name, struct buf *out, struct error *err)
{
	auto_free char *data_name = mem_printf("%s-data", name);
	const char *data = json_get_text(entry, data_name, "");
	const char *path = json_get_text(entry, name, "");
	if (data[0] == '\0')
		return path[0] != '\0' ? read_file(path, out, err) : 0;
	int length = 0;
	EVP_ENCODE_CTX *decoder = EVP_ENCODE_CTX_new();
	EVP_DecodeInit(decoder);
	int result = EVP_DecodeUpdate(decoder, buf_reserve(out, strlen(data)), &length,
				      (const uint8_t *)data, (int)strlen(data));
	EVP_ENCODE_CTX_free(decoder);
	out->length += (size_t)length;
	return result < 0 ? fail(err, E_INVALID, "%s is not base64", data_name) : 0;
}

static json_t *read_service_account(struct error *err)
{
	const char *host = getenv("KUBERNETES_SERVICE_HOST");
	const char *port = getenv("KUBERNETES_SERVICE_PORT");
	if (host == NULL || port == NULL) {
		fail(err, E_INVALID,
		     "the server is not in a pod, so the template needs options.kubeconfig");
		return NULL;
	}
	auto_buf struct buf namespace = {0};
	if (kubeconfig_word(ACCOUNT "/namespace", &namespace, err) < 0)
		return NULL;
	bool is_v6 = strchr(host, ':') != NULL;
	return json_pack(
		"{s:s, s:{s:o, s:s}, s:{s:s}}", "namespace", buf_text(&namespace), "cluster",
		"server",
		json_sprintf("https://%s%s%s:%s", is_v6 ? "[" : "", host, is_v6 ? "]" : "", port),
		"certificate-authority", ACCOUNT "/ca.crt", "user", "tokenFile", ACCOUNT "/token");
}

/* `kind` is "context", "cluster" or "user". */
static json_t *find_entry(const json_t *config, const char *kind, const char *name,
			  struct error *err)
{
	auto_free char *list = mem_printf("%ss", kind);
	size_t i;
	const json_t *entry;
	json_array_foreach (json_object_get(config, list), i, entry)
		if (json_text_is(entry, "name", name) &&
		    json_is_object(json_object_get(entry, kind)))
			return json_object_get(entry, kind);
	fail(err, E_INVALID, "it has no %s \"%.100s\"", kind, name);
	return NULL;
}

/* A relative path starts at the kubeconfig's directory. */
static void anchor(json_t *entry, const char *name, const char *config_path)
{
	const char *path = json_get_text(entry, name, "");
	int directory_length = (int)(strrchr(config_path, '/') - config_path);
	if (path[0] != '\0' && path[0] != '/')
		json_object_set_new(entry, name,
				    json_sprintf("%.*s/%s", directory_length, config_path, path));
}

static json_t *choose_context(const json_t *config, const char *path, const char *name,
			      struct error *err)
{
	name = name != NULL ? name : json_get_text(config, "current-context", "");
	if (name[0] == '\0') {
		fail(err, E_INVALID, "it has no current-context; give options.context");
		return NULL;
	}
	const json_t *context = find_entry(config, "context", name, err);
	if (context == NULL)
		return NULL;
	json_t *cluster = find_entry(config, "cluster", json_get_text(context, "cluster", ""), err);
	const char *user_name = json_get_text(context, "user", "");
	json_t *user = user_name[0] != '\0' ? find_entry(config, "user", user_name, err) : NULL;
	if (cluster == NULL || (user == NULL && user_name[0] != '\0'))
		return NULL;
	anchor(cluster, "certificate-authority", path);
	anchor(user, "client-certificate", path);
	anchor(user, "client-key", path);
	anchor(user, "tokenFile", path);
	json_t *plugin = json_object_get(user, "exec");
	if (strchr(json_get_text(plugin, "command", ""), '/') != NULL)
		anchor(plugin, "command", path);
	return json_pack("{s:s, s:s*, s:O, s:O*}", "context", name, "namespace",
			 json_get_text(context, "namespace", NULL), "cluster", cluster, "user",
			 user);
}

json_t *kubeconfig_read(const char *path, const char *context, struct error *err)
{
	if (path == NULL)
		return read_service_account(err);
	auto_buf struct buf text = {0};
	if (read_file(path, &text, err) < 0)
		return NULL;
	auto_json json_t *config = yaml_to_json(&text, err);
	json_t *chosen = config != NULL ? choose_context(config, path, context, err) : NULL;
	if (chosen == NULL)
		error_wrap(err, "cannot use the kubeconfig %s", path);
	return chosen;
}
