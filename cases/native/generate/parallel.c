#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/files.h"
#include "base/terminal.h"
#include "cases/native/generate/generator.h"
#include "cases/native/pipeline/pipeline.h"

struct crew {
	const char *label;
	int64_t count, total_bytes;
	make_item_fn *make;
	void *user;
	struct error *err; /* Set by whoever sets `failed`. */
	pthread_t painter;
	_Atomic int64_t next, done;
	atomic_bool failed;
};

static void *make_items(void *user)
{
	struct crew *crew = user;
	struct maker maker = { 0 };
	struct error err;
	for (int64_t number; !crew->failed && (number = crew->next++) < crew->count;) {
		if (crew->make(crew->user, number, &maker, &err) < 0 &&
		    !atomic_exchange(&crew->failed, true))
			*crew->err = err;
		double share = (double)++crew->done / (double)crew->count;
		if (pthread_equal(pthread_self(), crew->painter))
			progress_bar(crew->label, share * (double)crew->total_bytes,
				     (double)crew->total_bytes);
	}
	pages_free(&maker.plain);
	codec_workspace_free(&maker.workspace);
	return NULL;
}

int make_in_parallel(const char *label, int64_t count, int64_t total_bytes, make_item_fn *make,
		     void *user, struct error *err)
{
	struct crew crew = { label, count, total_bytes, make, user, err, pthread_self() };
	int64_t wanted = MIN(pipeline_default_threads(), count) - 1, started = 0;
	scoped_free pthread_t *threads = xcalloc((size_t)MAX(wanted, 1), sizeof *threads);
	while (started < wanted && pthread_create(&threads[started], NULL, make_items, &crew) == 0)
		started++;
	make_items(&crew);
	while (started)
		pthread_join(threads[--started], NULL);
	progress_clear();
	return crew.failed ? -1 : 0;
}

int write_file_at(const char *path, int64_t offset, struct bytes bytes, struct error *err)
{
	scoped_fd int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	if (fd < 0 || lseek(fd, offset, SEEK_SET) < 0 ||
	    write_all(fd, bytes.data, bytes.length) < 0)
		return error_system(err, "cannot write %s: %m", path);
	return 0;
}
