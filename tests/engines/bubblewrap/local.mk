EXTRA_DIST += tests/engines/bubblewrap/images.py

tests_engine_tests_SOURCES += \
	tests/engines/bubblewrap/engine.c \
	tests/engines/bubblewrap/images.c \
	tests/engines/bubblewrap/images.h \
	tests/engines/bubblewrap/root.c \
	tests/engines/bubblewrap/sources.c
