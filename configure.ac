AC_INIT([sandbar], [0.1.0])
AC_CONFIG_SRCDIR([base/link.h])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB

AC_ARG_ENABLE([server],
  [AS_HELP_STRING([--disable-server], [build only the sandbar command, which needs no Linux])])
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers@<:@=thread@:>@],
    [build with ASan and UBSan, or with ThreadSanitizer, and a dynamic guest])])
AS_CASE([${enable_sanitizers:-no}],
  [no], [SANITIZER_CFLAGS=],
  [yes], [SANITIZER_CFLAGS='-fsanitize=address,undefined -fno-sanitize-recover=all'],
  [thread], [SANITIZER_CFLAGS=-fsanitize=thread],
  [AC_MSG_ERROR([--enable-sanitizers takes no value, or "thread"])])
AC_SUBST([SANITIZER_CFLAGS])
AC_ARG_ENABLE([tests], [AS_HELP_STRING([--disable-tests], [leave the tests out of make check])])
AM_CONDITIONAL([CROSS_COMPILING], [test "$cross_compiling" = yes])
AM_CONDITIONAL([SERVER], [test "$enable_server" != no])
AM_CONDITIONAL([WERROR], [test "$enable_werror" = yes])
AM_CONDITIONAL([SANITIZERS], [test -n "$SANITIZER_CFLAGS"])

PKG_CHECK_MODULES([JANSSON], [jansson >= 2.13])
PKG_CHECK_MODULES([UV], [libuv >= 1.40])
PKG_CHECK_MODULES([CRYPTO], [libssl libcrypto])
PKG_CHECK_MODULES([HTTP_PARSER], [libllhttp],
  [AC_DEFINE([HAVE_LLHTTP], [1], [Parse HTTP/1.1 with llhttp instead of http-parser.])],
  [AC_CHECK_LIB([http_parser], [http_parser_init], [HTTP_PARSER_LIBS=-lhttp_parser],
    [AC_MSG_ERROR([llhttp or http-parser is needed; scripts/deps installs one])])])

AS_IF([test "$enable_server" != no], [
  AC_CHECK_HEADER([linux/seccomp.h], [],
    [AC_MSG_ERROR([the server needs Linux; --disable-server builds the sandbar command alone])])
  AC_DEFINE([WITH_SERVER], [1], [The server is built too, so base/ may use what only Linux has.])
  PKG_CHECK_MODULES([WEBSOCKETS], [libwebsockets >= 4.0])
  PKG_CHECK_MODULES([NGHTTP2], [libnghttp2])
  PKG_CHECK_MODULES([PROTOBUF_C], [libprotobuf-c >= 1.3])
  AC_CHECK_PROG([PROTOC_C], [protoc-c], [protoc-c])
  AS_IF([test -z "$PROTOC_C"], [AC_MSG_ERROR([protoc-c is needed; scripts/deps installs it])])
  PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.37])
  PKG_CHECK_MODULES([SECCOMP], [libseccomp])
  PKG_CHECK_MODULES([PCRE2], [libpcre2-8 >= 10.30])
  PKG_CHECK_MODULES([VTERM], [vterm >= 0.1.2])
  PKG_CHECK_MODULES([SSH], [libssh2 >= 1.9])
  PKG_CHECK_MODULES([ZLIB], [zlib])
  PKG_CHECK_MODULES([LZ4], [liblz4])
  PKG_CHECK_MODULES([YAML], [yaml-0.1])
  PKG_CHECK_MODULES([TESTS], [criterion libcurl], [have_tests=yes], [have_tests=no])
])
AM_CONDITIONAL([HAVE_TESTS], [test "$have_tests" = yes && test "$enable_tests" != no])

AC_CONFIG_HEADERS([config.h])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
