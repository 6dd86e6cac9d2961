DAEMON_SOURCES := $(filter-out daemon/main.c,$(shell find daemon protocol -name '*.c' | sort))
DAEMON_PACKAGES := libdrm libsystemd libevent_core libudev inih pixman-1 libpng
DAEMON_LIBRARIES := -lyuv
# Every object except main.o; the tests link it too.
DAEMON_ARCHIVE := $(BUILD)/obj/daemon.a

$(DAEMON_ARCHIVE): $(call objects,$(DAEMON_SOURCES))
	rm -f $@ && $(AR) qcs $@ $^

PROGRAMS += framepaced
$(eval $(call program,bin/framepaced,daemon/main.c $(DAEMON_ARCHIVE),$(DAEMON_PACKAGES),$(DAEMON_LIBRARIES)))
