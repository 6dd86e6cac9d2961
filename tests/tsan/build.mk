# ThreadSanitizer cannot be combined with AddressSanitizer, so it has a build directory of its own.
TSAN_PROGRAMS = $(addprefix $(BUILD)/bin/,framepaced framepace-run framepace-load framepacectl) \
	$(BUILD)/tests/live/library_test

.PHONY: check-tsan run-tsan
check: check-tsan
check-tsan:
	$(MAKE) BUILD=$(BUILD)/tsan SANITIZE=thread CFLAGS='-O1 -g' run-tsan

# The sanitizer's memory layout does not allow for the address randomization of recent kernels.
run-tsan: $(TSAN_PROGRAMS)
	MAKEFLAGS= setarch --addr-no-randomize tests/run $(BUILD) tests/tsan/daemon.sh
