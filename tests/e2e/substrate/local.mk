tests_e2e_tests_SOURCES += \
	tests/e2e/substrate/clients.c \
	tests/e2e/substrate/grpcurl.c
EXTRA_DIST += \
	tests/clients/substrate_mcp.mjs \
	tests/e2e/substrate/access.py \
	tests/e2e/substrate/client.py \
	tests/e2e/substrate/durability.py \
	tests/e2e/substrate/environments.py \
	tests/e2e/substrate/files.py \
	tests/e2e/substrate/framing.mjs \
	tests/e2e/substrate/processes.py \
	tests/e2e/substrate/unread.mjs \
	tests/e2e/substrate/wire.py
