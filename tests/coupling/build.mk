HOST_TESTS += $(BUILD)/tests/coupling/coupling_test tests/coupling/two_outputs.sh
$(eval $(call program,tests/coupling/coupling_test,tests/coupling/coupling_test.c \
	tests/cluster/cluster.c tests/support/main.c $(DAEMON_ARCHIVE),check))
