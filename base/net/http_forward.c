#include "base/net/http_forward.h"

#include <string.h>

bool http_list_has(const char *list, const char *name)
{
	for (const char *at = list; at != NULL && *(at += strspn(at, ", \t")) != '\0';) {
		size_t length = strcspn(at, ", \t");
		if (length == strlen(name) && strncasecmp(at, name, length) == 0)
			return true;
		at += length;
	}
	return false;
}

bool http_is_hop_header(const struct http_headers *headers, const char *name)
{
	return http_list_has(
		       "connection content-length keep-alive proxy-authenticate "
		       "proxy-authorization proxy-connection te trailer transfer-encoding upgrade",
		       name) ||
	       http_list_has(http_headers_get(headers, "connection"), name);
}

void http_forward_headers(struct buf *out, const struct http_headers *headers, const char *withheld,
			  bool chunked)
{
	for (size_t i = 0; i < headers->count; i++) {
		const struct http_field *field = &headers->items[i];
		if (!http_list_has(withheld, field->name) &&
		    !http_is_hop_header(headers, field->name))
			buf_printf(out, "%s: %s\r\n", field->name, (const char *)field->value.data);
	}
	const char *length = http_headers_get(headers, "content-length");
	const char *upgrade = http_headers_get(headers, "upgrade");
	if (chunked)
		buf_append_text(out, "Transfer-Encoding: chunked\r\n");
	else if (length != NULL)
		buf_printf(out, "Content-Length: %s\r\n", length);
	if (upgrade != NULL && strcasecmp(upgrade, "websocket") == 0 &&
	    !http_list_has(withheld, "upgrade"))
		buf_append_text(out, "Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n");
	else
		buf_append_text(out, "Connection: close\r\n\r\n");
}

void http_forward_body(struct buf *out, const void *data, size_t length, bool chunked)
{
	if (chunked)
		buf_printf(out, "%zx\r\n", length);
	buf_append(out, data, length);
	if (chunked)
		buf_append_text(out, "\r\n");
}
