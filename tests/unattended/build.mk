# Helper programs for the tests of restarts, hotplug and driver faults.
UNATTENDED := $(BUILD)/tests/unattended

$(eval $(call program,tests/unattended/client,tests/unattended/client.c $(LIBRARY),,\
	-L$(BUILD)/lib -Xlinker -rpath='$$$$ORIGIN/../../lib' -lframepace))
$(eval $(call program,tests/unattended/simulate_system_event,tests/unattended/simulate_system_event.c,libdrm))
$(eval $(call program,tests/unattended/bad_link.so,tests/unattended/bad_link.c,libdrm,-shared))

HOST_HELPERS += $(UNATTENDED)/client
GUEST_HELPERS += $(addprefix $(UNATTENDED)/,client simulate_system_event bad_link.so)
SOAK_TESTS += tests/unattended/hundred_kills.sh
