/* Leaves vkms's CRTC driving its writeback connector, as an earlier master might. */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <xf86drm.h>
#include <xf86drmMode.h>

int main(int argc, char **argv)
{
	int device = argc == 2 ? open(argv[1], O_RDWR) : -1;

	if (drmSetClientCap(device, DRM_CLIENT_CAP_ATOMIC, 1) ||
	    drmSetClientCap(device, DRM_CLIENT_CAP_WRITEBACK_CONNECTORS, 1))
		err(EXIT_FAILURE, "cannot use writeback on the device in argv[1]");

	drmModeRes *resources = drmModeGetResources(device);
	drmModeModeInfo *mode = drmModeGetConnector(device, resources->connectors[0])->modes;
	uint32_t handle;
	uint32_t stride;
	uint32_t framebuffer;

	if (drmModeCreateDumbBuffer(device, mode->hdisplay, mode->vdisplay, 32, 0, &handle, &stride,
	                            &(uint64_t){ 0 }) ||
	    drmModeAddFB(device, mode->hdisplay, mode->vdisplay, 24, 32, stride, handle,
	                 &framebuffer) ||
	    drmModeSetCrtc(device, resources->crtcs[0], framebuffer, 0, 0,
	                   &resources->connectors[1], 1, mode))
		err(EXIT_FAILURE, "cannot enable the writeback connector");
	return EXIT_SUCCESS;
}
