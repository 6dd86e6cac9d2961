# systemd searches /usr and /usr/local, but the bus reads policies only from /usr and /etc. Under
# any other prefix nothing is written outside it, and the running system is not notified.
SYSTEM_PREFIX := $(filter /usr /usr/local,$(abspath $(PREFIX)))
SYSCONFDIR ?= $(if $(SYSTEM_PREFIX),,$(PREFIX))/etc
UNITDIR ?= $(PREFIX)/lib/systemd/system
SYSUSERSDIR ?= $(PREFIX)/lib/sysusers.d
BUSPOLICYDIR ?= $(if $(filter /usr,$(SYSTEM_PREFIX)),/usr/share,$(SYSCONFDIR))/dbus-1/system.d
INSTALLED_CONFIG = $(DESTDIR)$(SYSCONFDIR)/framepace/framepaced.conf

.PHONY: install-service
install-service:
	sed 's|/usr/bin/|$(abspath $(PREFIX))/bin/|' systemd/framepaced.service | \
		install -D -m 644 /dev/stdin $(DESTDIR)$(UNITDIR)/framepaced.service
	install -D -m 644 systemd/framepace.sysusers $(DESTDIR)$(SYSUSERSDIR)/framepace.conf
	install -D -m 644 -t $(DESTDIR)$(BUSPOLICYDIR) systemd/org.framepace.Scheduler1.conf
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/dbus-1/interfaces \
		protocol/wire/org.framepace.Scheduler1.xml
	test -e $(INSTALLED_CONFIG) || test -L $(INSTALLED_CONFIG) || \
		install -D -m 644 systemd/framepaced.conf $(INSTALLED_CONFIG)

# This is the only recipe of `install`, so it runs after every other directory's files are in place.
install: install-service
ifeq ($(DESTDIR),)
ifneq ($(SYSTEM_PREFIX),)
	systemd/announce-install $(SYSUSERSDIR)/framepace*.conf
else
	@echo "systemd and the bus do not look in $(PREFIX): framepace-run works from there," \
		"but the service needs PREFIX=/usr/local or /usr."
endif
endif
