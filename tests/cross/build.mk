# The protocol, the core and the library's frame path, built for ARM and tested under qemu-user.
CROSS_TESTS := $(patsubst %.c,%,$(wildcard tests/sim/*_test.c)) \
	tests/unit/clock_model_test tests/unit/pacer_test
CROSS_PARTS = tests/cross/runner.c protocol/util/*.c protocol/wire/*.c protocol/timing/*.c \
	daemon/core/*.c daemon/backend/virtual/simulated_crtc.c \
	$(SIMULATION)

.SECONDEXPANSION:
$(BUILD)/obj/portable.a: $$(call objects,$$(CROSS_PARTS))
	rm -f $@ && $(AR) qcs $@ $^

$(foreach test,$(CROSS_TESTS),\
	$(eval $(call program,portable/$(notdir $(test)),$(test).c $(BUILD)/obj/portable.a)))

# $(call cross_check,DEBIAN ARCHITECTURE,TARGET TRIPLE,QEMU ARCHITECTURE)
define cross_check
check-cross: check-$(1)
.PHONY: check-$(1)
check-$(1): programs = $(addprefix $(BUILD)/$(1)/portable/,$(notdir $(CROSS_TESTS)))
check-$(1):
	$$(MAKE) BUILD=$(BUILD)/$(1) CC='clang --target=$(2)' CFLAGS=-O1 SANITIZE= \
		WARNINGS='-Wall -Werror' LDFLAGS='-static -fuse-ld=lld' $$(programs)
	@for test in $$(programs); do \
		summary=$$$$(FRAMEPACE_SEEDS=0:2 timeout 900 qemu-$(3) $$$$test) || exit; \
		echo "pass  $(1)/$$$${test##*/}: $$$$summary"; \
	done
endef

.PHONY: check-cross
check: check-cross
$(eval $(call cross_check,arm64,aarch64-linux-gnu,aarch64))
$(eval $(call cross_check,armhf,arm-linux-gnueabihf,arm))
