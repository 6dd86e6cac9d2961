PROGRAMS += framepace-run
$(eval $(call program,bin/framepace-run,tools/framepace-run/*.c tools/common/text.c \
	tools/common/tool.c tools/common/process/child.c))
