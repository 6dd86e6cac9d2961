$(foreach test,$(call tests_in,live),$(eval $(call program,$(test),$(test).c $(TEST_MAIN) \
	$(LIBRARY),check libsystemd,$(USE_LIBRARY_FROM_TESTS))))
QUICK_TESTS += $(addprefix $(BUILD)/,$(call tests_in,live))
HOST_TESTS += $(wildcard tests/live/*.sh)
