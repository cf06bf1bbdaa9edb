AC_INIT([netbench], [1.1.0])
AC_CONFIG_AUX_DIR([autotools])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_RANLIB
AC_PROG_LN_S
AM_PROG_AR
AC_SYS_LARGEFILE
PKG_PROG_PKG_CONFIG

dnl NB_REQUIRE(VARIABLE, pkg-config module, Debian package, Fedora package)
AC_DEFUN([NB_REQUIRE], [PKG_CHECK_MODULES([$1], [$2], [], [nb_missing="$nb_missing
  $2: install $3 (Debian) or $4 (Fedora)"])])

dnl NB_OPTION(name, VARIABLE, pkg-config module, Debian package, Fedora package, what needs it)
dnl Adds --without-name, and defines HAVE_VARIABLE for C and for automake.
AC_DEFUN([NB_OPTION], [
	AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [build without $6])])
	AS_IF([test "$with_$1" = no], [have_$1=no],
	      [PKG_CHECK_MODULES([$2], [$3], [have_$1=yes], [have_$1=no])])
	AS_IF([test $have_$1 = yes], [AC_DEFINE([HAVE_$2], [1], [Defined with $6.])],
	      [nb_off="$nb_off
  $6, which needs $3: install $4 (Debian) or $5 (Fedora)"])
	AM_CONDITIONAL([HAVE_$2], [test $have_$1 = yes])])

NB_REQUIRE([PCAP], [libpcap >= 1.10], [libpcap-dev], [libpcap-devel])
NB_REQUIRE([CRYPTO], [libcrypto >= 3.0], [libssl-dev], [openssl-devel])
NB_REQUIRE([NGHTTP2], [libnghttp2], [libnghttp2-dev], [libnghttp2-devel])
NB_REQUIRE([DW], [libdw], [libdw-dev], [elfutils-devel])
NB_REQUIRE([SQLITE], [sqlite3 >= 3.34], [libsqlite3-dev], [sqlite-devel])
NB_REQUIRE([CJSON], [libcjson], [libcjson-dev], [cjson-devel])
NB_REQUIRE([CURL], [libcurl >= 7.75], [libcurl4-openssl-dev], [libcurl-devel])
NB_REQUIRE([DEFLATE], [libdeflate], [libdeflate-dev], [libdeflate-devel])
NB_REQUIRE([EVENT], [libevent_core libssl], [libevent-dev], [libevent-devel])
AS_IF([test -n "$nb_missing"], [AC_MSG_ERROR([these libraries are missing:$nb_missing])])

AC_ARG_VAR([CLANG], [the compiler for the BPF programs])
AC_CHECK_PROGS([CLANG], [clang])
AS_IF([test -z "$CLANG"], [with_bpf=no])
NB_OPTION([bpf], [BPF], [libbpf >= 0.5], [libbpf-dev and clang], [libbpf-devel and clang],
	  [picking out a case's packets by process])
NB_OPTION([hdf5], [HDF5], [hdf5], [libhdf5-dev], [hdf5-devel], [reading HDF5 and NWB])
NB_OPTION([blosc], [BLOSC], [blosc], [libblosc-dev], [blosc-devel], [the blosc codec])
NB_OPTION([zstd], [ZSTD], [libzstd], [libzstd-dev], [libzstd-devel], [the zstd codec])
NB_OPTION([lz4], [LZ4], [liblz4], [liblz4-dev], [lz4-devel], [the LZ4 codecs])
dnl zfp ships no pkg-config file.
AC_CHECK_HEADER([zfp.h], [: ${ZFP_CFLAGS=" "} ${ZFP_LIBS=-lzfp}])
NB_OPTION([zfp], [ZFP], [zfp], [libzfp-dev], [zfp-devel], [the ZFP codec])
nb_off_for_users=$nb_off
NB_OPTION([cmocka], [CMOCKA], [cmocka], [libcmocka-dev], [libcmocka-devel], [the unit tests])

dnl Messages are cut to their buffers on purpose, and tables end in { 0 }.
AC_SUBST([WARNING_FLAGS], ["-Wno-format-truncation -Wno-missing-field-initializers"])
AS_IF([$CC --version | grep -q clang], [WARNING_FLAGS=-Wno-missing-field-initializers])
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])],
	      [AS_IF([test "$enableval" = yes], [AC_SUBST([WERROR_FLAGS], [-Werror])])])
AC_ARG_ENABLE([sanitizers],
	      [AS_HELP_STRING([--enable-sanitizers], [ASan, UBSan and the fuzzers; needs CC=clang])])
AS_IF([test "$enable_sanitizers" = yes], [AC_SUBST([SANITIZER_FLAGS],
      ["-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all"])])
AM_CONDITIONAL([FUZZING], [test "$enable_sanitizers" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
dnl Not a notice, which --quiet would hide.
AS_IF([test -n "$nb_off_for_users"], [echo "This build of netbench leaves out:$nb_off_for_users" >&2])
