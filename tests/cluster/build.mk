HOST_TESTS += $(BUILD)/tests/cluster/cluster_test
$(eval $(call program,tests/cluster/cluster_test,tests/cluster/cluster*.c tests/support/main.c \
	$(DAEMON_ARCHIVE),check))

SOAK_TESTS += tests/cluster/million_frames.sh
soak: $(BUILD)/tests/cluster/cluster_test

GUEST_HELPERS += $(BUILD)/tests/cluster/wall
$(eval $(call program,tests/cluster/wall,tests/cluster/wall.c $(LIBRARY),,$(USE_LIBRARY_FROM_TESTS)))
