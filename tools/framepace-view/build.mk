$(eval $(call optional_program,framepace-view,sdl2))
$(eval $(call program,bin/framepace-view,tools/framepace-view/*.c $(TOOL_COMMON_SOURCES) \
	tools/common/bus/*.c,sdl2 libsystemd jansson))

demo: $(addprefix $(BUILD)/bin/,$(filter framepace-view,$(PROGRAMS)))
