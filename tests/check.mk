# The check targets. Read after the build.mk of every test directory.

HOST_TESTS += $(QUICK_TESTS)
GUEST_TESTS += $(wildcard tests/guest/*.sh)

.PHONY: check check-quick check-host check-guest guest-kernel guest-programs
.PHONY: run-quick run-host coverage run-coverage
check: check-host guest-kernel guest-programs
	$(MAKE) check-guest

# With make -j, this uses the CPU time that the host tests leave idle.
guest-kernel:
	nice -n 19 tests/guest/harness/build-kernel

check-quick check-host: check-%:
	$(MAKE) BUILD=$(BUILD)/sanitized SANITIZE=address,undefined CFLAGS='-O1 -g' run-$*

run-quick: $(QUICK_TESTS) $(BUILD)/bin/framepaced $(BUILD)/bin/framepace-run
	MAKEFLAGS= SANITIZE=$(SANITIZE) tests/run $(BUILD) $(QUICK_TESTS)

run-host: all $(HOST_TESTS) $(HOST_HELPERS)
	MAKEFLAGS= SANITIZE=$(SANITIZE) tests/run $(BUILD) $(HOST_TESTS)

# Line coverage of the host tests, which needs gcovr.
coverage:
	$(MAKE) BUILD=$(BUILD)/coverage CFLAGS='-O1 -g --coverage -fprofile-update=atomic' run-coverage

run-coverage:
	find $(BUILD) -name '*.gcda' -delete 2>/dev/null || true
	-$(MAKE) run-host
	mkdir -p $(BUILD)/report
	gcovr --exclude tests/ --print-summary --html-details $(BUILD)/report/index.html $(BUILD)/obj

guest-programs: all $(GUEST_HELPERS) $(BENCH_PROGRAMS)

check-guest: guest-programs guest-kernel
	MAKEFLAGS= tests/run $(BUILD) $(GUEST_TESTS)
