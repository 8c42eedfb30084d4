#include "sessions/secrets/scope.h"

#include "base/net/http_forward.h"
#include "base/url.h"
#include "base/utf8.h"

#include <ctype.h>
#include <string.h>

/* A path that servers in a row could decode more often than this matches no prefix. */
#define DECODINGS_MAX 3

static bool is_plain_text(const char *path)
{
	for (const char *at = path; *at != '\0'; at++)
		if (iscntrl((unsigned char)*at) ||
		    (strchr("/\\", *at) != NULL && at[1] == '.' && at[2] == '.'))
			return false;
	return utf8_is_valid((const uint8_t *)path, strlen(path));
}

/* Whether no server could take a part of it for "..", however it decodes it. */
static bool stays_below(const char *path, size_t length)
{
	auto_buf struct buf text = {0};
	buf_append(&text, path, length);
	for (int i = 0; i <= DECODINGS_MAX && is_plain_text(buf_text(&text)); i++) {
		if (strchr(buf_text(&text), '%') == NULL)
			return true;
		auto_buf struct buf encoded = buf_take(&text);
		if (url_decode(&text, (const char *)encoded.data, encoded.length, false) < 0)
			return false;
	}
	return false;
}

/* Every server takes it for exactly one segment. */
static bool is_one_segment(const char *segment, size_t length)
{
	return length > 0 && strcspn(segment, "%\\;#") >= length &&
	       !(length == 1 && segment[0] == '.');
}

static bool has_prefix(const char *path, const char *prefix)
{
	if (!stays_below(path, strcspn(path, "?")))
		return false;
	while (*prefix == '/' && *path == '/') {
		size_t wanted = strcspn(++prefix, "/");
		size_t length = strcspn(++path, "/?");
		if (*prefix == '\0')
			return true;
		if (wanted == 1 && *prefix == '*'
			    ? !is_one_segment(path, length)
			    : wanted != length || strncmp(path, prefix, length) != 0)
			return false;
		prefix += wanted;
		path += length;
	}
	return *prefix == '\0';
}

/* Frameworks decode the name first, and PHP reads a dot or a space in it as "_". */
static bool may_name_method(const char *parameter)
{
	auto_buf struct buf name = {0};
	if (url_decode(&name, parameter, strcspn(parameter, "=&;"), true) < 0)
		return true;
	const char *text = buf_text(&name);
	size_t marks = strspn(text, "_. ");
	return marks > 0 && strcspn(text + marks, "[") == strlen("method") &&
	       strncasecmp(text + marks, "method", strlen("method")) == 0;
}

static bool hides_method(const struct scoped_request *request)
{
	for (const char *at = strchr(request->path, '?'); at != NULL; at = strpbrk(at + 1, "&;"))
		if (may_name_method(at + 1))
			return true;
	return request->hides_method;
}

bool scope_has_request(const json_t *definition, const struct scoped_request *request)
{
	const json_t *rules = json_object_get(definition, "rules");
	size_t index;
	json_t *rule;
	json_array_foreach (rules, index, rule) {
		const json_t *methods = json_object_get(rule, "methods");
		const char *prefix = json_get_text(rule, "path_prefix", NULL);
		if ((methods == NULL ||
		     (!hides_method(request) && json_array_has_text(methods, request->method))) &&
		    (prefix == NULL || (!request->hides_path && has_prefix(request->path, prefix))))
			return true;
	}
	return rules == NULL;
}

bool scope_has_host(const json_t *definition, const struct target *target)
{
	auto_json json_t *policy =
		json_pack("{s:O}", "allow", json_object_get(definition, "hosts"));
	return policy_judge(policy, target) == VERDICT_NAMED;
}

static int check_hosts(json_t *hosts, struct error *err)
{
	size_t index;
	json_t *each;
	json_array_foreach (hosts, index, each) {
		const char *host = json_string_value(each);
		struct target target;
		if (target_parse(host + (text_starts_with(host, "*.") ? 2 : 0), 0, &target, err) <
		    0)
			return fail(err, E_INVALID,
				    "hosts[%zu] is not a host; write api.example.com, "
				    "*.example.com, example.com:443 or one IP address",
				    index);
	}
	auto_json json_t *policy = json_pack("{s:O}", "allow", hosts);
	return policy_check(policy, err);
}

static bool is_prefix(const char *prefix)
{
	for (const char *at = prefix; *at != '\0'; at++)
		if (!isgraph((unsigned char)*at) || strchr("?#", *at) != NULL ||
		    (*at == '*' && (at[-1] != '/' || (at[1] != '/' && at[1] != '\0'))))
			return false;
	return stays_below(prefix, strlen(prefix));
}

int scope_check(const json_t *definition, struct error *err)
{
	const char *header = json_get_text(definition, "header", "");
	if (http_is_hop_header(&(struct http_headers){0}, header) ||
	    http_list_has("host accept-encoding range expect", header))
		return fail(err, E_INVALID,
			    "%s steers the request, so it cannot carry a secret; name the header "
			    "that the host expects, such as Authorization",
			    header);
	size_t index;
	json_t *rule;
	json_array_foreach (json_object_get(definition, "rules"), index, rule)
		if (!is_prefix(json_get_text(rule, "path_prefix", "/")))
			return fail(err, E_INVALID,
				    "rules[%zu].path_prefix must be a path as it is sent, with no "
				    "query and no \"..\", and with * only as a whole segment",
				    index);
	return check_hosts(json_object_get(definition, "hosts"), err);
}
