#include "base/net/http_forward.h"
#include "server/http/request_state.h"
#include "server/http/websocket.h"
#include "server/http/websocket_library.h"

#include <string.h>

#define ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
#define SUBPROTOCOL_MAX 1024

static bool header_lists(const struct http_request *request, const char *name, const char *word)
{
	return http_list_has(http_header(request, name), word);
}

static bool is_key(const char *key)
{
	return key != NULL && strspn(key, ALPHANUMERIC "+/") == 22 && strcmp(key + 22, "==") == 0;
}

static bool has_body(const struct http_request *request)
{
	const char *length = http_header(request, "content-length");
	return http_header(request, "transfer-encoding") != NULL ||
	       (length != NULL && strcmp(length, "0") != 0);
}

int websocket_check(const struct http_request *request, struct error *err)
{
	if (strcmp(request->version, "1.1") != 0 || strcmp(http_method(request), "GET") != 0 ||
	    has_body(request))
		return fail(err, E_INVALID,
			    "a WebSocket starts with an HTTP/1.1 GET that has no body");
	if (!header_lists(request, "upgrade", "websocket") ||
	    !header_lists(request, "connection", "upgrade"))
		return fail(err, E_INVALID,
			    "this is a WebSocket: send \"Connection: Upgrade\" and "
			    "\"Upgrade: websocket\"");
	if (!header_lists(request, "sec-websocket-version", "13"))
		return fail(err, E_INVALID, "Sec-WebSocket-Version must be 13");
	if (!is_key(http_header(request, "sec-websocket-key")))
		return fail(err, E_INVALID, "Sec-WebSocket-Key must be 16 bytes in base64");
	return 0;
}

/* We have no subprotocols, but a client that offers some gives up unless one is chosen. */
static void choose_subprotocol(struct http_request *request)
{
	const char *offers = http_header(request, "sec-websocket-protocol");
	size_t length = offers == NULL ? 0 : strspn(offers, ALPHANUMERIC "!#$%&'*+-.^_`|~");
	if (length > 0 && length <= SUBPROTOCOL_MAX)
		http_set_header(request, "Sec-WebSocket-Protocol", "%.*s", (int)length, offers);
}

void websocket_handshake_prepare(struct websocket_handshake *handshake,
				 struct http_request *request)
{
	buf_printf(&handshake->request,
		   "GET / HTTP/1.1\r\nHost: sandbar\r\nConnection: Upgrade\r\n"
		   "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
		   "Sec-WebSocket-Key: %s\r\n\r\n",
		   http_header(request, "sec-websocket-key"));
	choose_subprotocol(request);
	http_set_header(request, "X-Content-Type-Options", "nosniff");
	for (struct reply_header header = {0}; reply_next_header(&request->reply.headers, &header);)
		buf_printf(&handshake->reply_headers, "%s: %s\r\n", header.name, header.value);
}

void websocket_handshake_free(struct websocket_handshake *handshake)
{
	buf_free(&handshake->request);
	buf_free(&handshake->reply_headers);
}
