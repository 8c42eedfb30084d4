sandbard_SOURCES += \
	server/metrics/server_metrics.c \
	server/metrics/server_metrics.h
