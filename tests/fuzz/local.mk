# scripts/fuzz builds these with clang. Each takes only the product's files that it needs, and has
# fakes for what those call. There are four, since one's fakes have the names of another's real code.
EXTRA_PROGRAMS = tests/fuzz/fuzz-host tests/fuzz/fuzz-http tests/fuzz/fuzz-guest \
	tests/fuzz/fuzz-client
fuzz_sources = tests/fuzz/confinement.c tests/fuzz/confinement.h tests/fuzz/disk.c \
	tests/fuzz/disk.h tests/fuzz/fuzz.h tests/fuzz/input.c tests/fuzz/main.c
fuzz_ldflags = $(AM_LDFLAGS) -fsanitize=fuzzer

tests_fuzz_fuzz_host_LDFLAGS = $(fuzz_ldflags)
tests_fuzz_fuzz_host_LDADD = libproto.a libschema.a libbase.a $(JANSSON_LIBS) $(SQLITE_LIBS) $(LZ4_LIBS) \
	$(CRYPTO_LIBS) $(HTTP_PARSER_LIBS) $(PROTOBUF_C_LIBS) $(VTERM_LIBS) $(YAML_LIBS)
tests_fuzz_fuzz_host_SOURCES = $(fuzz_sources) \
	tests/fuzz/host/addresses.c \
	tests/fuzz/host/attach.c \
	tests/fuzz/host/base64.c \
	tests/fuzz/host/connect.c \
	tests/fuzz/host/e2b.c \
	tests/fuzz/host/exports.c \
	tests/fuzz/host/fake_core.c \
	tests/fuzz/host/fake_core.h \
	tests/fuzz/host/fake_loop.c \
	tests/fuzz/host/fake_loop.h \
	tests/fuzz/host/fake_request.c \
	tests/fuzz/host/fake_request.h \
	tests/fuzz/host/flags.c \
	tests/fuzz/host/grpc.c \
	tests/fuzz/host/link_frames.c \
	tests/fuzz/host/mcp.c \
	tests/fuzz/host/mcp_protocol.c \
	tests/fuzz/host/multipart.c \
	tests/fuzz/host/rest.c \
	tests/fuzz/host/screen.c \
	tests/fuzz/host/scrubber.c \
	tests/fuzz/host/server_link.c \
	tests/fuzz/host/settings.c \
	tests/fuzz/host/tar.c \
	tests/fuzz/host/terminal_modes.c \
	tests/fuzz/host/text.c \
	tests/fuzz/host/websocket_client.c \
	backends/kubernetes/yaml.c \
	base/net/http_parse.c \
	base/net/websocket_client.c \
	base/net/websocket_frame.c \
	base/crypto/openssl.c \
	base/net/base64.c \
	base/net/websocket_key.c \
	base/trail/chain.c \
	clients/cli/audit/exported.c \
	clients/cli/export/order.c \
	clients/cli/mcp/events.c \
	clients/cli/mcp/lines.c \
	clients/cli/setup/document.c \
	clients/cli/setup/format.c \
	clients/cli/setup/json_format.c \
	clients/cli/setup/setting.c \
	clients/cli/setup/toml_format.c \
	clients/cli/setup/toml_parse.c \
	clients/cli/ssh/address.c \
	clients/cli/terminal_modes.c \
	mcp/protocol.c \
	mcp/text/clean.c \
	mcp/text/keys.c \
	mcp/text/page.c \
	mcp/tools.c \
	server/attach/from_client.c \
	server/e2b/access_token.c \
	server/e2b/changes.c \
	server/e2b/frames.c \
	server/e2b/multipart.c \
	server/e2b/query.c \
	server/flags.c \
	server/grpc/message.c \
	server/grpc/receive.c \
	server/grpc/rpc.c \
	server/grpc/status.c \
	server/ports/location.c \
	server/rest/arguments.c \
	sessions/api.c \
	sessions/link/channel.c \
	sessions/link/handshake.c \
	sessions/link/link.c \
	sessions/network/address.c \
	sessions/network/rules.c \
	sessions/process.c \
	sessions/process_batch.c \
	sessions/process_events.c \
	sessions/recent_output.c \
	sessions/screen/emulator.c \
	sessions/screen/grid.c \
	sessions/screen/modes.c \
	sessions/screen/picture.c \
	sessions/screen/token.c \
	sessions/shell/state.c \
	sessions/store/db.c \
	sessions/store/log_encoding.c \
	sessions/store/log_hash.c \
	sessions/store/log_rows.c \
	sessions/store/migrate.c \
	sessions/store/process_rows.c \
	sessions/store/resize_rows.c \
	sessions/store/scrub_page.c \
	sessions/store/session_rows.c \
	sessions/validate.c
tests/fuzz/host/grpc.$(OBJEXT): schema/proto/descriptors.bin

tests_fuzz_fuzz_http_LDFLAGS = $(fuzz_ldflags)
tests_fuzz_fuzz_http_LDADD = libbase.a $(JANSSON_LIBS) $(CRYPTO_LIBS) $(HTTP_PARSER_LIBS) \
	$(NGHTTP2_LIBS)
tests_fuzz_fuzz_http_SOURCES = $(fuzz_sources) \
	tests/fuzz/host/fake_loop.c \
	tests/fuzz/http/messages.c \
	tests/fuzz/http/redaction.c \
	tests/fuzz/http/round_trip.c \
	tests/fuzz/http/server.c \
	tests/fuzz/http/ssh.c \
	backends/queue.c \
	backends/ssh/records.c \
	base/net/http_forward.c \
	base/net/http_parse.c \
	base/net/websocket_frame.c \
	clients/cli/ssh/channel.c \
	clients/cli/ssh/mux.c \
	server/egress/intercept/frames.c \
	server/egress/intercept/range.c \
	server/egress/intercept/redactor.c \
	server/egress/intercept/reply.c \
	server/egress/intercept/request.c \
	server/egress/proxy_request.c \
	server/http/connection.c \
	server/http/http1.c \
	server/http/http2.c \
	server/http/large_replies.c \
	server/http/reply.c \
	server/http/request.c \
	server/http/websocket_handshake.c \
	sessions/network/address.c \
	sessions/network/rules.c \
	sessions/secrets/scope.c

tests_fuzz_fuzz_guest_LDFLAGS = $(fuzz_ldflags) -Wl,--wrap=open
tests_fuzz_fuzz_guest_LDADD = libschema.a libbase.a $(JANSSON_LIBS)
tests_fuzz_fuzz_guest_SOURCES = $(fuzz_sources) \
	tests/fuzz/guest/fake_job.c \
	tests/fuzz/guest/fake_job.h \
	tests/fuzz/guest/fake_loop.c \
	tests/fuzz/guest/fake_loop.h \
	tests/fuzz/guest/fake_workload.c \
	tests/fuzz/guest/files.c \
	tests/fuzz/guest/link.c \
	tests/fuzz/guest/methods.c \
	tests/fuzz/guest/proc.c \
	tests/fuzz/guest/shell_state.c \
	tests/fuzz/guest/spool.c \
	tests/fuzz/guest/start.c \
	guest/calls/call.c \
	guest/calls/results.c \
	guest/connection.c \
	guest/dispatch.c \
	guest/files/archive.c \
	guest/files/delete.c \
	guest/files/edit.c \
	guest/files/glob.c \
	guest/files/grep.c \
	guest/files/info.c \
	guest/files/list.c \
	guest/files/mkdir.c \
	guest/files/move.c \
	guest/files/path.c \
	guest/files/read.c \
	guest/files/removal.c \
	guest/files/replacement.c \
	guest/files/search/ignore.c \
	guest/files/search/walk.c \
	guest/files/search/wildcard.c \
	guest/files/stat.c \
	guest/files/text/document.c \
	guest/files/text/lines.c \
	guest/files/text/nearest.c \
	guest/files/text/substitute.c \
	guest/files/version.c \
	guest/files/write.c \
	guest/holdings.c \
	guest/processes/descendants.c \
	guest/processes/program.c \
	guest/processes/spool.c \
	guest/serial/bridge.c \
	guest/shell/changes.c \
	guest/shell/dump.c \
	guest/shell/script.c \
	guest/usage.c \
	sessions/api.c \
	sessions/validate.c

# The CLI and the backends, as clients of a sandbox, of git and of engines.
tests_fuzz_fuzz_client_LDFLAGS = $(fuzz_ldflags) -Wl,--wrap=exit
tests_fuzz_fuzz_client_LDADD = libbase.a $(JANSSON_LIBS) $(CRYPTO_LIBS) $(HTTP_PARSER_LIBS) \
	$(SSH_LIBS)
tests_fuzz_fuzz_client_SOURCES = $(fuzz_sources) \
	tests/fuzz/client/apply.c \
	tests/fuzz/client/cgroups.c \
	tests/fuzz/client/engines.c \
	tests/fuzz/client/export.c \
	tests/fuzz/client/fake_project.c \
	tests/fuzz/client/fake_project.h \
	tests/fuzz/client/git.c \
	tests/fuzz/client/known_hosts.c \
	tests/fuzz/client/listing.c \
	tests/fuzz/client/options.c \
	tests/fuzz/client/terminal.c \
	tests/fuzz/client/terminal.h \
	tests/fuzz/client/unpack.c \
	backends/docker/api.c \
	backends/images/layer.c \
	backends/kubernetes/api.c \
	backends/kubernetes/channels.c \
	backends/limits/hierarchy.c \
	backends/mounts/path.c \
	backends/options.c \
	backends/plugin/protocol.c \
	backends/qemu/monitor.c \
	backends/ssh/known_hosts.c \
	base/net/base64.c \
	base/net/http_parse.c \
	clients/cli/command.c \
	clients/cli/commands/diff.c \
	clients/cli/display.c \
	clients/cli/export/archive.c \
	clients/cli/export/files.c \
	clients/cli/export/order.c \
	clients/cli/project/changes.c \
	clients/cli/project/git_config.c \
	clients/cli/project/listing.c \
	clients/cli/project/local_files.c \
	clients/cli/project/objections.c \
	clients/cli/project/place.c \
	clients/cli/project/plan.c \
	clients/cli/project/uncovered.c
