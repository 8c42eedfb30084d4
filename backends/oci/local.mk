libbackends_a_SOURCES += \
	backends/oci/accounts.c \
	backends/oci/accounts.h \
	backends/oci/backend.c \
	backends/oci/bundle.c \
	backends/oci/bundle.h \
	backends/oci/launch.c \
	backends/oci/launch.h \
	backends/oci/memory.c \
	backends/oci/memory.h \
	backends/oci/process.c \
	backends/oci/process.h \
	backends/oci/runtime.c \
	backends/oci/runtime.h
