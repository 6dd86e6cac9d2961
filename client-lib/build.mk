# $(call library,NAME,DIRECTORY,SOURCES AND OTHER INPUTS,PKG-CONFIG NAMES,LINKER FLAGS)
# DIRECTORY has libNAME.map, NAME.pc.in and include/NAME.h.
define library
$(call program,lib/lib$(1).so.0,$(3) $(2)/lib$(1).map,$(4),-shared $(5) \
	-Xlinker -soname=lib$(1).so.0 -Xlinker --version-script=$(2)/lib$(1).map)

$(BUILD)/lib/lib$(1).so: $(BUILD)/lib/lib$(1).so.0
	ln -sf $$(<F) $$@

all: $(BUILD)/lib/lib$(1).so
install-programs: install-lib$(1)
.PHONY: install-lib$(1)
install-lib$(1): $(BUILD)/lib/lib$(1).so
	install -D -m 644 -t $(DESTDIR)$(LIBDIR) $$<.0
	ln -sf lib$(1).so.0 $(DESTDIR)$(LIBDIR)/lib$(1).so
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/include $(2)/include/*.h
	install -d $(DESTDIR)$(LIBDIR)/pkgconfig
	sed 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' \
		$(2)/$(1).pc.in >$(DESTDIR)$(LIBDIR)/pkgconfig/$(1).pc
endef

LIBRARY_UTIL_SOURCES := $(patsubst %,protocol/util/%.c,error last_error sized_struct)
# From the lowest layer to the highest. A file may include only its own layer and lower ones.
LIBRARY_LAYERS := transport state plan poll restore api
LIBRARY_OWN_SOURCES := $(wildcard $(LIBRARY_LAYERS:%=client-lib/%/*.c))
# All but the sources that the simulation tests replace.
PORTABLE_LIBRARY_SOURCES := $(filter-out client-lib/restore/reconnect_thread.c \
	$(addprefix client-lib/transport/,bus_requests.c connection.c os.c),$(LIBRARY_OWN_SOURCES))
LIBRARY_SOURCES := $(LIBRARY_OWN_SOURCES) protocol/timing/schedule.c protocol/wire/enum_names.c \
	$(LIBRARY_UTIL_SOURCES)
$(eval $(call library,framepace,client-lib,$(LIBRARY_SOURCES),libsystemd))

# The frame path is many small functions in several files, which LTO inlines.
ifeq ($(SANITIZE)$(findstring clang,$(CC)),)
$(call objects,$(LIBRARY_OWN_SOURCES) protocol/timing/schedule.c protocol/util/sized_struct.c): \
	override CFLAGS += -flto=auto -ffat-lto-objects
endif
