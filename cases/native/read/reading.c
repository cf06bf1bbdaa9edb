#include "cases/native/read/reading.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/mark.h"
#include "base/text.h"
#include "base/units.h"

int reading_fetch_head(struct reading *reading, struct error *err)
{
	struct store_range range = { reading->location, 0, HEAD_BYTES, .may_be_short = true };
	if (reading->head.data && !reading->head.missing && !reading->head.failed)
		return 0;
	return store_read(reading->store, range, &reading->head, err);
}

int64_t reading_fetch_size(struct reading *reading, struct error *err)
{
	if (reading_fetch_head(reading, err) < 0)
		return -1;
	if (reading->head.object_bytes < 0)
		reading->head.object_bytes =
			store_keep_whole(reading->store, reading->location, err);
	return reading->head.object_bytes;
}

void reading_mark_opening(const struct reading *reading, const char *phase)
{
	const struct read_settings *settings = reading->settings;
	mark("phase %s", settings->include_open && settings->dataset ? "read" : phase);
}

/* Overcommit would grant more than there is, and the kernel would kill us half-way. */
static int reserve_result(struct pages *result, int64_t bytes, struct error *err)
{
	double memory_bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
	if ((double)bytes > memory_bytes || pages_reserve(result, (size_t)bytes, 0, err) < 0)
		return error_input(err, "%s does not fit in memory; use --slice, or --mode chunks",
				   format_bytes((double)bytes).text);
	return 0;
}

/* A file is not emptied until there is something to put in it. */
static int open_output(const char *path, int *fd, struct error *err)
{
	if (!path)
		return 0;
	*fd = text_equal(path, "-") ? dup(STDOUT_FILENO)
				    : open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	return *fd < 0 ? error_input(err, "cannot write %s: %m", path) : 0;
}

static int save_output(const char *path, int fd, const uint8_t *data, int64_t bytes,
		       struct error *err)
{
	bool is_file = !text_equal(path, "-") && lseek(fd, 0, SEEK_END) > 0;
	if ((is_file && (ftruncate(fd, 0) < 0 || lseek(fd, 0, SEEK_SET) < 0)) ||
	    write_all(fd, data, (size_t)bytes) < 0)
		return error_system(err, "cannot write %s: %m", path);
	return 0;
}

int reading_measure(struct reading *reading, const struct array *array, selection_reader *read,
		    void *user, struct error *err)
{
	const struct read_settings *settings = reading->settings;
	bool keep = text_equal(settings->mode, "all");
	scoped_pages struct pages result = { 0 };
	scoped_fd int output = -1;
	struct selection selection;
	uint64_t sum = 0;
	if (selection_parse(&selection, settings->slice, &array->shape, err) < 0)
		return -1;
	struct shape shape = selection_shape(&selection);
	int64_t bytes = shape_bytes(&shape, array->dtype.bytes);
	if ((keep && reserve_result(&result, bytes, err) < 0) ||
	    open_output(settings->output, &output, err) < 0)
		return -1;

	mark("phase read");
	int64_t began_ns = clock_now_ns();
	if (read(user, &selection, result.data, &sum, err) < 0)
		return -1;
	double seconds = seconds_from_ns(clock_now_ns() - began_ns);
	mark("phase exit");

	scoped_free char *checksum =
		keep ? xasprintf("%08" PRIx32, libdeflate_crc32(0, result.data, (size_t)bytes))
		     : xasprintf("%016" PRIx64, sum);
	mark("metric useful_bytes %" PRId64, bytes);
	mark("checksum %s", checksum);
	if (output >= 0 && save_output(settings->output, output, result.data, bytes, err) < 0)
		return -1;
	fprintf(text_equal(settings->output, "-") ? stderr : stdout,
		"%s %s: %s in %s (%s/s), opened in %s\n%s=%s\n", shape_format(&shape).text,
		dtype_name(array->dtype).text, format_bytes((double)bytes).text,
		format_seconds(seconds).text, format_bytes((double)bytes / seconds).text,
		format_seconds(seconds_from_ns(began_ns - reading->began_ns)).text,
		keep ? "crc32" : "sum64", checksum);
	return 0;
}

struct chunk_reading {
	const struct reading *reading;
	const struct chunked_array *source;
};

static int read_chunks(void *user, const struct selection *selection, uint8_t *result,
		       uint64_t *sum, struct error *err)
{
	const struct chunk_reading *chunks = user;
	return pipeline_read(chunks->source, selection, chunks->reading->store,
			     chunks->reading->settings->limits, result, sum, err);
}

int reading_measure_chunks(struct reading *reading, const struct chunked_array *source,
			   struct error *err)
{
	if (array_check(&source->array, err) < 0)
		return error_prefix(err, "%s", reading->location);
	_Atomic int64_t filled_bytes = 0;
	struct chunked_array counted = *source;
	counted.filled_bytes = &filled_bytes;
	if (reading_measure(reading, &source->array, read_chunks,
			    &(struct chunk_reading){ reading, &counted }, err) < 0)
		return -1;
	if (!filled_bytes)
		return 0;
	/* That is valid, yet it is also how a wrong path or separator looks, and it is quick. */
	mark("metric filled_bytes %" PRId64, (int64_t)filled_bytes);
	warn_user("%s came from missing chunks, as the fill value",
		  format_bytes((double)filled_bytes).text);
	return 0;
}
