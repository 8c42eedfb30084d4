libbackends_a_SOURCES += \
	backends/plugin/backend.c
