# Definitions for the build.mk of each test directory, which may add to these lists:
#
#     QUICK_TESTS    host tests that make check-quick runs
#     HOST_TESTS     further host tests, run under sanitizers
#     HOST_HELPERS   programs that the host tests run
#     GUEST_HELPERS  programs that the guest tests run, built without sanitizers

TEST_MAIN := tests/support/main.c

# $(call tests_in,DIRECTORY): the libcheck programs in tests/DIRECTORY
tests_in = $(patsubst %.c,%,$(wildcard tests/$(1)/*_test.c))

# Replaces the library's system calls and D-Bus requests with the scheduler in simulated time.
SIMULATION := $(filter-out %_test.c,$(wildcard tests/sim/*.c)) $(PORTABLE_LIBRARY_SOURCES)
