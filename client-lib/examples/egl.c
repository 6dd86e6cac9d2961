/*
 * OpenGL ES with no window system: GBM allocates the buffers, and they are shown with no copy.
 * Usage: egl /dev/dri/renderD128
 */
#include "example.h"

#include <gbm.h>

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES2/gl2.h>
#include <GLES2/gl2ext.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define FRAME_COUNT 60

static EGLDisplay init_egl(struct gbm_device *gbm)
{
	const EGLint version[] = { EGL_CONTEXT_MAJOR_VERSION, 2, EGL_NONE };
	EGLDisplay egl = eglGetPlatformDisplay(EGL_PLATFORM_GBM_KHR, gbm, NULL);

	if (!eglInitialize(egl, NULL, NULL) ||
	    !eglMakeCurrent(egl, EGL_NO_SURFACE, EGL_NO_SURFACE,
	                    eglCreateContext(egl, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version)) ||
	    !eglGetCurrentContext())
		errx(EXIT_FAILURE, "cannot start OpenGL ES: EGL error %#x", eglGetError());
	return egl;
}

static GLuint create_framebuffer(EGLDisplay egl, struct gbm_bo *bo)
{
	PFNGLEGLIMAGETARGETRENDERBUFFERSTORAGEOESPROC image_target_renderbuffer =
		(void *)eglGetProcAddress("glEGLImageTargetRenderbufferStorageOES");
	GLuint color;
	GLuint framebuffer;

	glGenRenderbuffers(1, &color);
	glBindRenderbuffer(GL_RENDERBUFFER, color);
	image_target_renderbuffer(GL_RENDERBUFFER, eglCreateImage(egl, EGL_NO_CONTEXT,
	                                                          EGL_NATIVE_PIXMAP_KHR, bo, NULL));
	glGenFramebuffers(1, &framebuffer);
	glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
	glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, color);
	if (glCheckFramebufferStatus(GL_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE)
		errx(EXIT_FAILURE, "the driver cannot draw into a linear buffer");
	return framebuffer;
}

/*
 * Every plane accepts linear buffers. For tiled ones, see FPX_PLANE_DIRECT_ONLY and
 * fpx_plane_get_formats().
 */
static struct fpx_buffer *import_buffer(struct fpx_plane *plane, struct gbm_bo *bo)
{
	struct fpx_dmabuf dmabuf = {
		.size = sizeof(dmabuf),
		.width = gbm_bo_get_width(bo),
		.height = gbm_bo_get_height(bo),
		.format = gbm_bo_get_format(bo),
		.view_count = 1,
		.views[0] = { gbm_bo_get_fd(bo), gbm_bo_get_offset(bo, 0), gbm_bo_get_stride(bo) },
	};
	struct fpx_buffer *buffer;

	check_result(fpx_buffer_import(plane, &dmabuf, &buffer), "import a buffer");
	close(dmabuf.views[0].fd);
	return buffer;
}

/* Returns a sync_file that signals when all earlier GL commands have completed. */
static int export_fence(EGLDisplay egl)
{
	PFNEGLDUPNATIVEFENCEFDANDROIDPROC dup_fence_fd =
		(void *)eglGetProcAddress("eglDupNativeFenceFDANDROID");
	EGLSync sync = eglCreateSync(egl, EGL_SYNC_NATIVE_FENCE_ANDROID, NULL);

	glFlush();

	int fence = dup_fence_fd(egl, sync);
	eglDestroySync(egl, sync);
	return fence;
}

static void present_when_drawn(EGLDisplay egl, struct fpx_present_plane *present, bool has_fences)
{
	if (has_fences) {
		present->flags = FPX_PRESENT_FENCE;
		present->fence_fd = export_fence(egl);
	} else {
		glFinish();
	}
	check_result(fpx_present(present, 1, NULL), "present");
	if (has_fences)
		close(present->fence_fd);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "expected one argument: a DRM device, such as /dev/dri/renderD128");

	struct gbm_device *gbm = gbm_create_device(open(argv[1], O_RDWR | O_CLOEXEC));
	if (!gbm)
		errx(EXIT_FAILURE, "cannot use %s as a GBM device; check its path and permissions",
		     argv[1]);

	EGLDisplay egl = init_egl(gbm);
	bool has_fences = strstr(eglQueryString(egl, EGL_EXTENSIONS), "ANDROID_native_fence_sync");
	struct fpx_plane_info info;
	struct fpx_plane *plane = open_plane("egl", &info);
	struct fpx_frame frame;
	GLuint framebuffers[64];

	printf("%s: dma-buf, %s\n", glGetString(GL_RENDERER),
	       has_fences ? "sync_file" : "CPU wait");
	for (int i = 0; i < BUFFER_COUNT; i++) {
		struct gbm_bo *bo = gbm_bo_create(gbm, info.rectangle.width, info.rectangle.height,
		                                  GBM_FORMAT_XRGB8888,
		                                  GBM_BO_USE_RENDERING | GBM_BO_USE_LINEAR);

		if (!bo)
			err(EXIT_FAILURE, "cannot allocate a buffer on %s", argv[1]);
		framebuffers[fpx_buffer_index(import_buffer(plane, bo))] =
			create_framebuffer(egl, bo);
	}
	for (int i = 0; i < FRAME_COUNT; i++) {
		struct fpx_present_plane present = begin_frame(plane, &frame);

		glBindFramebuffer(GL_FRAMEBUFFER, framebuffers[fpx_buffer_index(present.buffer)]);
		glClearColor(0.2F, get_animation_phase(&frame), 0.6F, 1);
		glClear(GL_COLOR_BUFFER_BIT);
		present_when_drawn(egl, &present, has_fences);
	}
	print_result(plane, frame.token);
	return EXIT_SUCCESS;
}
