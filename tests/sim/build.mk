$(foreach test,$(call tests_in,sim),$(eval $(call program,$(test),$(test).c $(TEST_MAIN) \
	$(SIMULATION) $(DAEMON_ARCHIVE),check $(DAEMON_PACKAGES),$(DAEMON_LIBRARIES))))
QUICK_TESTS += $(addprefix $(BUILD)/,$(call tests_in,sim))
