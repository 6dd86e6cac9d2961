HOST_HELPERS += $(BUILD)/tests/observe/late_gpu_times
$(eval $(call program,tests/observe/late_gpu_times,tests/observe/late_gpu_times.c $(LIBRARY),,\
	$(USE_LIBRARY_FROM_TESTS)))
