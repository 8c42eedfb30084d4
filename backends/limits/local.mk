libbackends_a_SOURCES += \
	backends/limits/limits.c \
	backends/limits/limits.h
