libsessions_a_SOURCES += \
	sessions/access/access.h \
	sessions/access/authorise.c \
	sessions/access/authorise.h \
	sessions/access/bounds.c \
	sessions/access/bounds.h \
	sessions/access/codes.c \
	sessions/access/codes.h \
	sessions/access/identify.c \
	sessions/access/logins.c \
	sessions/access/quotas.c \
	sessions/access/quotas.h \
	sessions/access/reveal.c \
	sessions/access/reveal.h \
	sessions/access/server_token.c \
	sessions/access/tenant_ops.c \
	sessions/access/tenants.c \
	sessions/access/tenants.h \
	sessions/access/tickets.c \
	sessions/access/token_ops.c \
	sessions/access/tokens.c \
	sessions/access/tokens.h \
	sessions/store/access_rows.c \
	sessions/store/access_rows.h
