# The comparisons with the previous release. They are apart from check-host, because they need the
# git history and a build of that release.
.PHONY: check-compatibility release-programs
check: check-compatibility

release-programs:
	tests/upgrade/build-release programs || test $$? = 77

check-compatibility: all release-programs
	MAKEFLAGS= tests/run $(BUILD) tests/abi/abi.sh tests/upgrade/files.sh
