PROGRAMS += framepace-load
$(eval $(call program,bin/framepace-load,tools/framepace-load/*.c $(TOOL_COMMON_SOURCES) \
	tools/common/workload/*.c $(LIBRARY),jansson,$(USE_LIBRARY)))
