tests_e2e_tests_SOURCES += tests/e2e/console/routes.c
