libbackends_a_SOURCES += \
	backends/docker/backend.c
