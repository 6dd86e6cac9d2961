PIPELINE_TESTS := $(patsubst %.c,%,$(wildcard tests/pipeline/live/*_test.c))
USE_PIPELINE_FROM_TESTS := -L$(BUILD)/lib -Wl,-rpath,'$$$$ORIGIN/../../../lib' \
	-lframepace-pipeline -lframepace

# $(call pipeline_test,PROGRAM,MORE PKG-CONFIG NAMES)
pipeline_test = $(call program,$(1),$(1).c tests/pipeline/fixture.c tests/support/main.c \
	$(PIPELINE_LIBRARY),check $(2),$(USE_PIPELINE_FROM_TESTS))

$(foreach test,$(PIPELINE_TESTS),$(eval $(call pipeline_test,$(test),egl glesv2)))
$(eval $(call pipeline_test,tests/pipeline/guest/fence_test))
$(eval $(call program,tests/pipeline/wall,tests/pipeline/wall.c $(PIPELINE_LIBRARY),,\
	$(USE_LIBRARY_FROM_TESTS) -lframepace-pipeline))

GUEST_HELPERS += $(BUILD)/tests/pipeline/wall
HOST_TESTS += $(PIPELINE_TESTS:%=$(BUILD)/%) $(wildcard tests/pipeline/*.sh)
HOST_HELPERS += pipeline-tsan $(BUILD)/tests/pipeline/wall

# ThreadSanitizer cannot share a program with AddressSanitizer, so it has a build of its own.
.PHONY: pipeline-tsan check-pipeline-guest
pipeline-tsan:
	$(MAKE) BUILD=$(BUILD)/tsan SANITIZE=thread CFLAGS='-O1 -g' $(addprefix $(BUILD)/tsan/, \
		examples/flight tests/pipeline/live/data_test tests/pipeline/live/frame_test)

check-guest: check-pipeline-guest
check-pipeline-guest: all $(BUILD)/tests/pipeline/guest/fence_test
	tests/guest/harness/build-kernel
	MAKEFLAGS= tests/run $(BUILD) tests/pipeline/guest/fence.sh

BENCH_PROGRAMS += $(BUILD)/bench/pipeline
$(eval $(call program,bench/pipeline,tools/bench/pipeline/main.c $(PIPELINE_LIBRARY),,$(USE_LIBRARY) \
	-lframepace-pipeline))
