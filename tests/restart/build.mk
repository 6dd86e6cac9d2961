$(foreach test,$(call tests_in,restart),$(eval $(call program,$(test),$(test).c $(TEST_MAIN) \
	$(filter-out %_test.c,$(wildcard tests/restart/*.c)) $(LIBRARY),check libsystemd,\
	$(USE_LIBRARY_FROM_TESTS))))
HOST_TESTS += $(addprefix $(BUILD)/,$(call tests_in,restart))
