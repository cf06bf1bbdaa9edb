/* Remote objects as a mirror holds them, read on the caller's thread. Nobody is contacted. */
#include <inttypes.h>
#include <pthread.h>
#include <sys/param.h>

#include "cases/native/stores/backend.h"
#include "mirror/mirror.h"

static int read_opened(struct mirror *mirror, struct store_request *request)
{
	const struct store_range *range = &request->range;
	int64_t size = mirror_size(mirror, range->location);
	request->missing = size == MIRROR_ABSENT;
	if (size < 0)
		return request->missing ? 0
					: error_input(&request->err, "the mirror does not hold it");
	struct store_extent extent = request_extent(request, size);
	if (request_reserve(request, extent.length) < 0)
		return -1;
	if (extent.length &&
	    !mirror_read(mirror, range->location, extent.offset, extent.length, request->data))
		return error_input(&request->err, "the mirror lacks bytes %" PRId64 "-%" PRId64,
				   extent.offset, extent.offset + extent.length - 1);
	request->data_bytes = (size_t)extent.length;
	return 0;
}

int mirrored_read(struct mirror *mirror, struct store_request *request)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	pthread_mutex_lock(&lock);
	int result = read_opened(mirror, request);
	pthread_mutex_unlock(&lock);
	return result;
}
