# The bridge's tests. The scripts run each test program as a client of a bridge.
WAYLAND_TEST_PROTOCOLS := $(filter-out xdg-decoration%,$(BRIDGE_PROTOCOLS))
WAYLAND_TEST_HEADERS := $(WAYLAND_TEST_PROTOCOLS:%=$(WAYLAND_GENERATED)/%.h)
WAYLAND_TEST_PARTS := $(addprefix tests/wayland/,client.c screenshot.c uinput.c) \
	tests/support/main.c $(WAYLAND_TEST_PROTOCOLS:%=$(WAYLAND_GENERATED)/%.o) $(LIBRARY)
GENERATED_HEADERS += $(WAYLAND_TEST_HEADERS)

$(call objects,tests/wayland/*.c): $(WAYLAND_TEST_HEADERS) $(BRIDGE_HEADERS)
$(foreach test,$(basename $(wildcard tests/wayland/*_test.c)),$(eval $(call program,$(test), \
	$(test).c $(WAYLAND_TEST_PARTS),check libpng wayland-client,$(USE_LIBRARY_FROM_TESTS))))
$(eval $(call program,tests/wayland/frame_number_client,tests/wayland/frame_number_client.c \
	$(WAYLAND_TEST_PARTS),check libpng wayland-client,$(USE_LIBRARY_FROM_TESTS)))
$(eval $(call program,tests/wayland/check_screen_color,tests/wayland/check_screen_color.c \
	tests/wayland/screenshot.c,libpng))
$(eval $(call program,tests/wayland/inject_taps,tests/wayland/inject_taps.c tests/wayland/uinput.c))
$(eval $(call program,tests/wayland/wlcs.so,tests/wayland/wlcs_module.c $(BRIDGE_PARTS), \
	$(BRIDGE_PACKAGES) wayland-client,-shared -Xlinker -Bsymbolic $(USE_LIBRARY_FROM_TESTS)))

wayland_helpers = $(BUILD)/bin/framepace-wayland $(addprefix $(BUILD)/tests/wayland/,$(1))

HOST_TESTS += $(wildcard tests/wayland/*.sh)
HOST_HELPERS += $(call wayland_helpers,composition_test containment_test stall_test wlcs.so)
GUEST_HELPERS += $(call wayland_helpers,timing_test tearing_test input_test frame_number_client)

# Tests with third-party applications, which are too large to install for `check`.
.PHONY: check-programs
check-programs: all $(call wayland_helpers,check_screen_color inject_taps) \
	$(addprefix $(BUILD)/tests/unattended/,client simulate_system_event)
	tests/guest/harness/build-kernel
	MAKEFLAGS= JOBS=1 tests/run $(BUILD) $(wildcard tests/wayland/programs/*_test.sh)
