MAN_PAGES := $(patsubst %.scd,$(BUILD)/%,$(wildcard man/*.scd))

all: man
install: install-man
.PHONY: man install-man
man: $(MAN_PAGES)

$(BUILD)/man/%: man/%.scd
	@mkdir -p $(@D)
	scdoc <$< >$@.new && mv $@.new $@

install-man: $(MAN_PAGES)
	$(foreach section,$(sort $(subst .,,$(suffix $^))),install -D -m 644 \
		-t $(DESTDIR)$(PREFIX)/share/man/man$(section) $(filter %.$(section),$^) &&) true
