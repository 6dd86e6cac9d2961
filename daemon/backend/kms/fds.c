#include "daemon/backend/kms/fds.h"

#include "daemon/util/shared_memory.h"

#include <sys/stat.h>

void kms_fds_close(struct kms_fds *fds)
{
	fds->has_changed |= fds->fd >= 0;
	close_fd(&fds->fd);
	close_fd(&fds->lessor_fd);
}

bool kms_is_same_device(int fd, int other_fd)
{
	struct stat a;
	struct stat b;

	return fd >= 0 && other_fd >= 0 && !fstat(fd, &a) && !fstat(other_fd, &b) &&
	       a.st_rdev == b.st_rdev;
}
