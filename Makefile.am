# One make for the whole tree: each folder adds its part in a Makemodule.am.
AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir)/src -I$(srcdir) $(CJSON_CFLAGS) \
	-DPKGLIBEXECDIR='"$(pkglibexecdir)"' -DPKGDATADIR='"$(pkgdatadir)"'
# The shim and the programs that crash on purpose use PLAIN_CFLAGS: they must not be sanitised.
PLAIN_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla $(WARNING_FLAGS) $(WERROR_FLAGS)
AM_CFLAGS = $(PLAIN_CFLAGS) $(SANITIZER_FLAGS)
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr

bin_PROGRAMS =
pkglibexec_PROGRAMS =
check_PROGRAMS =
noinst_LIBRARIES =
BUILT_SOURCES =
CLEANFILES = builtin $(BUILT_SOURCES)
EXTRA_DIST = bootstrap CONTRIBUTING.md LICENSE pyproject.toml debian/changelog debian/control debian/rules \
	debian/source packaging/binary-tarball packaging/old_glibc.c packaging/old_glibc.h
dist_doc_DATA = README.md
manualdir = $(docdir)/docs
dist_manual_DATA = $(wildcard $(srcdir)/docs/*)

# By file, because a folder's name would bring in its twin from the build tree too.
EXTRA_DIST += $(shell cd $(srcdir) && find bench tests \( -name node_modules -o -name __pycache__ \
	-o -name '.*' -o -name '*.o' -o -name '*_test' \) -prune -o -type f -print)

uninstall-hook:
	for folder in "$(manualdir)" "$(docdir)" "$(pkglibexecdir)"; do \
		rmdir "$(DESTDIR)$$folder" 2>/dev/null || true; \
	done

# FILE.inc is FILE as a list of bytes, to include in an array's initialiser.
%.inc: %
	$(AM_V_GEN)$(MKDIR_P) $(@D) && od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

# In the build tree, programs find the built-in suites through this link.
all-local: builtin
builtin:
	$(AM_V_GEN)$(LN_S) $(srcdir)/cases $@

include src/base/Makemodule.am
include src/record/Makemodule.am
include capture/Makemodule.am
include capture/live/Makemodule.am
include capture/probe/Makemodule.am
include src/keeper/Makemodule.am
include src/suite/Makemodule.am
include src/process/Makemodule.am
include src/crash/Makemodule.am
include src/profile/Makemodule.am
include src/run/Makemodule.am
include db/Makemodule.am
include src/insight/Makemodule.am
include src/batch/Makemodule.am
include src/import/Makemodule.am
include src/report/Makemodule.am
include src/report/comparison/Makemodule.am
include src/report/page/Makemodule.am
include src/report/export/Makemodule.am
include src/cli/Makemodule.am
include src/mirror/Makemodule.am
include src/origin/Makemodule.am
include cases/Makemodule.am
include cases/native/Makemodule.am
include completions/Makemodule.am
include man/Makemodule.am
include tests/Makemodule.am
