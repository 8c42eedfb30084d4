libsessions_a_SOURCES += \
	sessions/metrics/family.c \
	sessions/metrics/family.h \
	sessions/metrics/metrics.c \
	sessions/metrics/metrics.h
