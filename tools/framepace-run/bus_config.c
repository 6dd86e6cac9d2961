#include "tools/framepace-run/bus_config.h"

#include "protocol/wire/bus.h"
#include "tools/common/tool.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Applies D-Bus address escaping, which also removes every character that is special in XML. */
static void write_address(FILE *file, const char *socket_path)
{
	fputs("unix:path=", file);
	for (const unsigned char *byte = (const unsigned char *)socket_path; *byte; byte++) {
		if (isalnum(*byte) || strchr("/.-_", *byte))
			fputc(*byte, file);
		else
			fprintf(file, "%%%02x", *byte);
	}
}

/* As on the system bus, any user may call the daemon, and no other user may own its name. */
static void write_config(FILE *file, const char *socket_path)
{
	fputs("<busconfig>\n <listen>", file);
	write_address(file, socket_path);
	fprintf(file,
	        "</listen>\n"
	        " <auth>EXTERNAL</auth>\n"
	        " <limit name='max_completed_connections'>8192</limit>\n"
	        " <limit name='max_connections_per_user'>4096</limit>\n"
	        " <limit name='max_incomplete_connections'>1024</limit>\n"
	        " <policy context='default'>\n"
	        "  <allow user='*'/>\n"
	        "  <allow send_destination='" BUS_NAME "'/>\n"
	        "  <allow send_destination='org.freedesktop.DBus'/>\n"
	        "  <allow receive_sender='*'/>\n"
	        " </policy>\n"
	        " <policy user='%u'>\n"
	        "  <allow own='*'/>\n"
	        "  <allow send_destination='*' eavesdrop='true'/>\n"
	        "  <allow eavesdrop='true'/>\n"
	        " </policy>\n"
	        "</busconfig>\n",
	        geteuid());
}

int bus_config_write(const char *path, const char *socket_path)
{
	FILE *file = fopen(path, "wxe");

	if (file)
		write_config(file, socket_path);
	if (!file || fclose(file) != 0) {
		print_error("cannot write %s: %s; set TMPDIR to another directory", path,
		            strerror(errno));
		return -EIO;
	}
	return 0;
}
