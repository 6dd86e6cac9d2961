LOCK_GENERATED := $(BUILD)/generated/lock
LOCK_WIRE := $(LOCK_GENERATED)/wire.o
GENERATED_HEADERS += $(LOCK_GENERATED)/wire.h
override CPPFLAGS += -isystem $(LOCK_GENERATED)

$(LOCK_GENERATED)/wire.h: tools/framepace-lock/wire.idl
	@mkdir -p $(@D)
	idlc -t -o $(@D) $<

$(LOCK_WIRE): $(LOCK_GENERATED)/wire.h
	$(CC) $(CFLAGS) $(shell pkg-config --cflags CycloneDDS) -fPIC -c -o $@ $(<:.h=.c)

$(call objects,tools/framepace-lock/*.c): $(LOCK_GENERATED)/wire.h
$(eval $(call optional_program,framepace-lock,CycloneDDS,idlc))
$(eval $(call program,bin/framepace-lock,tools/framepace-lock/*.c protocol/timing/epoch.c \
	$(TOOL_COMMON_SOURCES) tools/common/bus/*.c $(LOCK_WIRE) $(LIBRARY),\
	CycloneDDS libsystemd jansson,$(USE_LIBRARY)))

install: $(if $(filter framepace-lock,$(PROGRAMS)),install-lock)
.PHONY: install-lock
install-lock:
	sed 's|/usr/bin/|$(abspath $(PREFIX))/bin/|' tools/framepace-lock/framepace-lock.service | \
		install -D -m 644 /dev/stdin $(DESTDIR)$(UNITDIR)/framepace-lock.service
	install -D -m 644 tools/framepace-lock/framepace-lock.sysusers \
		$(DESTDIR)$(SYSUSERSDIR)/framepace-lock.conf
	install -D -t $(DESTDIR)$(PREFIX)/share/framepace tools/framepace-lock/make-keys
