# One non-recursive build. Each folder lists its own files in its local.mk.

AM_CPPFLAGS = -I$(srcdir) -D_GNU_SOURCE -include config.h -DPKGLIBEXECDIR='"$(pkglibexecdir)"' \
	-DPKGDATADIR='"$(pkgdatadir)"' \
	$(JANSSON_CFLAGS) $(UV_CFLAGS) $(WEBSOCKETS_CFLAGS) $(NGHTTP2_CFLAGS) $(SQLITE_CFLAGS) \
	$(CRYPTO_CFLAGS) $(SECCOMP_CFLAGS) $(PCRE2_CFLAGS) $(HTTP_PARSER_CFLAGS) $(VTERM_CFLAGS) $(SSH_CFLAGS) \
	$(YAML_CFLAGS) $(ZLIB_CFLAGS) $(LZ4_CFLAGS)
AM_CFLAGS = -std=gnu17 -pthread -fstack-protector-strong -Wall -Wextra -Wno-unused-parameter \
	-Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla
ARFLAGS = cr
if WERROR
AM_CFLAGS += -Werror
endif
if SANITIZERS
AM_CFLAGS += $(SANITIZER_CFLAGS) -fno-omit-frame-pointer
endif

bin_PROGRAMS =
pkglibexec_PROGRAMS =
check_PROGRAMS =
noinst_LIBRARIES =
EXTRA_DIST = docs examples scripts .npmrc eslint.config.js package.json package-lock.json ruff.toml \
	clients/generate.py clients/python clients/typescript/src clients/typescript/tsconfig.json

include base/local.mk
include clients/cli/local.mk
include deploy/local.mk
if SERVER
AM_LDFLAGS = -Wl,--as-needed
include schema/local.mk
include schema/proto/local.mk
include guest/local.mk
include backends/local.mk
include sessions/local.mk
include mcp/local.mk
include server/http/local.mk
include server/local.mk
include clients/web/local.mk
if HAVE_TESTS
include tests/local.mk
endif
endif
