# The server module, built by PGXS. The command line and the C++ tests are built by CMake.
#
#   make [PG_CONFIG=...] && make install && make installcheck
#   make -C DIR -f PATH/TO/Makefile     builds in DIR instead
#   make WERROR=                        for a compiler that warns of more than ours do

PG_CONFIG ?= pg_config
WERROR ?= -Werror

root := $(patsubst %/,%,$(dir $(firstword $(MAKEFILE_LIST))))
in_root = $(sort $(patsubst $(root)/%,%,$(wildcard $(root)/$(1))))
version := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(root)/zipper.control)

EXTENSION = zipper
MODULE_big = zipper
OBJS := $(patsubst %.cpp,%.o,$(filter-out src/cli/%,$(call in_root,src/*/*.cpp)))

# A new installation runs one script, joined from parts. Any part may use what the first two define.
first_parts = install/parts/schema.sql install/parts/records.sql
last_part = install/parts/rights.sql
install_parts := $(first_parts) $(filter-out $(first_parts) $(last_part),$(call in_root,install/parts/*.sql)) $(last_part)
DATA_built = zipper--$(version).sql
DATA := $(call in_root,install/zipper--*.sql)

REGRESS := $(basename $(notdir $(call in_root,sql/*.sql)))
REGRESS_OPTS = --load-extension=zipper --encoding=UTF8 --launcher=$(root)/sql/include/mask_load_ids
ISOLATION := $(basename $(notdir $(call in_root,tests/isolation/specs/*.spec)))
ISOLATION_OPTS = --load-extension=zipper --encoding=UTF8 --inputdir=$(root)/tests/isolation

PG_CPPFLAGS = -I$(root)/src -isystem $(includedir_server) -idirafter shim
PG_CXXFLAGS = -std=c++20 -O2 -g -Wall -Wextra -Wno-register $(WERROR) -fno-exceptions -fno-rtti \
	-fno-threadsafe-statics -fno-semantic-interposition -fvisibility-inlines-hidden $(EXTRA_CXXFLAGS)
# The module uses only the header-only part of the C++ library, so the linker normally drops it.
SHLIB_LINK = -Wl,-Bsymbolic-functions -Wl,--as-needed -lstdc++ $(EXTRA_LDFLAGS)
EXTRA_CLEAN = $(OBJS:.o=.d) shim flags.stamp sources.stamp compile_flags.txt

# PGXS's rule for JIT bitcode ignores PG_CXXFLAGS.
override with_llvm = no

PGXS := $(shell $(PG_CONFIG) --pgxs)
ifeq ($(wildcard $(PGXS)),)
$(error $(PG_CONFIG) finds no PGXS: install PostgreSQL's server headers, or set PG_CONFIG)
endif
include $(PGXS)

# Only sources are looked up in the checkout: objects there may be for another server version.
srcdir := $(root)
VPATH :=
vpath %.cpp $(root)
vpath %.control $(root)

# conda-forge's servers name the compiler that they were built with, which they do not bring along.
ifeq ($(shell command -v $(firstword $(CXX))),)
CC = gcc
CXX = g++
endif
override CXXFLAGS := $(filter-out -fexcess-precision=%,$(CXXFLAGS))
COMPILER = $(CXX) $(CXXFLAGS)

# They also expect a header that glibc has folded into locale.h.
shim/xlocale.h:
	@$(MKDIR_P) $(@D)
	@echo '#include <locale.h>' > $@

# Timestamps miss a change of server or flags, and a source that was removed, so two files record those.
record = @echo '$(1)' | cmp -s - $@ || echo '$(1)' > $@
flags.stamp: FORCE
	$(call record,$(VERSION) $(CXX) $(CXXFLAGS) $(CPPFLAGS))
sources.stamp: FORCE
	$(call record,$(OBJS) $(install_parts))

# Reading PostgreSQL's headers once halves the time of a build.
shim/prelude.h.gch: flags.stamp | shim/xlocale.h
	@echo '#include "pg/postgres.h"' > $(basename $@)
	$(CXX) $(CXXFLAGS) $(CPPFLAGS) -MMD -MP -x c++-header -c -o $@ $(basename $@)

$(filter-out src/core/%,$(OBJS)): PRELUDE = -include shim/prelude.h
$(OBJS): %.o: %.cpp shim/prelude.h.gch
	@$(MKDIR_P) $(@D)
	$(CXX) $(CXXFLAGS) $(CPPFLAGS) $(PRELUDE) -MMD -MP -c -o $@ $<

$(shlib): sources.stamp

$(DATA_built): $(addprefix $(root)/,$(install_parts)) sources.stamp
	cat /dev/null $(filter %.sql,$^) > $@

# SQL functions find the library by these names; see src/pg/release.h. A database that awaits its update needs its own.
linked_releases = $(version)
links = $(foreach release,$(linked_releases),'$(DESTDIR)$(pkglibdir)/zipper-$(release)$(DLSUFFIX)')
install: install-links
uninstall: uninstall-links
install-links: install-lib
	for link in $(links); do ln -sf $(shlib) "$$link" || exit; done
uninstall-links:
	rm -f $(links)

# For clang-tidy and clangd.
compile_flags.txt: flags.stamp shim/xlocale.h
	@printf '%s\n' -xc++ $(filter-out -fno-semantic-interposition,$(PG_CXXFLAGS)) $(CPPFLAGS) > $@

.PHONY: FORCE install-links uninstall-links

-include $(OBJS:.o=.d) shim/prelude.h.d
