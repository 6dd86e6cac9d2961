# Debian's Python reads python3/dist-packages only under /usr.
PYTHON_VERSION = $(shell /usr/bin/python3 -c 'import sys; print("%d.%d" % sys.version_info[:2])' \
	2>/dev/null || echo 3)
PYTHONDIR ?= $(PREFIX)/lib/python$(if $(filter /usr,$(PREFIX)),3,$(PYTHON_VERSION))/dist-packages

install: install-python
.PHONY: install-python
install-python:
	install -D -m 644 -t $(DESTDIR)$(PYTHONDIR)/framepace \
		$(addprefix client-lib/python/framepace/,*.py py.typed)
	install -D -t $(DESTDIR)$(PREFIX)/share/doc/python3-framepace/examples \
		client-lib/python/examples/*.py

HOST_TESTS += client-lib/python/tests/run.sh
