# The bridge is skipped if one of BRIDGE_NEEDS is missing. The tests require it.
BRIDGE_PACKAGES := wayland-server pixman-1 libinput libudev xkbcommon libsystemd
BRIDGE_NEEDS := $(BRIDGE_PACKAGES) 'wayland-scanner >= 1.21' 'wayland-protocols >= 1.30'
BRIDGE_PROTOCOLS := xdg-shell xdg-decoration-unstable-v1 linux-dmabuf-unstable-v1 viewporter \
	presentation-time tearing-control-v1
BRIDGE_HEADERS := $(BRIDGE_PROTOCOLS:%=$(WAYLAND_GENERATED)/%-server.h)
BRIDGE_CODE := $(BRIDGE_PROTOCOLS:%=$(WAYLAND_GENERATED)/%.o)
BRIDGE_SOURCES := $(wildcard tools/framepace-wayland/*.c tools/framepace-wayland/*/*.c)
BRIDGE_PARTS := $(filter-out %/main.c,$(BRIDGE_SOURCES)) $(TOOL_COMMON_SOURCES) \
	$(wildcard protocol/raster/*.c) protocol/wire/formats.c $(BRIDGE_CODE) $(LIBRARY)
GENERATED_HEADERS += $(BRIDGE_HEADERS)

$(WAYLAND_GENERATED)/%-server.h:
	@mkdir -p $(@D)
	wayland-scanner server-header $(wayland_xml) $@

$(call objects,$(BRIDGE_SOURCES)): $(BRIDGE_HEADERS)
$(eval $(call program,bin/framepace-wayland,tools/framepace-wayland/main.c \
	tools/common/process/child.c $(BRIDGE_PARTS),$(BRIDGE_PACKAGES),$(USE_LIBRARY)))

.PHONY: install-kiosk-example skip-bridge
ifeq ($(shell pkg-config --exists $(BRIDGE_NEEDS) && echo found),found)
PROGRAMS += framepace-wayland
install: install-kiosk-example
else
all: skip-bridge
endif

skip-bridge:
	@echo "framepace-wayland is left out: pkg-config cannot find one of" $(BRIDGE_NEEDS)

install-kiosk-example:
	for unit in tools/framepace-wayland/example/*; do \
		sed 's|/usr/bin/framepace|$(abspath $(PREFIX))/bin/framepace|' $$unit | install -D -m 644 \
			/dev/stdin $(DESTDIR)$(PREFIX)/share/doc/framepace/examples/$${unit##*/} || exit; \
	done
