#pragma once

/* The journal and the WebSocket protocol use these numbers. */
enum log_stream {
	STREAM_BOTH = 0,
	STREAM_STDOUT = 1,
	STREAM_STDERR = 2,
};
