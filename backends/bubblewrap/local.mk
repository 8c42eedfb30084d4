libbackends_a_SOURCES += \
	backends/bubblewrap/arguments.c \
	backends/bubblewrap/arguments.h \
	backends/bubblewrap/backend.c \
	backends/bubblewrap/capabilities.c \
	backends/bubblewrap/capabilities.h \
	backends/bubblewrap/diagnosis.c \
	backends/bubblewrap/diagnosis.h \
	backends/bubblewrap/identity.c \
	backends/bubblewrap/identity.h \
	backends/bubblewrap/in_image.c \
	backends/bubblewrap/in_image.h \
	backends/bubblewrap/launch.c \
	backends/bubblewrap/launch.h \
	backends/bubblewrap/layout.h \
	backends/bubblewrap/seccomp.c \
	backends/bubblewrap/seccomp.h \
	backends/bubblewrap/sharing.c \
	backends/bubblewrap/sharing.h
