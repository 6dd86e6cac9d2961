# `make soak` runs the long forms, then SOAK_TESTS as tests/run does. `make check` has short ones.
$(eval $(call program,tests/soak/days,tests/soak/days.c,check $(DAEMON_PACKAGES),\
	$(DAEMON_LIBRARIES)))
# tests/build.mk, which names these, is read later.
.SECONDEXPANSION:
$(BUILD)/tests/soak/days: $$(call objects,$$(TEST_MAIN) $$(SIMULATION)) $(DAEMON_ARCHIVE)
$(eval $(call program,tests/soak/churn,tests/soak/churn.c $(LIBRARY),,$(GUARDS_LIBRARY)))
$(eval $(call program,tests/soak/flooder,tests/soak/flooder.c $(GUARDS)/flood.c $(LIBRARY),,\
	$(GUARDS_LIBRARY)))
HOST_TESTS += $(BUILD)/tests/soak/days
GUEST_HELPERS += $(BUILD)/tests/soak/churn $(BUILD)/tests/soak/flooder

.PHONY: soak
soak: all $(BUILD)/tests/soak/days $$(GUEST_HELPERS)
	FRAMEPACE_SOAK_HOURS=720 $(BUILD)/tests/soak/days
	tests/guest/harness/boot --timeout 7200 -- bash tests/soak/vkms.sh $(abspath $(BUILD)) 10000 600
	$(if $(SOAK_TESTS),MAKEFLAGS= tests/run $(BUILD) $(SOAK_TESTS))
