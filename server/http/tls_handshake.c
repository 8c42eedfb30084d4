/* How a connection starts on a port that has a certificate. */
#include "base/net/tls.h"
#include "server/http/certificate.h"
#include "server/http/connection.h"

#include <sys/param.h>

#define HANDSHAKE_RECORD 22
#define HANDSHAKE_TIMEOUT_MS 10000

static void serve(struct connection *connection)
{
	struct stream *stream = connection->stream;
	const struct buf *input = stream_input(stream);
	if (stream_tls(stream) == NULL && input->length > 0) {
		/* Clear text goes on, to be told what is wrong. */
		connection->lacks_tls = input->data[0] != HANDSHAKE_RECORD;
		if (!connection->lacks_tls)
			stream_start_tls(stream, certificate_accept());
	}
	connection->is_tls = stream_tls(stream) != NULL && tls_is_established(stream_tls(stream));
	uint64_t limit_ms = MIN(connection->settings->read_timeout_ms, HANDSHAKE_TIMEOUT_MS);
	/* HTTP/2 is told by its preface, as in clear text. */
	if (connection->is_tls || connection->lacks_tls)
		http1_start(connection);
	else if (connection->input_ended || connection->stopping ||
		 connection_is_overdue(connection, connection->opened_ms, limit_ms))
		connection_drop(connection);
}

void tls_handshake_start(struct connection *connection)
{
	static const struct protocol protocol = {serve, free};
	connection_switch(connection, &protocol, NULL);
}
