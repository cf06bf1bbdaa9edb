/* Far more bytes fetched or read than the case says it wanted. */
#include "insight/rules/rule.h"

#define LEAST_RATIO 3
#define LEAST_WASTED_BYTES 262144
#define READ_AHEAD_BYTES 1048576
#define RECHUNK "Store the data in chunks that are smaller, or shaped like this selection."

/* Read-ahead shows as large ranges of one file, where chunks would be objects of their own. */
static bool is_read_ahead(const struct evidence *evidence)
{
	int64_t object = 0, bytes = 0;
	array_each(access, &evidence->requests) {
		if (!access->request->range || access->bytes < READ_AHEAD_BYTES)
			continue;
		object = bytes ? object : access->object;
		bytes += access->object == object ? access->bytes : 0;
	}
	return bytes > evidence->requests.bytes_read / 4 * 3;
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

static void check(const struct evidence *evidence, struct claim *claim)
{
	double bytes = (double)evidence->requests.bytes_read;
	double wasted_bytes = wasted_of(evidence, bytes), useful_bytes = bytes - wasted_bytes;
	if (!wasted_bytes)
		return;
	cite_reads(claim, &evidence->requests);
	claim->bytes_wasted = (int64_t)wasted_bytes;
	claim->seconds_lost = evidence->receiving_s * wasted_bytes / bytes;
	buffer_printf(
		&claim->message, "%s was fetched for %s wanted, %s× as much; about %s lost. %s",
		format_bytes(bytes).text, format_bytes(useful_bytes).text,
		format_number(bytes / useful_bytes).text, format_seconds(claim->seconds_lost).text,
		is_read_ahead(evidence)
			? "Most came in large ranges of one file: lower the block size or read-ahead."
			: RECHUNK);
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
	double wasted_bytes = wasted_of(evidence, bytes), useful_bytes = bytes - wasted_bytes;
	if (!largest || !wasted_bytes || bytes <= (double)evidence->requests.bytes_read ||
	    !is_notable_loss(evidence, cost_s * wasted_bytes / bytes))
		return;
	cite_reads(claim, &evidence->file_accesses);
	claim->bytes_wasted = (int64_t)wasted_bytes;
	claim->seconds_lost = cost_s * wasted_bytes / bytes;
	buffer_printf(
		&claim->message,
		"%s was read from files such as %s for %s wanted, %s× as much; up to %s lost. %s",
		format_bytes(bytes).text, short_path(largest->file->path).text,
		format_bytes(useful_bytes).text, format_number(bytes / useful_bytes).text,
		format_seconds(claim->seconds_lost).text,
		file_format_of(largest->file->path) != FORMAT_OTHER
			? RECHUNK
			: "Seek to the part that is wanted, or store the data so that it lies together.");
}

const struct rule rule_amplification = { "amplification", check, FINDING_WASTE,
					 .check_files = check_files };
