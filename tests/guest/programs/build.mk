# libcheck programs that the guest's scripts run under a daemon on a real device.
KMS_TESTS := $(patsubst %.c,%,$(wildcard tests/guest/programs/*_test.c))
KMS_TEST_SUPPORT := $(addprefix tests/guest/programs/,client.c crc.c memory.c screen.c) \
	tests/support/main.c tests/support/reference.c
KMS_TEST_LIBRARY := -L$(BUILD)/lib -Wl,-rpath,'$$$$ORIGIN/../../lib' -lframepace

$(foreach test,$(KMS_TESTS),$(eval $(call program,tests/guest/$(notdir $(test)),$(test).c \
	$(KMS_TEST_SUPPORT) $(LIBRARY),check libdrm libsystemd zlib,\
	$(KMS_TEST_LIBRARY))))
GUEST_HELPERS += $(addprefix $(BUILD)/tests/guest/,$(notdir $(KMS_TESTS)))

$(eval $(call program,tests/guest/load-gamma,tests/guest/programs/load_gamma.c,libdrm))
$(eval $(call program,tests/guest/leave-writeback,tests/guest/programs/leave_writeback.c,libdrm))
GUEST_HELPERS += $(addprefix $(BUILD)/tests/guest/,load-gamma leave-writeback)

BENCH_PROGRAMS += $(BUILD)/bench/composition-probe
$(eval $(call program,bench/composition-probe,tools/bench/composition-probe/*.c $(LIBRARY),jansson libsystemd,$(USE_LIBRARY)))
