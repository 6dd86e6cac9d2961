/* After lock_process_memory(), the code that a frame thread can reach is resident. */
#include "daemon/util/thread.h"
#include "tests/support/suite.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xf86drm.h>

/* Returns Size minus Rss of the mapping that contains `address`, from /proc/self/smaps. */
static long get_nonresident_kib(uintptr_t address)
{
	FILE *smaps = fopen("/proc/self/smaps", "re");
	bool is_selected = false;
	long size_kib = 0;
	long rss_kib = 0;
	char line[512];

	ck_assert_ptr_nonnull(smaps);
	while (fgets(line, sizeof(line), smaps)) {
		char *rest;
		uintptr_t start = strtoumax(line, &rest, 16);

		if (*rest == '-')
			is_selected = start <= address && address < strtoumax(rest + 1, NULL, 16);
		else if (is_selected && !strncmp(line, "Size:", strlen("Size:")))
			size_kib = strtol(line + strlen("Size:"), NULL, 10);
		else if (is_selected && !strncmp(line, "Rss:", strlen("Rss:")))
			rss_kib = strtol(line + strlen("Rss:"), NULL, 10);
	}
	fclose(smaps);
	ck_assert_int_gt(size_kib, 0);
	return size_kib - rss_kib;
}

static const struct {
	const char *library, *symbol;
} library_functions[] = { { "libc.so.6", "getpid" }, { "libm.so.6", "remainder" } };

START_TEST(reachable_code_is_resident)
{
	lock_process_memory();
	ck_assert_int_eq(get_nonresident_kib((uintptr_t)lock_process_memory), 0);
	ck_assert_int_eq(get_nonresident_kib((uintptr_t)drmIoctl), 0);
	/* dlsym() bypasses the sanitizers' interceptors. */
	for (int i = 0; i < COUNT(library_functions); i++) {
		void *library = dlopen(library_functions[i].library, RTLD_NOW | RTLD_NOLOAD);

		ck_assert_ptr_nonnull(library);
		ck_assert_int_eq(
			get_nonresident_kib((uintptr_t)dlsym(library, library_functions[i].symbol)),
			0);
		dlclose(library);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, reachable_code_is_resident);
}
