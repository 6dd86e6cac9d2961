# The probes that measure the bare device and other compositors. Not installed, and not in `all`.
BENCH_PROGRAMS += $(BUILD)/bench/flip-floor $(BUILD)/bench/wayland-probe

WAYLAND_PROTOCOLS := presentation-time xdg-shell
WAYLAND_GENERATED := $(BUILD)/generated/wayland
GENERATED_HEADERS += $(WAYLAND_PROTOCOLS:%=$(WAYLAND_GENERATED)/%.h)
override CPPFLAGS += -isystem $(WAYLAND_GENERATED)

wayland_xml = $(wildcard $(shell pkg-config --variable=pkgdatadir wayland-protocols)/*/*/$*.xml)

$(WAYLAND_GENERATED)/%.h:
	@mkdir -p $(@D)
	wayland-scanner client-header $(wayland_xml) $@

$(WAYLAND_GENERATED)/%.o:
	@mkdir -p $(@D)
	wayland-scanner private-code $(wayland_xml) $(@:.o=.c)
	$(CC) $(CFLAGS) -fPIC -c -o $@ $(@:.o=.c)

$(call objects,tools/bench/wayland-probe/*.c): $(WAYLAND_PROTOCOLS:%=$(WAYLAND_GENERATED)/%.h)

$(eval $(call program,bench/flip-floor,tools/bench/flip-floor/*.c,libdrm jansson))
$(eval $(call program,bench/wayland-probe,$(addprefix tools/bench/wayland-probe/,main.c window.c feedback.c) \
	$(WAYLAND_PROTOCOLS:%=$(WAYLAND_GENERATED)/%.o),wayland-client jansson))

BENCH_PROGRAMS += $(BUILD)/bench/wayland-preload.so
$(eval $(call program,bench/wayland-preload.so,$(addprefix tools/bench/wayland-probe/,preload.c feedback.c) \
	$(WAYLAND_GENERATED)/presentation-time.o,wayland-client jansson,-shared))

BENCH_PROGRAMS += $(BUILD)/bench/native-probe
$(eval $(call program,bench/native-probe,tools/bench/native-probe/*.c $(LIBRARY),jansson,$(USE_LIBRARY)))
