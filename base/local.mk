noinst_LIBRARIES += libbase.a libnet.a

libbase_a_SOURCES = \
	base/buf.c \
	base/buf.h \
	base/clock.c \
	base/clock.h \
	base/disk.h \
	base/encoding.c \
	base/encoding.h \
	base/error.c \
	base/error.h \
	base/fd.c \
	base/fd.h \
	base/id.c \
	base/id.h \
	base/json.c \
	base/json.h \
	base/link.c \
	base/link.h \
	base/log.c \
	base/log.h \
	base/man.c \
	base/man.h \
	base/map.c \
	base/map.h \
	base/memory.c \
	base/memory.h \
	base/signals.c \
	base/signals.h \
	base/spawn.c \
	base/spawn.h \
	base/state_dir.c \
	base/state_dir.h \
	base/tar/header.c \
	base/tar/header.h \
	base/tar/pack.c \
	base/tar/pack.h \
	base/tar/reader.c \
	base/tar/reader.h \
	base/tar/target.c \
	base/tar/target.h \
	base/tar/unpack.c \
	base/tar/unpack.h \
	base/tree.c \
	base/tree.h \
	base/unix_socket.c \
	base/unix_socket.h \
	base/url.c \
	base/url.h \
	base/utf8.c \
	base/utf8.h

libnet_a_SOURCES = \
	base/net/base64.c \
	base/net/base64.h \
	base/net/blocking.c \
	base/net/blocking.h \
	base/net/http_client.c \
	base/net/http_client.h \
	base/net/http_forward.c \
	base/net/http_forward.h \
	base/net/http_parse.c \
	base/net/http_parse.h \
	base/net/loop.c \
	base/net/loop.h \
	base/net/stream.c \
	base/net/stream.h \
	base/net/tcp_connect.c \
	base/net/tcp_connect.h \
	base/net/tls.c \
	base/net/tls.h \
	base/net/tls_context.c \
	base/net/websocket_client.c \
	base/net/websocket_client.h \
	base/net/websocket_frame.c \
	base/net/websocket_frame.h
