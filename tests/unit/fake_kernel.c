#include "tests/unit/fake_kernel.h"

#include "tests/support/suite.h"

#include <drm_fourcc.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
#define ENCODER 3
#define FIRST_PLANE 10
#define CAP_ATOMIC_ASYNC_PAGE_FLIP 0x15
#define DUMB_SPACING (1 << 20) /* between dumb buffers in the device's memfd, after the events */
#define DMABUF_MODE 0601       /* the file mode of memfds that simulate dma-bufs */

struct fake_kernel fake;

static int device_fd = -1;
static struct fake_property properties[FAKE_MAX_IDS];
static uint32_t property_count = 1;
static uint32_t planes[32];
static uint32_t plane_count;
static struct blob {
	const void *data;
	uint32_t size;
} blobs[FAKE_MAX_IDS];
static uint32_t blob_count = 1;
static ino_t handles[FAKE_MAX_IDS]; /* each handle's dma-buf inode; 0 if closed */
static uint32_t dumb_count;
static uint32_t framebuffer_count;

static const drmModeModeInfo mode = { 5000,
	                              FAKE_WIDTH,
	                              340,
	                              360,
	                              400,
	                              0,
	                              FAKE_HEIGHT,
	                              210,
	                              220,
	                              250,
	                              .type = DRM_MODE_TYPE_PREFERRED };

void fake_add_property(struct fake_property property)
{
	ck_assert_uint_lt(property_count, FAKE_MAX_IDS);
	properties[property_count++] = property;
}

static void add_untyped_properties(uint32_t object, const char *const *names)
{
	for (; *names; names++)
		fake_add_property((struct fake_property){ .object = object, .name = *names });
}

uint32_t fake_add_plane(uint64_t type)
{
	uint32_t id = FIRST_PLANE + plane_count;

	fake_add_property(
		(struct fake_property){ id, "type", DRM_MODE_PROP_IMMUTABLE, .value = type });
	add_untyped_properties(id, (const char *[]){ "FB_ID", "CRTC_ID", "SRC_X", "SRC_Y", "SRC_W",
	                                             "SRC_H", "CRTC_X", "CRTC_Y", "CRTC_W",
	                                             "CRTC_H", "IN_FENCE_FD", NULL });
	return planes[plane_count++] = id;
}

uint32_t fake_add_blob(const void *data, uint32_t size)
{
	blobs[blob_count] = (struct blob){ data, size };
	return blob_count++;
}

int fake_open(void)
{
	add_untyped_properties(FAKE_CRTC, (const char *[]){ "MODE_ID", "ACTIVE", NULL });
	add_untyped_properties(FAKE_CONNECTOR, (const char *[]){ "CRTC_ID", NULL });
	return device_fd = memfd_create("card", 0);
}

int fake_create_dmabuf(size_t size)
{
	int fd = memfd_create("dma-buf", 0);

	ck_assert_int_eq(ftruncate(fd, size) | fchmod(fd, DMABUF_MODE), 0);
	return fd;
}

static struct fake_property *find_property(uint32_t object, const char *name)
{
	for (uint32_t id = 1; id < property_count; id++)
		if (properties[id].object == object && !strcmp(properties[id].name, name))
			return &properties[id];
	ck_abort_msg("object %u has no property %s", object, name);
}

uint64_t fake_get_value(uint32_t object, const char *name)
{
	return find_property(object, name)->value;
}

void fake_set_value(uint32_t object, const char *name, uint64_t value)
{
	find_property(object, name)->value = value;
}

bool fake_was_committed(uint32_t object, const char *name)
{
	for (int i = 0; i < fake.last_atomic.count; i++)
		if (fake.last_atomic.properties[i] == find_property(object, name))
			return true;
	return false;
}

static void *to_user_pointer(uint64_t address)
{
	return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* As in the kernel: always returns `count`, and copies the items if *capacity is sufficient. */
static void copy_list_to_user(uint64_t address, uint32_t *capacity, const void *items,
                              uint32_t count, size_t size)
{
	if (count && *capacity >= count)
		memcpy(to_user_pointer(address), items, count * size);
	*capacity = count;
}

static int get_version(struct drm_version *version)
{
	char *strings[] = { version->name, version->date, version->desc };

	for (int i = 0; i < COUNT(strings); i++)
		if (strings[i])
			memcpy(strings[i], "fake", sizeof("fake"));
	version->name_len = version->date_len = version->desc_len = strlen("fake");
	return 0;
}

static int get_capability(struct drm_get_cap *arguments)
{
	arguments->value =
		arguments->capability == DRM_CAP_DUMB_BUFFER ||
		(arguments->capability == DRM_CAP_ADDFB2_MODIFIERS && fake.supports_modifiers) ||
		(arguments->capability == DRM_CAP_ASYNC_PAGE_FLIP &&
	         fake.supports_legacy_async_flip) ||
		(arguments->capability == CAP_ATOMIC_ASYNC_PAGE_FLIP &&
	         fake.supports_atomic_async_flip);
	return 0;
}

static int get_resources(struct drm_mode_card_res *arguments)
{
	copy_list_to_user(arguments->crtc_id_ptr, &arguments->count_crtcs, &(uint32_t){ FAKE_CRTC },
	                  1, 4);
	copy_list_to_user(arguments->connector_id_ptr, &arguments->count_connectors,
	                  &(uint32_t){ FAKE_CONNECTOR }, 1, 4);
	copy_list_to_user(arguments->encoder_id_ptr, &arguments->count_encoders,
	                  &(uint32_t){ ENCODER }, 1, 4);
	arguments->count_fbs = 0;
	return 0;
}

static int get_connector(struct drm_mode_get_connector *arguments)
{
	copy_list_to_user(arguments->modes_ptr, &arguments->count_modes, &mode, 1, sizeof(mode));
	copy_list_to_user(arguments->encoders_ptr, &arguments->count_encoders,
	                  &(uint32_t){ ENCODER }, 1, 4);
	arguments->count_props = 0;
	arguments->connection = DRM_MODE_CONNECTED;
	arguments->connector_type = DRM_MODE_CONNECTOR_HDMIA;
	arguments->connector_type_id = 1;
	return 0;
}

static int get_plane(struct drm_mode_get_plane *arguments)
{
	const uint32_t formats[] = { DRM_FORMAT_XRGB8888, DRM_FORMAT_ARGB8888, DRM_FORMAT_NV12 };

	copy_list_to_user(arguments->format_type_ptr, &arguments->count_format_types, formats,
	                  COUNT(formats), 4);
	arguments->possible_crtcs = 1;
	arguments->crtc_id = fake_get_value(arguments->plane_id, "CRTC_ID");
	arguments->fb_id = fake_get_value(arguments->plane_id, "FB_ID");
	return 0;
}

static int list_properties(struct drm_mode_obj_get_properties *arguments)
{
	uint32_t ids[FAKE_MAX_IDS];
	uint64_t values[FAKE_MAX_IDS];
	uint32_t count = 0;

	for (uint32_t id = 1; id < property_count; id++) {
		ids[count] = id;
		values[count] = properties[id].value;
		count += properties[id].object == arguments->obj_id;
	}
	copy_list_to_user(arguments->props_ptr, &(uint32_t){ arguments->count_props }, ids, count,
	                  4);
	copy_list_to_user(arguments->prop_values_ptr, &arguments->count_props, values, count, 8);
	return 0;
}

static uint32_t count_enums(const struct fake_property *property)
{
	int count = 0;

	while (count < COUNT(property->enums) && *property->enums[count].name)
		count++;
	return count;
}

static int get_property(struct drm_mode_get_property *arguments)
{
	const struct fake_property *property = &properties[arguments->prop_id];

	memcpy(arguments->name, property->name, strlen(property->name) + 1);
	arguments->flags = property->flags;
	copy_list_to_user(arguments->values_ptr, &arguments->count_values, property->range,
	                  property->flags & DRM_MODE_PROP_RANGE ? 2 : 0, 8);
	copy_list_to_user(arguments->enum_blob_ptr, &arguments->count_enum_blobs, property->enums,
	                  count_enums(property), sizeof(*property->enums));
	return 0;
}

static int get_blob(struct drm_mode_get_blob *arguments)
{
	copy_list_to_user(arguments->data, &arguments->length, blobs[arguments->blob_id].data,
	                  blobs[arguments->blob_id].size, 1);
	return 0;
}

/* Importing the same dma-buf again returns the same handle. */
static uint32_t get_handle(ino_t inode)
{
	uint32_t free_handle = 0;

	for (uint32_t handle = FAKE_MAX_IDS - 1; handle; handle--) {
		if (handles[handle] == inode)
			return handle;
		free_handle = handles[handle] ? free_handle : handle;
	}
	handles[free_handle] = inode;
	fake.open_handle_count++;
	return free_handle;
}

static int create_dumb(struct drm_mode_create_dumb *arguments)
{
	arguments->handle = get_handle(-(ino_t)++dumb_count);
	arguments->pitch = arguments->width * arguments->bpp / 8;
	arguments->size = arguments->pitch * arguments->height;
	return ftruncate(device_fd, (dumb_count + 1) * DUMB_SPACING) ? errno : 0;
}

static int import_dmabuf(struct drm_prime_handle *arguments)
{
	struct stat file;

	if (fstat(arguments->fd, &file))
		return EBADF;
	arguments->handle = get_handle(file.st_ino);
	return 0;
}

static int close_handle(const struct drm_gem_close *arguments)
{
	fake.invalid_close_count += !handles[arguments->handle];
	fake.open_handle_count -= !!handles[arguments->handle];
	handles[arguments->handle] = 0;
	return 0;
}

static int add_framebuffer(struct drm_mode_fb_cmd2 *arguments)
{
	bool has_modifier = arguments->flags & DRM_MODE_FB_MODIFIERS;

	if (fake.injected_errno || (has_modifier && !fake.supports_modifiers))
		return EINVAL;
	for (int view = 0; view < 4; view++) {
		bool is_used = view < (arguments->pixel_format == DRM_FORMAT_NV12 ? 2 : 1);

		if (is_used != !!handles[arguments->handles[view]] ||
		    arguments->modifier[view] !=
		            (is_used && has_modifier ? arguments->modifier[0] : 0))
			return EINVAL;
	}
	arguments->fb_id = ++framebuffer_count;
	fake.framebuffers[arguments->fb_id] = *arguments;
	fake.open_framebuffer_count++;
	return 0;
}

static int remove_framebuffer(const uint32_t *id)
{
	if (!fake.framebuffers[*id].fb_id)
		return ENOENT;
	fake.framebuffers[*id].fb_id = 0;
	fake.open_framebuffer_count--;
	return 0;
}

static int send_event(uint32_t flags)
{
	fake.sequence++;

	struct drm_event_vblank event = { .base = { DRM_EVENT_FLIP_COMPLETE, sizeof(event) },
		                          .sequence = fake.sequence,
		                          .tv_usec = fake.sequence * 20000,
		                          .crtc_id = FAKE_CRTC };

	if (!(flags & DRM_MODE_PAGE_FLIP_EVENT))
		return 0;
	return pwrite(device_fd, &event, sizeof(event), lseek(device_fd, 0, SEEK_CUR)) < 0 ? errno
	                                                                                   : 0;
}

static bool is_valid_value(const struct fake_property *property, uint64_t value)
{
	for (uint32_t i = 0; i < count_enums(property); i++)
		if (value == (property->flags & DRM_MODE_PROP_BITMASK
		                      ? 1ULL << property->enums[i].value
		                      : property->enums[i].value))
			return true;
	if (property->flags & DRM_MODE_PROP_IMMUTABLE || count_enums(property))
		return false;
	return !(property->flags & DRM_MODE_PROP_RANGE) ||
	       (value >= property->range[0] && value <= property->range[1]);
}

static int commit_atomic(const struct drm_mode_atomic *arguments)
{
	const uint32_t *objects = to_user_pointer(arguments->objs_ptr);
	const uint32_t *counts = to_user_pointer(arguments->count_props_ptr);
	const uint32_t *ids = to_user_pointer(arguments->props_ptr);
	const uint64_t *values = to_user_pointer(arguments->prop_values_ptr);
	struct fake_commit *recorded = &fake.last_atomic;
	bool is_test_only = arguments->flags & DRM_MODE_ATOMIC_TEST_ONLY;

	*recorded = (struct fake_commit){ .flags = arguments->flags };
	if (!arguments->count_objs ||
	    (is_test_only && arguments->flags & DRM_MODE_PAGE_FLIP_EVENT) ||
	    (arguments->flags & DRM_MODE_PAGE_FLIP_ASYNC && !fake.supports_atomic_async_flip))
		return EINVAL;
	for (uint32_t object = 0; object < arguments->count_objs; object++) {
		for (uint32_t i = 0; i < counts[object]; i++, recorded->count++) {
			const struct fake_property *property = &properties[ids[recorded->count]];

			recorded->properties[recorded->count] = property;
			if (property->object != objects[object] ||
			    !is_valid_value(property, values[recorded->count]))
				return EINVAL;
		}
	}
	if (fake.injected_errno || is_test_only)
		return fake.injected_errno;
	for (int i = 0; i < recorded->count; i++)
		properties[ids[i]].value = values[i];
	return send_event(arguments->flags);
}

static int commit_legacy_flip(const struct drm_mode_crtc_page_flip *arguments)
{
	fake.last_legacy_flip = *arguments;
	return fake.injected_errno ? fake.injected_errno : send_event(arguments->flags);
}

static int sync_dmabuf(const struct dma_buf_sync *arguments)
{
	if (fake.injected_errno)
		return fake.injected_errno;
	if (arguments->flags & DMA_BUF_SYNC_END)
		fake.sync_end_count++;
	else
		fake.sync_start_count++;
	return 0;
}

static int handle_query_ioctl(unsigned long request, void *arguments)
{
	switch (request) {
	case DRM_IOCTL_VERSION:
		return get_version(arguments);
	case DRM_IOCTL_GET_CAP:
		return get_capability(arguments);
	case DRM_IOCTL_MODE_GETRESOURCES:
		return get_resources(arguments);
	case DRM_IOCTL_MODE_GETCONNECTOR:
		return get_connector(arguments);
	case DRM_IOCTL_MODE_GETENCODER:
		((struct drm_mode_get_encoder *)arguments)->possible_crtcs = 1;
		return 0;
	case DRM_IOCTL_MODE_GETCRTC:
		((struct drm_mode_crtc *)arguments)->gamma_size = fake.gamma_size;
		return 0;
	case DRM_IOCTL_MODE_GETPLANERESOURCES:
		copy_list_to_user(((struct drm_mode_get_plane_res *)arguments)->plane_id_ptr,
		                  &((struct drm_mode_get_plane_res *)arguments)->count_planes,
		                  planes, plane_count, 4);
		return 0;
	case DRM_IOCTL_MODE_GETPLANE:
		return get_plane(arguments);
	case DRM_IOCTL_MODE_OBJ_GETPROPERTIES:
		return list_properties(arguments);
	case DRM_IOCTL_MODE_GETPROPERTY:
		return get_property(arguments);
	case DRM_IOCTL_MODE_GETPROPBLOB:
		return get_blob(arguments);
	default:
		return EINVAL; /* including CLOSEFB, as before Linux 6.8 */
	}
}

static int handle_ioctl(unsigned long request, void *arguments)
{
	switch (request) {
	case DRM_IOCTL_SET_CLIENT_CAP:
	case DRM_IOCTL_WAIT_VBLANK:
	case DRM_IOCTL_MODE_DESTROYPROPBLOB:
		return 0;
	case DRM_IOCTL_MODE_CREATEPROPBLOB:
		((struct drm_mode_create_blob *)arguments)->blob_id =
			fake_add_blob(&mode, sizeof(mode));
		return 0;
	case DRM_IOCTL_MODE_CREATE_DUMB:
		return create_dumb(arguments);
	case DRM_IOCTL_MODE_MAP_DUMB:
		((struct drm_mode_map_dumb *)arguments)->offset = dumb_count * DUMB_SPACING;
		return 0;
	case DRM_IOCTL_PRIME_HANDLE_TO_FD:
		((struct drm_prime_handle *)arguments)->fd = fake_create_dmabuf(DUMB_SPACING);
		return 0;
	case DRM_IOCTL_PRIME_FD_TO_HANDLE:
		return import_dmabuf(arguments);
	case DMA_BUF_IOCTL_EXPORT_SYNC_FILE:
		((struct dma_buf_export_sync_file *)arguments)->fd = memfd_create("fence", 0);
		return 0;
	case DMA_BUF_IOCTL_SYNC:
		return sync_dmabuf(arguments);
	case DRM_IOCTL_GEM_CLOSE:
		return close_handle(arguments);
	case DRM_IOCTL_MODE_ADDFB2:
		return add_framebuffer(arguments);
	case DRM_IOCTL_MODE_RMFB:
		return remove_framebuffer(arguments);
	case DRM_IOCTL_MODE_ATOMIC:
		return commit_atomic(arguments);
	case DRM_IOCTL_MODE_PAGE_FLIP:
		return commit_legacy_flip(arguments);
	default:
		return handle_query_ioctl(request, arguments);
	}
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
EXPORTED int ioctl(int fd, unsigned long request, ...)
{
	va_list arguments;

	va_start(arguments, request);

	void *argument = va_arg(arguments, void *);
	va_end(arguments);
	if (_IOC_TYPE(request) != DRM_IOCTL_BASE && _IOC_TYPE(request) != DMA_BUF_BASE)
		return (int)syscall(SYS_ioctl, fd, request, argument);
	fake.ioctl_count++;
	errno = handle_ioctl(request, argument);
	return errno ? -1 : 0;
}

int fstatfs(int fd, struct statfs *filesystem)
{
	struct stat file;
	int result = (int)syscall(SYS_fstatfs, fd, filesystem);

	if (!fstat(fd, &file) && (file.st_mode & 0777) == DMABUF_MODE)
		filesystem->f_type = DMA_BUF_MAGIC;
	return result;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
