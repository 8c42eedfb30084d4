tests_e2e_tests_SOURCES += tests/e2e/e2b/sdk.c
EXTRA_DIST += \
	tests/clients/e2b/access.mjs \
	tests/clients/e2b/commands.mjs \
	tests/clients/e2b/durability.mjs \
	tests/clients/e2b/files.mjs \
	tests/clients/e2b/large.mjs \
	tests/clients/e2b/sandboxes.mjs \
	tests/clients/e2b/support.mjs
