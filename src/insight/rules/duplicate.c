/* The same bytes fetched or read again, whole or in overlapping ranges. */
#include "insight/rules/rule.h"

#define LEAST_BYTES 65536
#define LEAST_BYTE_SHARE 0.2
/* Small objects fetched again and again cost round trips rather than bytes. */
#define LEAST_REQUESTS 8
#define LEAST_REQUEST_SHARE 0.25
#define LEAST_FILE_BYTES 262144 /* More than a library's second look at its metadata. */
#define HDF5_SIEVE_BYTES 65536	/* Its buffer for a dataset without chunks. */

struct repeats {
	int64_t bytes, whole_requests;
	double seconds;
	const struct access *worst; /* One for the object with the most repeated bytes. */
};

static struct repeats find_repeats(const struct evidence *evidence, struct claim *claim)
{
	struct repeats repeats = { 0 };
	int64_t object_bytes = 0, worst_bytes = 0;
	array_each(extent, &evidence->request_extents) {
		if (extent->reached == UNKNOWN)
			object_bytes = 0;
		int64_t bytes = extent_repeated_bytes(extent);
		if (!bytes)
			continue;
		claim_cite(claim, extent->access);
		repeats.bytes += bytes;
		repeats.whole_requests += bytes == extent->access->bytes;
		repeats.seconds +=
			extent->access->share_s * (double)bytes / (double)extent->access->bytes;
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

static void check(const struct evidence *evidence, struct claim *claim)
{
	struct repeats repeats = find_repeats(evidence, claim);
	bool by_bytes =
		repeats.bytes >= LEAST_BYTES &&
		(double)repeats.bytes >= LEAST_BYTE_SHARE * (double)evidence->requests.bytes_read;
	if (!repeats.worst || (!by_bytes && !is_common(evidence, repeats.whole_requests,
						       LEAST_REQUESTS, LEAST_REQUEST_SHARE)))
		return;
	claim->seconds_lost = repeats.seconds;
	claim->bytes_wasted = repeats.bytes;
	if (by_bytes)
		buffer_printf(&claim->message, "%s of the %s fetched had been fetched before",
			      format_bytes((double)repeats.bytes).text,
			      format_bytes((double)evidence->requests.bytes_read).text);
	else
		buffer_printf(&claim->message, "%s of %s requests brought nothing new",
			      format_count(repeats.whole_requests).text,
			      format_requests(evidence).text);
	buffer_printf(&claim->message, ", most of all from %s; about %s lost. %s",
		      short_name(repeats.worst).text, format_seconds(repeats.seconds).text,
		      repeats.worst->request->range
			      ? "Keep what was read: use a block cache, or a larger chunk cache."
			      : "Cache these objects, or read along the chunks' bounds.");
}

static const char *file_advice(const struct file_use *use)
{
	enum file_format format = file_format_of(use->file->path);
	if (format == FORMAT_HDF5 && use->largest_repeat_bytes == HDF5_SIEVE_BYTES)
		return "HDF5 reads a dataset without chunks 64 KiB at a time, however little of that is selected. Read larger blocks and slice them in memory, or store the data in chunks shaped like the selection.";
	if (format == FORMAT_HDF5)
		return "HDF5 reads and decompresses a chunk again whenever it does not fit the chunk cache, or the dataset was closed. Keep the dataset open and give the file a larger rdcc_nbytes, or read a whole chunk at a time.";
	if (format == FORMAT_ZARR)
		return "Zarr reads and decompresses a chunk again for each selection that touches it. Read whole chunks at a time, and slice them in memory.";
	return "Keep what was read in memory. If these are compressed chunks, read a whole chunk at a time, or enlarge the library's chunk cache.";
}

static void check_files(const struct evidence *evidence, struct claim *claim)
{
	const struct file_use *worst = NULL;
	int64_t count = 0, all_bytes = 0, distinct_bytes = 0, repeated_bytes = 0;
	double lost_s = 0;
	array_each(use, &evidence->files) {
		all_bytes += use->bytes;
		if (!use->repeated_bytes)
			continue;
		count++;
		distinct_bytes += use->bytes - use->repeated_bytes;
		repeated_bytes += use->repeated_bytes;
		lost_s += use->repeated_s;
		worst = !worst || use->repeated_bytes > worst->repeated_bytes ? use : worst;
	}
	if (!worst || repeated_bytes < LEAST_FILE_BYTES || !is_notable_loss(evidence, lost_s) ||
	    (double)repeated_bytes < LEAST_BYTE_SHARE * (double)all_bytes)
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
		buffer_printf(&claim->message, "%s files, above all ", format_count(count).text);
	buffer_printf(&claim->message, "%s%s was read %s times; up to %s lost. %s",
		      short_path(worst->file->path).text, count > 1 ? "," : "",
		      format_number(times < 10 ? round(times * 10) / 10 : round(times)).text,
		      format_seconds(lost_s).text, file_advice(worst));
}

const struct rule rule_duplicate = { "duplicate", check, FINDING_WASTE,
				     .check_files = check_files };
