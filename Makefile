# Each directory that builds something describes it in a build.mk, with the macros below.

VERSION := 0.2.0
BUILD ?= build
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2
ifneq ($(CI),)
WARNINGS += -Werror
endif
ifneq ($(SANITIZE),)
SANITIZER_FLAGS := -fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer
endif

# Packages whose headers are not on the compiler's default path.
HEADER_PACKAGES := libdrm pixman-1
INCLUDES = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I $(HEADER_PACKAGES)))
SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -DFRAMEPACE_VERSION='"$(VERSION)"' -I. -Iclient-lib/include \
	$(INCLUDES) $(CPPFLAGS)
LINK = $(CC) $(CFLAGS) $(SANITIZER_FLAGS) $(LDFLAGS) -pthread -Wl,--as-needed,-z,now,-z,relro
# Programs find the libraries beside them, in the build directory and once installed.
USE_LIBRARY := -L$(BUILD)/lib -Wl,-rpath,'$$$$ORIGIN/../lib' -lframepace
USE_LIBRARY_FROM_TESTS := -L$(BUILD)/lib -Wl,-rpath,'$$$$ORIGIN/../../lib' -lframepace
LIBRARY := $(BUILD)/lib/libframepace.so
TOOL_COMMON_SOURCES := $(wildcard tools/common/*.c) protocol/util/rect.c

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(1)))

# $(call program,OUTPUT,SOURCES AND OTHER INPUTS,PKG-CONFIG NAMES,LINKER FLAGS)
define program
$(BUILD)/$(1): $(call objects,$(filter %.c,$(2))) $(filter-out %.c,$(2))
	@mkdir -p $$(@D)
	$$(LINK) -o $$@ $$(filter %.o %.a,$$^) $(4) $(if $(3),$$(shell pkg-config --libs $(3))) -lm
endef

.PHONY: all clean install
all:

include $(sort $(wildcard daemon/build.mk client-lib/build.mk client-lib/*/build.mk \
	tools/build.mk tools/*/build.mk man/build.mk systemd/build.mk))
include tests/build.mk $(sort $(wildcard tests/*/build.mk tests/*/*/build.mk))
include tests/check.mk tests/lint.mk

INCLUDES := $(INCLUDES)
all: $(PROGRAMS:%=$(BUILD)/bin/%)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(WARNINGS) $(CFLAGS) $(SANITIZER_FLAGS) -fPIC -fvisibility=hidden \
		-fstack-protector-strong -MMD -MP -c -o $@ $<

.PHONY: bench
BENCH_CASES ?= $(sort $(wildcard tools/bench/cases/*.sh))
bench: all $(BENCH_PROGRAMS)
	@tools/bench/run $(BUILD) $(BENCH_CASES)

install: install-programs
.PHONY: install-programs
install-programs: all
	install -D -t $(DESTDIR)$(PREFIX)/bin $(PROGRAMS:%=$(BUILD)/bin/%)

# For clangd; needs bear. Compiles every source again. The result refers to the generated headers in
# that build directory, so the directory is kept.
.PHONY: compile_commands.json
compile_commands.json:
	rm -rf $(BUILD)/compile-commands
	bear --output $@ -- $(MAKE) BUILD=$(BUILD)/compile-commands CFLAGS=-O0 \
		$(patsubst %.c,$(BUILD)/compile-commands/obj/%.o,\
			$(shell find daemon client-lib protocol tests tools -name '*.c'))

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
