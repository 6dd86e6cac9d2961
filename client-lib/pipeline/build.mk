PIPELINE_LIBRARY := $(BUILD)/lib/libframepace-pipeline.so
override CPPFLAGS += -Iclient-lib/pipeline/include

$(eval $(call library,framepace-pipeline,client-lib/pipeline,client-lib/pipeline/*.c \
	$(LIBRARY_UTIL_SOURCES) $(LIBRARY),,$(USE_LIBRARY)))

# Built, so that it can be tried, but not installed.
all: $(BUILD)/examples/flight
$(eval $(call program,examples/flight,client-lib/pipeline/examples/flight/*.c \
	$(PIPELINE_LIBRARY),,$(USE_LIBRARY) -lframepace-pipeline))
