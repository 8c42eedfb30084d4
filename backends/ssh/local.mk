libbackends_a_SOURCES += \
	backends/ssh/backend.c
