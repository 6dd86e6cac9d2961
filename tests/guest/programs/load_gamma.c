/* Leaves an inverting gamma table on a device's first CRTC, as an earlier master might. */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <xf86drmMode.h>

int main(int argc, char **argv)
{
	int device = argc == 2 ? open(argv[1], O_RDWR) : -1;
	drmModeRes *resources = drmModeGetResources(device);
	uint16_t table[256];

	for (int i = 0; i < 256; i++)
		table[i] = (255 - i) * 257;
	if (!resources ||
	    drmModeCrtcSetGamma(device, resources->crtcs[0], 256, table, table, table))
		err(EXIT_FAILURE, "cannot load a gamma table on the device in argv[1]");
	return EXIT_SUCCESS;
}
