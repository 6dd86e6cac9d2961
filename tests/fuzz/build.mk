# `make fuzz` runs each target for FUZZ_SECONDS, and keeps the corpus for the next run.
FUZZ_SECONDS ?= 60
FUZZ_BUILD := $(BUILD)/fuzz
FUZZERS := $(patsubst %.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_LINK := -fsanitize=fuzzer $(DAEMON_LIBRARIES) -lcsv

$(foreach fuzzer,$(FUZZERS),$(eval $(call program,$(fuzzer),$(fuzzer).c $(DAEMON_ARCHIVE),\
	jansson $(DAEMON_PACKAGES),$(FUZZ_LINK))))
$(BUILD)/tests/fuzz/trace_fuzz: $(call objects,tools/framepacectl/replay/*.c \
	tools/framepacectl/table/*.c $(TOOL_COMMON_SOURCES) protocol/timing/pacer*.c \
	protocol/util/error.c)

.PHONY: fuzzers fuzz check-fuzz
fuzzers:
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='-O1 -g1' WARNINGS=-w \
		SANITIZE=address,undefined,fuzzer-no-link $(FUZZERS:%=$(FUZZ_BUILD)/%)

fuzz: fuzzers
	tests/fuzz/run $(FUZZ_BUILD) $(FUZZ_BUILD)/corpus -max_total_time=$(FUZZ_SECONDS)

check: check-fuzz
check-fuzz: fuzzers
	rm -rf $(FUZZ_BUILD)/short
	tests/fuzz/run $(FUZZ_BUILD) $(FUZZ_BUILD)/short -seed=1 -runs=1000
