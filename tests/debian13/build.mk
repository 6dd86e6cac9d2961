# Builds and tests in the Debian 13 root, which needs root or sudo. BUILD must be in the checkout.
DEBIAN13_BUILD := $(BUILD)/debian13
make_in_debian13 = root=$$(tests/debian13/prepare-root) && tests/debian13/enter-root "$$root" \
	"$$(id -u)" make -j"$$(nproc)" BUILD=$(DEBIAN13_BUILD)

# The scripts here boot that root, and run these programs, which are built in it.
DEBIAN13_GUEST_TESTS := $(wildcard tests/debian13/*.sh)
DEBIAN13_GUEST_HELPERS := bin/framepaced bin/framepace-run examples/egl examples/evdev \
	tests/guest/examples_test

.PHONY: check-debian13 check-debian13-host check-debian13-guest
# One after the other: the host tests run in real time.
check-debian13: check-debian13-host
	$(MAKE) check-debian13-guest

check-debian13-host:
	$(make_in_debian13) check-host

check-debian13-guest: guest-kernel
	$(make_in_debian13) $(addprefix $(DEBIAN13_BUILD)/,$(DEBIAN13_GUEST_HELPERS))
	MAKEFLAGS= tests/run $(DEBIAN13_BUILD) $(DEBIAN13_GUEST_TESTS)
