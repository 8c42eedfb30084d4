libbackends_a_SOURCES += \
	backends/limits/cgroups.c \
	backends/limits/controllers.c \
	backends/limits/controllers.h \
	backends/limits/disk.c \
	backends/limits/disk.h \
	backends/limits/hierarchy.c \
	backends/limits/hierarchy.h \
	backends/limits/ledger.c \
	backends/limits/ledger.h \
	backends/limits/limits.h
