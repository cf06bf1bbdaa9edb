/* The same bytes fetched or read again, whole or in overlapping ranges. */
#include <sys/param.h>

#include "insight/rules/rule.h"

#define LEAST_BYTES 65536
#define LEAST_BYTE_SHARE 0.2
/* Small objects fetched again and again cost round trips rather than bytes. */
#define LEAST_REQUESTS 8
#define LEAST_REQUEST_SHARE 0.25
#define LEAST_FILE_BYTES 262144 /* More than a library's second look at its metadata. */
/* zarr 2 fetches metadata three times to open an array once. Only consolidating it helps. */
#define ZARR_OWN_REPEATS 3

struct repeats {
	int64_t bytes, whole_requests, objects;
	int64_t identical_bytes; /* In requests for just the range of an earlier one. */
	double seconds;
	const struct access *worst; /* One for the object with the most repeated bytes. */
};

static bool is_identical(const struct extent *extent)
{
	return extent->reached != UNKNOWN && extent[-1].start == extent->start &&
	       extent[-1].end == extent->end;
}

static struct repeats find_repeats(const struct evidence *evidence, struct claim *claim)
{
	struct repeats repeats = { 0 };
	int64_t object_bytes = 0, worst_bytes = 0;
	array_each(extent, &evidence->request_extents) {
		if (extent->reached == UNKNOWN)
			object_bytes = 0;
		int64_t bytes = extent_repeated_bytes(extent);
		if (!bytes || evidence_explains(evidence, extent->access))
			continue;
		claim_cite(claim, extent->access);
		repeats.bytes += bytes;
		repeats.identical_bytes += is_identical(extent) ? bytes : 0;
		repeats.whole_requests += bytes == extent->access->bytes;
		repeats.seconds +=
			extent->access->share_s * (double)bytes / (double)extent->access->bytes;
		repeats.objects += !object_bytes;
		object_bytes += bytes;
		/* Objects come in no useful order, so a tie goes to the earlier request. */
		if (object_bytes > worst_bytes ||
		    (object_bytes == worst_bytes && extent->access < repeats.worst)) {
			worst_bytes = object_bytes;
			repeats.worst = extent->access;
		}
	}
	return repeats;
}

/* A reader fetches a file's first bytes once each time that it opens the file. */
static bool was_reopened(const struct evidence *evidence, const struct access *worst)
{
	int64_t opens = 0, times = 0, most_times = 0;
	array_each(extent, &evidence->request_extents) {
		if (extent->access->object != worst->object)
			continue;
		times = is_identical(extent) ? times + 1 : 1;
		most_times = MAX(most_times, times);
		opens = extent->start == 0 ? MAX(opens, times) : opens;
	}
	return opens > 1 && opens > most_times / 2;
}

static void advise_chunk_cache(const struct evidence *evidence, const char *name,
			       int64_t distinct_bytes, struct claim *claim)
{
	remedy_add(&claim->message, evidence, NEED_CHUNK_CACHE, name,
		   (struct remedy_values){ chunk_cache_bytes(distinct_bytes) });
}

static void advise(const struct evidence *evidence, const struct repeats *repeats,
		   struct claim *claim)
{
	const struct access *worst = repeats->worst;
	const char *range = worst->request->range;
	bool is_zarr = file_format_of(worst->name) == FORMAT_ZARR;
	if (access_is_zarr_metadata(worst)) {
		buffer_add_text(
			&claim->message,
			"Zarr fetches metadata each time that a group or an array is opened. Open each once, and keep it in a variable.");
	} else if (is_zarr) {
		bool is_index = range && text_starts_with(range, "bytes=-");
		remedy_add(&claim->message, evidence,
			   is_index ? NEED_SHARD_INDEX_CACHE : NEED_CHUNK_CACHE, worst->name,
			   NO_VALUES);
	} else if (!range) {
		buffer_add_text(&claim->message,
				"Fetch each object once, and keep it in memory or on disk.");
	} else if (was_reopened(evidence, worst)) {
		buffer_add_text(
			&claim->message,
			"Its first bytes were among them, so the file was probably opened again and again. Open it once in each process, and keep it open.");
	} else if (repeats->identical_bytes > repeats->bytes / 2 &&
		   !reads_ahead(evidence, worst->object)) {
		advise_chunk_cache(evidence, worst->name,
				   evidence->requests.bytes_read - repeats->bytes, claim);
	} else {
		struct block_plan plan = block_plan_find(evidence);
		buffer_add_text(
			&claim->message,
			"The ranges overlap, as when a reader drops its buffer at each seek. ");
		advise_blocks(evidence, &plan, worst, claim);
		if (block_plan_pays(&plan) || !reads_ahead(evidence, worst->object) ||
		    !isnan(result_metric(evidence->result, "useful_bytes")))
			return;
		buffer_add_text(
			&claim->message,
			" There is a better way if 'netbench map' shows that the program needs only a small part of these bytes. ");
		remedy_add(&claim->message, evidence, NEED_LESS_READ_AHEAD, worst->name, NO_VALUES);
	}
}

static void check(const struct evidence *evidence, struct claim *claim)
{
	struct repeats repeats = find_repeats(evidence, claim);
	bool by_bytes =
		repeats.bytes >= LEAST_BYTES &&
		(double)repeats.bytes >= LEAST_BYTE_SHARE * (double)evidence->requests.bytes_read;
	if (!repeats.worst || (!by_bytes && !is_common(evidence, repeats.whole_requests,
						       LEAST_REQUESTS, LEAST_REQUEST_SHARE)))
		return;
	if (access_is_zarr_metadata(repeats.worst) && repeats.objects >= LEAST_REQUESTS &&
	    repeats.whole_requests <= ZARR_OWN_REPEATS * repeats.objects)
		return;
	claim->bytes_wasted = repeats.bytes;
	if (by_bytes)
		buffer_printf(&claim->message, "%s of the %s fetched had been fetched before",
			      format_bytes((double)repeats.bytes).text,
			      format_bytes((double)evidence->requests.bytes_read).text);
	else
		buffer_printf(&claim->message, "%s of %s requests brought nothing new",
			      format_count(repeats.whole_requests).text,
			      format_requests(evidence).text);
	claim_cost(claim, repeats.seconds);
	buffer_printf(&claim->message, "The most repeated was %s. ",
		      short_name(repeats.worst).text);
	advise(evidence, &repeats, claim);
}

static void check_files(const struct evidence *evidence, struct claim *claim)
{
	const struct file_use *worst = NULL;
	int64_t count = 0, all_bytes = 0, distinct_bytes = 0, repeated_bytes = 0, own_bytes = 0;
	double lost_s = 0;
	array_each(use, &evidence->files) {
		all_bytes += use->bytes;
		/* netCDF and numpy.load first read a file's start to learn its format. */
		if (use->repeated_bytes <= use->opening_bytes || file_use_is_rewriting(use))
			continue;
		own_bytes += use->repeated_bytes - use->opening_bytes;
		count++;
		distinct_bytes += use->bytes - use->repeated_bytes;
		repeated_bytes += use->repeated_bytes;
		lost_s += use->repeated_s;
		worst = !worst || use->repeated_bytes > worst->repeated_bytes ? use : worst;
	}
	if (!worst || own_bytes < LEAST_FILE_BYTES || !is_notable_loss(evidence, lost_s) ||
	    (double)own_bytes < LEAST_BYTE_SHARE * (double)all_bytes)
		return;
	array_each(extent, &evidence->file_extents)
		if (extent_repeated_bytes(extent))
			claim_cite(claim, extent->access);
	claim->seconds_lost = lost_s;
	claim->bytes_wasted = repeated_bytes;
	double times = 1 + (double)repeated_bytes / fmax((double)distinct_bytes, 1);
	buffer_printf(&claim->message, "The same %s of ",
		      format_bytes((double)distinct_bytes).text);
	if (count > 1)
		buffer_printf(&claim->message, "%s files such as ", format_count(count).text);
	buffer_printf(&claim->message, "%s was read %s times, which cost up to %s. ",
		      short_path(worst->file->path).text,
		      format_number(times < 10 ? round(times * 10) / 10 : round(times)).text,
		      format_seconds(lost_s).text);
	if (file_format_of(worst->file->path) == FORMAT_HDF5 &&
	    worst->largest_repeat_bytes == HDF5_SIEVE_BYTES)
		buffer_add_text(
			&claim->message,
			"HDF5 reads a dataset without chunks 64 KiB at a time, however little of that is selected. Read larger blocks and slice them in memory, or store the data in chunks shaped like the selection.");
	else
		advise_chunk_cache(evidence, worst->file->path,
				   worst->bytes - worst->repeated_bytes, claim);
}

const struct rule rule_duplicate = { "duplicate", check, FINDING_WASTE, .check_files = check_files,
				     .explains = true };
