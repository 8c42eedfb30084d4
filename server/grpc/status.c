#include "server/grpc/status.h"

#include "base/url.h"
#include "base/utf8.h"

#include <stdio.h>
#include <string.h>

enum grpc_status grpc_status_for(enum error_code code)
{
	switch (code) {
	case E_INVALID:
		return GRPC_INVALID_ARGUMENT;
	case E_UNAUTHORIZED:
		return GRPC_UNAUTHENTICATED;
	case E_FORBIDDEN:
		return GRPC_PERMISSION_DENIED;
	case E_NOT_FOUND:
		return GRPC_NOT_FOUND;
	case E_TIMEOUT:
		return GRPC_DEADLINE_EXCEEDED;
	case E_CONFLICT:
	case E_GONE:
	case E_PRECONDITION_FAILED:
		return GRPC_FAILED_PRECONDITION;
	case E_TOO_LARGE:
	case E_HEADERS_TOO_LARGE:
	case E_LIMIT_REACHED:
	case E_NO_SPACE:
		return GRPC_RESOURCE_EXHAUSTED;
	case E_OUT_OF_RANGE:
		return GRPC_OUT_OF_RANGE;
	case E_METHOD_NOT_ALLOWED:
	case E_UNSUPPORTED:
		return GRPC_UNIMPLEMENTED;
	case E_UNAVAILABLE:
		return GRPC_UNAVAILABLE;
	default:
		return GRPC_INTERNAL;
	}
}

void grpc_begin(struct http_request *request)
{
	http_set_header(request, "grpc-accept-encoding", "identity");
	http_begin(request, 200, GRPC_CONTENT_TYPE, -1);
}

void grpc_end(struct http_request *request, enum grpc_status status, const char *message)
{
	char number[sizeof "-2147483648"];
	snprintf(number, sizeof number, "%d", (int)status);
	http_set_trailer(request, "grpc-status", number);
	if (message[0] != '\0') {
		auto_buf struct buf valid = {0};
		auto_buf struct buf escaped = {0};
		utf8_append_valid(&valid, message, strlen(message));
		url_encode(&escaped, buf_text(&valid));
		http_set_trailer(request, "grpc-message", buf_text(&escaped));
	}
	http_end(request);
}
