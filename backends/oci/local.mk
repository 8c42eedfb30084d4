libbackends_a_SOURCES += \
	backends/oci/backend.c
