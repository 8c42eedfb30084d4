sandbard_SOURCES += \
	server/e2b/access_token.c \
	server/e2b/access_token.h \
	server/e2b/changes.c \
	server/e2b/changes.h \
	server/e2b/e2b.h \
	server/e2b/errand.c \
	server/e2b/errand.h \
	server/e2b/files.c \
	server/e2b/frames.c \
	server/e2b/frames.h \
	server/e2b/handlers.h \
	server/e2b/multipart.c \
	server/e2b/multipart.h \
	server/e2b/process_control.c \
	server/e2b/process_list.c \
	server/e2b/process_output.c \
	server/e2b/query.c \
	server/e2b/query.h \
	server/e2b/routes.c \
	server/e2b/sandbox_control.c \
	server/e2b/sandbox_create.c \
	server/e2b/sandbox_info.c \
	server/e2b/text_list.c \
	server/e2b/text_list.h \
	server/e2b/upload.c \
	server/e2b/watch.c \
	server/e2b/watchers.c
sandbard_LDADD += $(ZLIB_LIBS)
