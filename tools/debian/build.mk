.PHONY: deb check-packages release-packages
deb:
	tools/debian/build-packages $(BUILD)/deb $(VERSION) $(PROGRAMS)

release-packages:
	@mkdir -p $(BUILD)
	directory=$$(tests/upgrade/build-release packages) && ln -sfn "$$directory" $(BUILD)/$@

# It compiles everything again and boots systemd twice, so `make check` leaves it out.
check-packages: deb release-packages guest-kernel
	lintian --fail-on error,warning $(BUILD)/deb/*.deb
	MAKEFLAGS= tests/run $(BUILD) tests/guest/packages/install.sh tests/guest/packages/upgrade.sh
