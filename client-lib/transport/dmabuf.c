#include "client-lib/transport/dmabuf.h"

#include "protocol/util/last_error.h"

#include <fcntl.h>
#include <unistd.h>

int dmabuf_add_view(struct fpx_dmabuf *dmabuf, struct fpx_view view)
{
	view.fd = fcntl(view.fd, F_DUPFD_CLOEXEC, 3);
	if (view.fd < 0)
		return fail_errno("duplicate the fd of a view");
	dmabuf->views[dmabuf->view_count++] = view;
	return 0;
}

int dmabuf_duplicate(struct fpx_dmabuf *copy, const struct fpx_dmabuf *source)
{
	int error = 0;

	*copy = *source;
	copy->view_count = 0;
	for (uint32_t i = 0; i < source->view_count && !error; i++)
		error = dmabuf_add_view(copy, source->views[i]);
	return error;
}

void dmabuf_close(struct fpx_dmabuf *dmabuf)
{
	for (; dmabuf->view_count; dmabuf->view_count--)
		close(dmabuf->views[dmabuf->view_count - 1].fd);
}
