tests_e2e_tests_SOURCES += tests/e2e/console/routes.c
EXTRA_DIST += tests/web/.npmrc tests/web/harness.mjs tests/web/package.json \
	tests/web/package-lock.json tests/web/run.mjs tests/web/screenshots.mjs
