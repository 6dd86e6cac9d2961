LOCK_LOGIC := $(patsubst %,tools/framepace-lock/%.c,audit cluster membership votes)

$(eval $(call program,tests/lock/frame_number_client,tests/lock/frame_number_client.c $(TOOL_COMMON_SOURCES) $(LIBRARY),,\
	$(USE_LIBRARY_FROM_TESTS)))
$(call objects,tests/lock/cluster_test.c): $(LOCK_GENERATED)/wire.h
$(eval $(call program,tests/lock/cluster_test,tests/lock/cluster_test.c tests/support/main.c \
	$(LOCK_LOGIC) tools/common/tool.c tools/common/text.c,check jansson))

HOST_TESTS += $(BUILD)/tests/lock/cluster_test \
	$(addprefix tests/lock/,membership.sh unlisted_peers.sh network_faults.sh)
HOST_HELPERS += $(BUILD)/tests/lock/frame_number_client
BENCH_PROGRAMS += $(BUILD)/tests/lock/frame_number_client
SOAK_TESTS += tests/lock/soak.sh tests/lock/service.sh
soak: $(BUILD)/tests/lock/frame_number_client
