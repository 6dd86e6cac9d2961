#pragma once

#include <check.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Each test program defines this, to add its tests to the one case that the shared main runs. */
void add_tests(TCase *tests);
