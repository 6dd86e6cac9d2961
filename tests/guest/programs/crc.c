#include "tests/guest/programs/crc.h"

#include "tests/guest/programs/client.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#define CRC_DIRECTORY "/sys/kernel/debug/dri/vkms/crtc-0/crc/"
#define MAX_REFRESHES 65536

static struct {
	int fd;
	uint32_t first_sequence;
	_Atomic uint32_t count;
	uint32_t values[MAX_REFRESHES];
} checksums;

static void read_entry(void)
{
	char line[32] = "";
	char *crc_text;

	if (read(checksums.fd, line, sizeof(line) - 1) <= 0)
		ck_abort_msg("cannot read the CRC log: %m");

	uint32_t sequence = strtoul(line, &crc_text, 16);
	if (!checksums.count)
		checksums.first_sequence = sequence;
	if (sequence != checksums.first_sequence + checksums.count ||
	    checksums.count == MAX_REFRESHES)
		ck_abort_msg("the CRC log has a gap before %u, or is too long", sequence);
	checksums.values[checksums.count] = strtoul(crc_text, NULL, 16);
	checksums.count++;
}

/* The kernel keeps only 128 entries. */
static void *run_reader_thread(void *unused)
{
	for (;;)
		read_entry();
	return unused;
}

void crc_log_start(void)
{
	int control = open(CRC_DIRECTORY "control", O_WRONLY | O_CLOEXEC);
	pthread_t reader;

	assert_syscall(write(control, "auto", 4));
	close(control);
	assert_syscall(checksums.fd = open(CRC_DIRECTORY "data", O_RDONLY | O_CLOEXEC));
	read_entry();
	ck_assert_int_eq(pthread_create(&reader, NULL, run_reader_thread, NULL), 0);
}

uint32_t wait_for_crc(uint32_t sequence)
{
	uint32_t index = sequence - checksums.first_sequence;

	if (index >= MAX_REFRESHES)
		ck_abort_msg("refresh %u is outside the CRC log", sequence);
	while (index >= checksums.count)
		sleep_until(get_time_ns() + 2 * MILLISECOND);
	return checksums.values[index];
}

/* The kernel's crc32_le() from 0, over 16-bit ARGB. zlib's inverts its state on both sides. */
uint32_t compute_pixels_crc(const uint32_t *pixels, size_t count)
{
	uint16_t(*argb16_pixels)[4] = calloc(count, sizeof(*argb16_pixels));

	ck_assert_ptr_nonnull(argb16_pixels);
	for (size_t i = 0; i < count; i++)
		for (int channel = 0; channel < 4; channel++)
			argb16_pixels[i][channel] =
				(uint8_t)((pixels[i] | 0xff000000) >> (24 - 8 * channel)) * 257;

	uint32_t crc =
		~crc32_z(UINT32_MAX, (const Bytef *)argb16_pixels, count * sizeof(*argb16_pixels));
	free(argb16_pixels);
	return crc;
}

uint32_t compute_color_crc(const struct fpx_plane_info *output, uint32_t color)
{
	size_t count = output->output_width * output->output_height;
	uint32_t *pixels = calloc(count, sizeof(*pixels));

	ck_assert_ptr_nonnull(pixels);
	for (size_t i = 0; i < count; i++)
		pixels[i] = color;

	uint32_t crc = compute_pixels_crc(pixels, count);
	free(pixels);
	return crc;
}
