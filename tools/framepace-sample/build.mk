$(eval $(call optional_program,framepace-sample,cairo))
$(eval $(call program,bin/framepace-sample,tools/framepace-sample/*.c $(TOOL_COMMON_SOURCES) \
	tools/common/workload/*.c $(LIBRARY),cairo jansson,$(USE_LIBRARY)))

# The README's screenshot.
.PHONY: screenshot
screenshot: $(addprefix $(BUILD)/bin/,framepaced framepace-run framepace-sample framepacectl)
	tests/guest/harness/boot --out docs -- tools/framepace-sample/take-screenshot $(BUILD) docs/sample.png
