GUARDS := tests/live/guards_programs
GUARDS_LIBRARY := -L$(BUILD)/lib -Wl,-rpath,'$$$$ORIGIN/../../lib' -lframepace

$(foreach name,hostile users,$(eval $(call program,tests/guards/$(name),$(GUARDS)/$(name).c \
	$(GUARDS)/client.c tests/support/main.c $(LIBRARY),check libsystemd,$(GUARDS_LIBRARY))))
$(BUILD)/tests/guards/hostile: $(call objects,$(GUARDS)/flood.c client-lib/transport/os.c \
	client-lib/transport/connection.c \
	$(LIBRARY_UTIL_SOURCES))
HOST_HELPERS += $(BUILD)/tests/guards/hostile
GUEST_HELPERS += $(BUILD)/tests/guards/users
