PROGRAMS += framepacectl
$(eval $(call program,bin/framepacectl,tools/framepacectl/*.c tools/framepacectl/*/*.c \
	protocol/timing/pacer*.c protocol/timing/schedule.c protocol/util/error.c \
	 $(TOOL_COMMON_SOURCES) tools/common/bus/*.c $(LIBRARY),\
	libsystemd jansson libpng ncursesw,-lcsv $(USE_LIBRARY)))

install: install-completion install-metrics
.PHONY: install-completion install-metrics
install-completion:
	install -D -m 644 tools/framepacectl/completion.bash \
		$(DESTDIR)$(PREFIX)/share/bash-completion/completions/framepacectl

install-metrics:
	sed 's|/usr/bin/|$(abspath $(PREFIX))/bin/|' systemd/framepace-metrics.service | \
		install -D -m 644 /dev/stdin $(DESTDIR)$(UNITDIR)/framepace-metrics.service
	install -D -m 644 -t $(DESTDIR)$(UNITDIR) systemd/framepace-metrics.timer
