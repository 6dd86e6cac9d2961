UNIT_TEST_TOOL_SOURCES := $(wildcard $(TOOL_COMMON_SOURCES) tools/framepacectl/replay/*.c tools/framepacectl/table/*.c)

$(foreach test,$(call tests_in,unit),$(eval $(call program,$(test),$(test).c $(TEST_MAIN) \
	$(UNIT_TEST_TOOL_SOURCES) $(DAEMON_ARCHIVE),check jansson $(DAEMON_PACKAGES),$(DAEMON_LIBRARIES) -lcsv)))
QUICK_TESTS += $(addprefix $(BUILD)/,$(call tests_in,unit))

$(BUILD)/tests/unit/renderer_test: $(call objects,tests/support/reference.c)
$(BUILD)/tests/unit/kms_test $(BUILD)/tests/unit/buffer_test: $(call objects,tests/unit/fake_kernel*.c)
