# The examples are not installed. `all` leaves out those whose libraries are missing.

# $(call example,NAME,PKG-CONFIG NAMES)
define example
$(call program,examples/$(1),client-lib/examples/$(1).c $(LIBRARY),$(2),$(USE_LIBRARY))
all: $(if $(shell pkg-config --exists libdrm $(2) && echo yes),$(BUILD)/examples/$(1))
endef

$(eval $(call example,egl,egl glesv2 gbm))
$(eval $(call example,evdev))
$(eval $(call example,vulkan,vulkan))

HOST_HELPERS += $(BUILD)/examples/vulkan
GUEST_HELPERS += $(BUILD)/examples/egl $(BUILD)/examples/evdev
