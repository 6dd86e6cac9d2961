/*
 * Vulkan with no swapchain. It draws into an image of the driver's own layout, and the GPU copies
 * that to a linear buffer that the daemon shares. It prints which path it uses: a dma-buf and a
 * sync_file where the driver exports them, or else shared memory and a wait on the CPU.
 */
#include "example.h"

#include <drm_fourcc.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

#define FRAME_COUNT 60
#define ROW_ALIGNMENT 256      /* the stride alignment that display hardware requires */
#define MEMORY_ALIGNMENT 65536 /* the alignment that drivers require of imported host memory */

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define CHECK_VK(call)                                                                             \
	do {                                                                                       \
		VkResult result = (call);                                                          \
		if (result != VK_SUCCESS)                                                          \
			errx(EXIT_FAILURE, "Vulkan error %d from %s", result, #call);              \
	} while (0)

struct gpu {
	VkPhysicalDevice physical_device;
	VkDevice device;
	VkQueue queue;
	VkCommandPool pool;
	bool exports_memory, exports_fences;
	VkImage image;
	uint32_t width, height, stride;
};

struct slot {
	VkBuffer buffer;
	VkCommandBuffer commands;
	VkFence fence;
	VkSemaphore semaphore;
};

static bool has_extension(VkPhysicalDevice physical_device, const char *name)
{
	static VkExtensionProperties extensions[1024];
	uint32_t count = sizeof(extensions) / sizeof(*extensions);

	vkEnumerateDeviceExtensionProperties(physical_device, NULL, &count, extensions);
	while (count--)
		if (!strcmp(extensions[count].extensionName, name))
			return true;
	return false;
}

/* A driver may offer the extension for import only, as lavapipe does without /dev/udmabuf. */
static bool can_export_dmabuf(VkPhysicalDevice physical_device)
{
	VkPhysicalDeviceExternalBufferInfo info = {
		TYPE(PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO),
		.usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT,
		.handleType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT
	};
	VkExternalBufferProperties properties = { TYPE(EXTERNAL_BUFFER_PROPERTIES) };

	if (!has_extension(physical_device, "VK_EXT_external_memory_dma_buf"))
		return false;
	vkGetPhysicalDeviceExternalBufferProperties(physical_device, &info, &properties);
	return properties.externalMemoryProperties.externalMemoryFeatures &
	       VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT;
}

static void select_physical_device(struct gpu *gpu)
{
	VkApplicationInfo application = { TYPE(APPLICATION_INFO),
		                          .apiVersion = VK_API_VERSION_1_1 };
	VkInstanceCreateInfo info = { TYPE(INSTANCE_CREATE_INFO),
		                      .pApplicationInfo = &application };
	VkPhysicalDeviceExternalSemaphoreInfo sync_file = {
		TYPE(PHYSICAL_DEVICE_EXTERNAL_SEMAPHORE_INFO),
		.handleType = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_SYNC_FD_BIT
	};
	VkExternalSemaphoreProperties semaphore_properties = { TYPE(
		EXTERNAL_SEMAPHORE_PROPERTIES) };
	VkPhysicalDeviceProperties properties;
	VkInstance instance;
	uint32_t count = 1;

	if (vkCreateInstance(&info, NULL, &instance) < 0 ||
	    vkEnumeratePhysicalDevices(instance, &count, &gpu->physical_device) < 0 || !count)
		errx(EXIT_FAILURE, "there is no Vulkan 1.1 device; install mesa-vulkan-drivers");
	vkGetPhysicalDeviceExternalSemaphoreProperties(gpu->physical_device, &sync_file,
	                                               &semaphore_properties);
	vkGetPhysicalDeviceProperties(gpu->physical_device, &properties);
	gpu->exports_memory = can_export_dmabuf(gpu->physical_device);
	gpu->exports_fences = semaphore_properties.externalSemaphoreFeatures &
	                      VK_EXTERNAL_SEMAPHORE_FEATURE_EXPORTABLE_BIT;
	printf("%s: %s, %s\n", properties.deviceName,
	       gpu->exports_memory ? "dma-buf" : "shared memory",
	       gpu->exports_fences ? "sync_file" : "CPU wait");
}

/* Queue family 0 supports graphics in every Linux driver. */
static void create_device(struct gpu *gpu)
{
	const char *extensions[] = { "VK_KHR_external_memory_fd",
		                     gpu->exports_memory ? "VK_EXT_external_memory_dma_buf"
		                                         : "VK_EXT_external_memory_host",
		                     "VK_KHR_external_semaphore_fd" };
	VkDeviceQueueCreateInfo queue = { TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1,
		                          .pQueuePriorities = &(float){ 1 } };
	VkDeviceCreateInfo device = { TYPE(DEVICE_CREATE_INFO), .queueCreateInfoCount = 1,
		                      .pQueueCreateInfos = &queue,
		                      .enabledExtensionCount = 2 + gpu->exports_fences,
		                      .ppEnabledExtensionNames = extensions };
	VkCommandPoolCreateInfo pool = { TYPE(COMMAND_POOL_CREATE_INFO),
		                         .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT };

	CHECK_VK(vkCreateDevice(gpu->physical_device, &device, NULL, &gpu->device));
	CHECK_VK(vkCreateCommandPool(gpu->device, &pool, NULL, &gpu->pool));
	vkGetDeviceQueue(gpu->device, 0, 0, &gpu->queue);
}

static VkDeviceMemory allocate_memory(const struct gpu *gpu, VkMemoryRequirements requirements,
                                      VkMemoryPropertyFlags required_flags, const void *next_info)
{
	VkMemoryAllocateInfo info = { TYPE(MEMORY_ALLOCATE_INFO), next_info, requirements.size, 0 };
	VkPhysicalDeviceMemoryProperties memory_properties;
	VkDeviceMemory memory;

	vkGetPhysicalDeviceMemoryProperties(gpu->physical_device, &memory_properties);
	while (!(requirements.memoryTypeBits >> info.memoryTypeIndex & 1) ||
	       (memory_properties.memoryTypes[info.memoryTypeIndex].propertyFlags &
	        required_flags) != required_flags)
		if (++info.memoryTypeIndex == memory_properties.memoryTypeCount)
			errx(EXIT_FAILURE, "the GPU has no memory type with the flags %#x",
			     required_flags);
	CHECK_VK(vkAllocateMemory(gpu->device, &info, NULL, &memory));
	return memory;
}

static void create_image(struct gpu *gpu)
{
	VkImageCreateInfo info = {
		TYPE(IMAGE_CREATE_INFO),
		.imageType = VK_IMAGE_TYPE_2D,
		.format = VK_FORMAT_B8G8R8A8_UNORM, /* the byte order of XRGB8888 */
		.extent = { gpu->width, gpu->height, 1 },
		.mipLevels = 1,
		.arrayLayers = 1,
		.samples = VK_SAMPLE_COUNT_1_BIT,
		.usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT,
	};
	VkMemoryRequirements requirements;

	CHECK_VK(vkCreateImage(gpu->device, &info, NULL, &gpu->image));
	vkGetImageMemoryRequirements(gpu->device, gpu->image, &requirements);
	CHECK_VK(vkBindImageMemory(gpu->device, gpu->image,
	                           allocate_memory(gpu, requirements, 0, NULL), 0));
}

/* The memory is host-visible, because the daemon maps it if it has to composite the plane. */
static VkDeviceMemory allocate_dmabuf(const struct gpu *gpu, VkMemoryRequirements requirements,
                                      int *fd)
{
	PFN_vkGetMemoryFdKHR get_fd = (void *)vkGetDeviceProcAddr(gpu->device, "vkGetMemoryFdKHR");
	VkExportMemoryAllocateInfo export = { TYPE(EXPORT_MEMORY_ALLOCATE_INFO), NULL,
		                              VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT };
	VkMemoryGetFdInfoKHR info = { TYPE(MEMORY_GET_FD_INFO_KHR), NULL,
		                      allocate_memory(gpu, requirements,
		                                      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT, &export),
		                      VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT };

	CHECK_VK(get_fd(gpu->device, &info, fd));
	return info.memory;
}

static VkDeviceMemory allocate_memfd(const struct gpu *gpu, VkMemoryRequirements requirements,
                                     int *fd)
{
	VkImportMemoryHostPointerInfoEXT import = {
		TYPE(IMPORT_MEMORY_HOST_POINTER_INFO_EXT),
		.handleType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT
	};

	requirements.size += -requirements.size % MEMORY_ALIGNMENT;
	*fd = memfd_create("vulkan", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	import.pHostPointer =
		mmap(NULL, requirements.size, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
	if (import.pHostPointer == MAP_FAILED || ftruncate(*fd, (off_t)requirements.size) ||
	    fcntl(*fd, F_ADD_SEALS, F_SEAL_SHRINK))
		err(EXIT_FAILURE, "cannot allocate shared memory");
	return allocate_memory(gpu, requirements, VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, &import);
}

static struct fpx_buffer *share_buffer(const struct gpu *gpu, struct fpx_plane *plane,
                                       VkBuffer *out_buffer)
{
	VkExternalMemoryBufferCreateInfo external = {
		TYPE(EXTERNAL_MEMORY_BUFFER_CREATE_INFO),
		.handleTypes = gpu->exports_memory
		                       ? VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT
		                       : VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT
	};
	VkBufferCreateInfo info = { TYPE(BUFFER_CREATE_INFO), &external,
		                    .size = (VkDeviceSize)gpu->stride * gpu->height,
		                    .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT };
	struct fpx_dmabuf dmabuf = { sizeof(dmabuf),  gpu->width,
		                     gpu->height,     DRM_FORMAT_XRGB8888,
		                     .view_count = 1, .views[0].stride = gpu->stride };
	int *fd = &dmabuf.views[0].fd;
	VkMemoryRequirements requirements;
	struct fpx_buffer *buffer;

	CHECK_VK(vkCreateBuffer(gpu->device, &info, NULL, out_buffer));
	vkGetBufferMemoryRequirements(gpu->device, *out_buffer, &requirements);

	VkDeviceMemory memory =
		(gpu->exports_memory ? allocate_dmabuf : allocate_memfd)(gpu, requirements, fd);
	CHECK_VK(vkBindBufferMemory(gpu->device, *out_buffer, memory, 0));
	check_result(fpx_buffer_import(plane, &dmabuf, &buffer), "import a buffer");
	close(*fd);
	return buffer;
}

static void add_slot(const struct gpu *gpu, struct fpx_plane *plane, struct slot *slots)
{
	VkCommandBufferAllocateInfo commands = { TYPE(COMMAND_BUFFER_ALLOCATE_INFO),
		                                 .commandPool = gpu->pool,
		                                 .commandBufferCount = 1 };
	VkFenceCreateInfo fence = { TYPE(FENCE_CREATE_INFO),
		                    .flags = VK_FENCE_CREATE_SIGNALED_BIT };
	VkExportSemaphoreCreateInfo export = { TYPE(EXPORT_SEMAPHORE_CREATE_INFO), NULL,
		                               VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_SYNC_FD_BIT };
	VkSemaphoreCreateInfo semaphore = { TYPE(SEMAPHORE_CREATE_INFO), .pNext = &export };
	struct slot slot = { 0 };
	struct fpx_buffer *buffer = share_buffer(gpu, plane, &slot.buffer);

	CHECK_VK(vkAllocateCommandBuffers(gpu->device, &commands, &slot.commands));
	CHECK_VK(vkCreateFence(gpu->device, &fence, NULL, &slot.fence));
	if (gpu->exports_fences)
		CHECK_VK(vkCreateSemaphore(gpu->device, &semaphore, NULL, &slot.semaphore));
	slots[fpx_buffer_index(buffer)] = slot;
}

static void record_commands(const struct gpu *gpu, const struct slot *slot, float green)
{
	const VkPipelineStageFlags transfer = VK_PIPELINE_STAGE_TRANSFER_BIT;
	VkImageMemoryBarrier image = {
		TYPE(IMAGE_MEMORY_BARRIER),
		.srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
		.dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT | VK_ACCESS_TRANSFER_READ_BIT,
		.newLayout = VK_IMAGE_LAYOUT_GENERAL,
		.image = gpu->image,
		.subresourceRange = { VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1 },
	};
	VkBufferImageCopy copy = { .bufferRowLength = gpu->stride / 4,
		                   .imageSubresource = { VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1 },
		                   .imageExtent = { gpu->width, gpu->height, 1 } };
	VkBufferMemoryBarrier release_barrier = { TYPE(BUFFER_MEMORY_BARRIER),
		                                  .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
		                                  .dstQueueFamilyIndex = VK_QUEUE_FAMILY_EXTERNAL,
		                                  .buffer = slot->buffer, .size = VK_WHOLE_SIZE };
	VkCommandBuffer commands = slot->commands;

	CHECK_VK(vkBeginCommandBuffer(
		commands, &(VkCommandBufferBeginInfo){ TYPE(COMMAND_BUFFER_BEGIN_INFO) }));
	vkCmdPipelineBarrier(commands, transfer, transfer, 0, 0, NULL, 0, NULL, 1, &image);
	vkCmdClearColorImage(commands, gpu->image, image.newLayout,
	                     &(VkClearColorValue){ { 0.2F, green, 0.6F, 1 } }, 1,
	                     &image.subresourceRange);
	image.oldLayout = image.newLayout;
	vkCmdPipelineBarrier(commands, transfer, transfer, 0, 0, NULL, 0, NULL, 1, &image);
	vkCmdCopyImageToBuffer(commands, gpu->image, image.newLayout, slot->buffer, 1, &copy);
	vkCmdPipelineBarrier(commands, transfer, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, 0, 0, NULL,
	                     1, &release_barrier, 0, NULL);
	CHECK_VK(vkEndCommandBuffer(commands));
}

/* Returns a sync_file for the submitted commands, or -1 if they have already completed. */
static int submit_frame(const struct gpu *gpu, const struct slot *slot, float green)
{
	VkSubmitInfo submit_info = { TYPE(SUBMIT_INFO), .commandBufferCount = 1,
		                     .pCommandBuffers = &slot->commands,
		                     .signalSemaphoreCount = gpu->exports_fences,
		                     .pSignalSemaphores = &slot->semaphore };
	VkSemaphoreGetFdInfoKHR export = { TYPE(SEMAPHORE_GET_FD_INFO_KHR), NULL, slot->semaphore,
		                           VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_SYNC_FD_BIT };
	PFN_vkGetSemaphoreFdKHR get_fd =
		(void *)vkGetDeviceProcAddr(gpu->device, "vkGetSemaphoreFdKHR");
	int fence = -1;

	CHECK_VK(vkWaitForFences(gpu->device, 1, &slot->fence, VK_TRUE, UINT64_MAX));
	CHECK_VK(vkResetFences(gpu->device, 1, &slot->fence));
	record_commands(gpu, slot, green);
	CHECK_VK(vkQueueSubmit(gpu->queue, 1, &submit_info, slot->fence));
	if (gpu->exports_fences)
		CHECK_VK(get_fd(gpu->device, &export, &fence));
	else
		CHECK_VK(vkWaitForFences(gpu->device, 1, &slot->fence, VK_TRUE, UINT64_MAX));
	return fence;
}

int main(void)
{
	struct fpx_plane_info info;
	struct fpx_plane *plane = open_plane("vulkan", &info);
	struct gpu gpu = { .width = info.rectangle.width, .height = info.rectangle.height };
	struct fpx_frame frame;
	struct slot slots[64];

	gpu.stride = (gpu.width * 4 + ROW_ALIGNMENT - 1) / ROW_ALIGNMENT * ROW_ALIGNMENT;
	select_physical_device(&gpu);
	create_device(&gpu);
	create_image(&gpu);
	for (int i = 0; i < BUFFER_COUNT; i++)
		add_slot(&gpu, plane, slots);
	for (int i = 0; i < FRAME_COUNT; i++) {
		struct fpx_present_plane present = begin_frame(plane, &frame);

		present.fence_fd = submit_frame(&gpu, &slots[fpx_buffer_index(present.buffer)],
		                                get_animation_phase(&frame));
		present.flags = present.fence_fd >= 0 ? FPX_PRESENT_FENCE : 0;
		check_result(fpx_present(&present, 1, NULL), "present");
		if (present.fence_fd >= 0)
			close(present.fence_fd);
	}
	print_result(plane, frame.token);
	return EXIT_SUCCESS;
}
