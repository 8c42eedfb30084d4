libbackends_a_SOURCES += \
	backends/images/digest.c \
	backends/images/digest.h \
	backends/images/files.c \
	backends/images/image.c \
	backends/images/image.h \
	backends/images/layer.c \
	backends/images/layer.h \
	backends/images/layout.c \
	backends/images/producer.c \
	backends/images/producer.h \
	backends/images/registry.c \
	backends/images/root.c \
	backends/images/root.h \
	backends/images/source.h \
	backends/images/store.c \
	backends/images/store.h \
	backends/images/unpack.c \
	backends/images/unpack.h
