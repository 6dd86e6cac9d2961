# $(call optional_program,NAME,PKG-CONFIG NAME,A PROGRAM THAT ITS BUILD RUNS)
# If the library is missing, `all` omits only that program, and the tests stop with an explanation.
define optional_program
ifeq ($(shell pkg-config --exists $(2) $(if $(3),&& command -v $(3) >/dev/null) && echo found),found)
PROGRAMS += $(1)
else
.PHONY: skip-$(1) require-$(1)
all: skip-$(1)
run-host guest-programs: require-$(1)
skip-$(1):
	@echo "$(1) is left out: it needs $(2)$(if $(3), and $(3)); run: tools/bootstrap build"
require-$(1):
	@echo "The tests need $(1), which needs $(2)$(if $(3), and $(3)); run: tools/bootstrap check" >&2; false
endif
endef

.PHONY: demo
demo: $(addprefix $(BUILD)/bin/,framepaced framepace-run framepace-load framepacectl)
	@tools/demo $(BUILD)
