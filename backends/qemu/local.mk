libbackends_a_SOURCES += \
	backends/qemu/backend.c
