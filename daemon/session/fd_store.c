#include "daemon/session/fd_store.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#define FLUSH_TIMEOUT_US 2000000

void stored_fds_receive(struct stored_fds *stored)
{
	stored->names = NULL;
	stored->count = sd_listen_fds_with_names(true, &stored->names);
}

int stored_fds_find(const struct stored_fds *stored, const char *name)
{
	for (int i = 0; i < stored->count; i++)
		if (stored->names[i] && !strcmp(stored->names[i], name))
			return SD_LISTEN_FDS_START + i;
	return -1;
}

int stored_fds_take(struct stored_fds *stored, const char *name)
{
	int fd = stored_fds_find(stored, name);

	if (fd >= 0) {
		free(stored->names[fd - SD_LISTEN_FDS_START]);
		stored->names[fd - SD_LISTEN_FDS_START] = NULL;
	}
	return fd;
}

void stored_fds_finish(struct stored_fds *stored)
{
	for (int i = 0; i < stored->count; i++) {
		if (stored->names[i])
			close(SD_LISTEN_FDS_START + i);
		free(stored->names[i]);
	}
	free(stored->names);
	*stored = (struct stored_fds){ 0 };
}

/*
 * NOTIFY_SOCKET is not sufficient: framepace-run sets it too, but does not receive fds, which would
 * stay open in its socket queue.
 */
bool fd_store_is_available(void)
{
	const char *pid = getenv("SYSTEMD_EXEC_PID");

	return pid && strtol(pid, NULL, 10) == getpid();
}

void fd_store_add(const char *name, int fd)
{
	char message[64];

	snprintf(message, sizeof(message), "FDSTORE=1\nFDNAME=%s\nFDPOLL=0", name);
	if (fd >= 0 && fd_store_is_available())
		sd_pid_notify_with_fds(0, false, message, &fd, 1);
}

void fd_store_remove(const char *name)
{
	if (fd_store_is_available())
		sd_notifyf(false, "FDSTOREREMOVE=1\nFDNAME=%s", name);
}

void fd_store_flush(void)
{
	if (fd_store_is_available())
		sd_notify_barrier(false, FLUSH_TIMEOUT_US);
}
