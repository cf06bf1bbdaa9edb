/* Far more bytes fetched or read than the case says it wanted. */
#include "insight/rules/rule.h"

#define LEAST_RATIO 3
#define LEAST_WASTED_BYTES 262144
#define SMALLEST_BLOCK_BYTES 4096
#define SMALL_BLOCK_BYTES 131072 /* Smaller ones would save less than their round trips cost. */
#define LEAST_TOLD_WAIT_S 0.002
#define RECHUNK \
	"A chunk is read whole, however little of it is selected. Only storing the data in chunks that are smaller, or shaped like this selection, would help."

/* Then it asks for no more than it needs. A file's last block may be short in any case. */
static bool reads_small_pieces(const struct claim *claim)
{
	array_each(each, &claim->cited)
		if ((*each)->request->range && (*each)->bytes < SMALLEST_BLOCK_BYTES &&
		    (*each)->offset + (*each)->bytes != access_object_bytes(*each))
			return true;
	return false;
}

enum cause { CHUNKS, WHOLE_FILES, READ_AHEAD, UNCLEAR, UNREADABLE };

static enum cause find_cause(const struct evidence *evidence, const struct claim *claim,
			     const struct access **largest)
{
	int64_t whole_bytes = 0, large_bytes = 0, half = evidence->requests.bytes_read / 2;
	array_each(each, &claim->cited) {
		const struct access *access = *each;
		bool ranged = access->request->range;
		*largest = !*largest || access->bytes > (*largest)->bytes ? access : *largest;
		whole_bytes += ranged ? 0 : access->bytes;
		large_bytes += ranged && access->bytes >= READ_AHEAD_BYTES ? access->bytes : 0;
	}
	if (!*largest)
		return UNREADABLE;
	enum file_format format = file_format_of((*largest)->name);
	if (format == FORMAT_ZARR)
		return CHUNKS;
	if (whole_bytes > half)
		return WHOLE_FILES;
	if (large_bytes > half && reads_ahead(evidence, (*largest)->object))
		return READ_AHEAD;
	return format == FORMAT_HDF5 && reads_small_pieces(claim) ? CHUNKS : UNCLEAR;
}

static void advise(const struct evidence *evidence, enum cause cause, const struct access *largest,
		   struct claim *claim)
{
	struct buffer *message = &claim->message;
	switch (cause) {
	case CHUNKS:
		buffer_add_text(message, RECHUNK);
		break;
	case WHOLE_FILES:
		buffer_printf(message, "Objects such as %s were downloaded whole. ",
			      short_name(largest).text);
		remedy_add(message, evidence, NEED_RANGES, largest->name, NO_VALUES);
		if (file_format_of(largest->name) == FORMAT_OTHER && claim->cited.count > 1)
			buffer_add_text(
				message,
				" If they are the chunks of an array, only smaller chunks would help.");
		break;
	case READ_AHEAD:
		buffer_printf(message, "Even the header of %s came in a large block. ",
			      short_name(largest).text);
		remedy_add(message, evidence, NEED_LESS_READ_AHEAD, largest->name, NO_VALUES);
		if (evidence->typical_wait_s >= LEAST_TOLD_WAIT_S)
			buffer_printf(
				message,
				" That is quicker unless it adds more than about %s requests.",
				format_count(
					llround(claim->seconds_lost / evidence->typical_wait_s))
					.text);
		break;
	case UNCLEAR:
		buffer_add_text(
			message,
			"The requests do not show whether the reader fetches more than it needs, or the file's chunks are larger than the selection. Try a smaller block size. If as much is still fetched, only other chunks would help.");
		break;
	case UNREADABLE:
		buffer_add_text(message,
				"The requests could not be read, so the cause is not known.");
		break;
	}
}

/* The bytes that were read for nothing, or 0 if they are few. */
static double wasted_of(const struct evidence *evidence, double bytes)
{
	double useful_bytes = result_metric(evidence->result, "useful_bytes");
	bool many = useful_bytes > 0 && bytes >= LEAST_RATIO * useful_bytes &&
		    bytes - useful_bytes >= LEAST_WASTED_BYTES;
	return many ? bytes - useful_bytes : 0;
}

static void cite_reads(struct claim *claim, const struct access_list *list)
{
	array_each(access, list)
		if (access->kind == ACCESS_READ)
			claim_cite(claim, access);
}

/* Listings and failures have rules of their own. So have repeats, unless read-ahead made them. */
static double fetched_bytes(const struct evidence *evidence, bool with_repeats)
{
	double bytes = 0;
	array_each(extent, &evidence->request_extents)
		bytes += (double)(extent->access->bytes -
				  (with_repeats ? 0 : extent_repeated_bytes(extent)));
	array_each(access, &evidence->requests)
		bytes += access->request->exact ? 0 : (double)access->bytes;
	return bytes;
}

/* That saving is sure, and `duplicate` advises it. Small blocks may cost too many round trips. */
static bool is_cured_by_block_cache(const struct evidence *evidence)
{
	struct block_plan plan = block_plan_find(evidence);
	return block_plan_pays(&plan) &&
	       fetched_bytes(evidence, false) < (double)evidence->requests.bytes_read / 2;
}

static void check(const struct evidence *evidence, struct claim *claim)
{
	if (!wasted_of(evidence, (double)evidence->requests.bytes_read))
		return;
	cite_reads(claim, &evidence->requests);
	const struct access *largest = NULL;
	enum cause cause = find_cause(evidence, claim, &largest);
	if (cause == READ_AHEAD && is_cured_by_block_cache(evidence))
		return;
	double bytes = fetched_bytes(evidence, cause == READ_AHEAD);
	double wasted_bytes = wasted_of(evidence, bytes), useful_bytes = bytes - wasted_bytes;
	double lost_s = evidence->receiving_s * wasted_bytes /
			fmax((double)evidence->requests.bytes_read, 1);
	bool has_small_blocks = cause == UNCLEAR && largest->bytes < SMALL_BLOCK_BYTES;
	if (!wasted_bytes || (has_small_blocks && !is_notable_loss(evidence, lost_s)))
		return;
	claim->bytes_wasted = (int64_t)wasted_bytes;
	claim->explains = cause == READ_AHEAD;
	buffer_printf(&claim->message, "%s was fetched to get %s, or %s× as much as was needed",
		      format_bytes(bytes).text, format_bytes(useful_bytes).text,
		      format_number(bytes / useful_bytes).text);
	claim_cost(claim, lost_s);
	advise(evidence, cause, largest, claim);
}

/* Uncompressed chunks are all of one size, which compressed ones hardly ever are. */
static bool reads_plain_chunks(const struct claim *claim, const struct file_use *use,
			       int64_t object)
{
	int64_t last_bytes = 0, alike_bytes = 0;
	array_each(each, &claim->cited) {
		if ((*each)->object != object || (*each)->bytes <= HDF5_SIEVE_BYTES)
			continue;
		alike_bytes += (*each)->bytes == last_bytes ? last_bytes : 0;
		last_bytes = (*each)->bytes;
	}
	return alike_bytes > use->bytes / 2;
}

static void advise_files(const struct evidence *evidence, const struct file_use *largest,
			 struct claim *claim)
{
	enum file_format format = file_format_of(largest->file->path);
	if (format == FORMAT_HDF5 &&
	    reads_plain_chunks(claim, largest, largest - evidence->files.items)) {
		buffer_add_text(
			&claim->message,
			"The chunks seem to be uncompressed, and HDF5 reads those whole only to fill its chunk cache. ");
		remedy_add(&claim->message, evidence, NEED_NO_CHUNK_CACHE, NULL, NO_VALUES);
	} else if (format & (FORMAT_HDF5 | FORMAT_ZARR)) {
		buffer_add_text(&claim->message, RECHUNK);
	} else {
		buffer_add_text(
			&claim->message,
			"Read only the part of each file that you need, or store the data so that this part lies together.");
	}
}

/*
 * What was read twice is the duplicate rule's, and needs another remedy. So does a file that holds
 * what was downloaded, which is no larger than the download.
 */
static void check_files(const struct evidence *evidence, struct claim *claim)
{
	const struct file_use *largest = NULL;
	double bytes = 0, cost_s = 0;
	array_each(use, &evidence->files) {
		bytes += (double)(use->bytes - use->repeated_bytes);
		cost_s += use->reading_s + use->decoding_s - use->repeated_s;
		largest = !largest || use->bytes > largest->bytes ? use : largest;
	}
	/* What HDF5 reads through its sieve buffer is not compressed, so has no decoding. */
	array_each(access, &evidence->file_accesses)
		if (access->kind == ACCESS_READ && access->bytes == HDF5_SIEVE_BYTES) {
			const struct file_use *use = &evidence->files.items[access->object];
			cost_s -= use->decoding_s * HDF5_SIEVE_BYTES / fmax((double)use->bytes, 1);
		}
	double wasted_bytes = wasted_of(evidence, bytes), useful_bytes = bytes - wasted_bytes;
	if (!largest || !wasted_bytes || bytes <= (double)evidence->requests.bytes_read ||
	    !is_notable_loss(evidence, cost_s * wasted_bytes / bytes))
		return;
	cite_reads(claim, &evidence->file_accesses);
	claim->bytes_wasted = (int64_t)wasted_bytes;
	claim->seconds_lost = cost_s * wasted_bytes / bytes;
	buffer_printf(
		&claim->message,
		"%s was read from files such as %s to get %s, or %s× as much as was needed, which cost up to %s. ",
		format_bytes(bytes).text, short_path(largest->file->path).text,
		format_bytes(useful_bytes).text, format_number(bytes / useful_bytes).text,
		format_seconds(claim->seconds_lost).text);
	advise_files(evidence, largest, claim);
}

const struct rule rule_amplification = { "amplification", check, FINDING_WASTE,
					 .check_files = check_files };
