/* Small reads so near each other that one could have brought them all, and many small files. */
#include "insight/rules/rule.h"
#include "record/profile_rows.h"

#define MERGED_BYTES 8388608 /* The most that one read is expected to ask for. */
#define LEAST_SHARE 0.25
#define NOTABLY_MORE 1.2
#define LEAST_REQUESTS 16
#define LEAST_FILE_READS 1000
#define SMALL_FILE_BYTES 65536
#define LEAST_SMALL_FILES 500

/* The most of the time after a read that is put down to making one more call, or opening a file. */
#define MOST_CALL_S 5e-6
#define MOST_OPEN_S 1e-3

struct limits {
	int64_t small_bytes, near_bytes;
	double (*saving_s)(const struct evidence *evidence, const struct access *access);
};

struct joins {
	int64_t spared, merged, bytes; /* `spared` reads could join `merged` others. */
	double lost_s;
};

/* Joining a request to another saves its wait, but not its bytes. */
static double request_saving_s(const struct evidence *evidence, const struct access *access)
{
	(void)evidence;
	double duration_s = access->end_s - access->start_s;
	return duration_s > 0 ? access->share_s * access->wait_s / duration_s : 0;
}

static double call_saving_s(const struct evidence *evidence, const struct access *access)
{
	return access->share_s + fmin(pause_after_s(&evidence->file_accesses, access), MOST_CALL_S);
}

static const struct limits request_limits = { 65536, 16384, request_saving_s };
/* The usual buffers of 4 and 8 KiB are not small: the kernel reads ahead of them. */
static const struct limits file_limits = { 4096, 4096, call_saving_s };

static struct joins find_joins(const struct evidence *evidence, const struct extents *extents,
			       const struct limits *limits, struct claim *claim)
{
	struct joins joins = { 0 };
	const struct extent *first = NULL; /* Of the read that the next could join. */
	bool joined = false;
	array_each(extent, extents) {
		const struct access *access = extent->access;
		if (extent_repeated_bytes(extent) == access->bytes ||
		    (access->request && evidence_explains(evidence, access)))
			continue;
		bool small = access->bytes < limits->small_bytes &&
			     (!access->request || access->request->range);
		if (!first || first->object != extent->object || !small ||
		    extent->start - extent->reached > limits->near_bytes ||
		    extent->end - first->start > MERGED_BYTES) {
			first = small ? extent : NULL;
			joined = false;
			continue;
		}
		joins.merged += !joined;
		joins.bytes += access->bytes + (joined ? 0 : first->access->bytes);
		joined = true;
		joins.spared++;
		joins.lost_s += limits->saving_s(evidence, access);
		claim_cite(claim, access);
	}
	return joins;
}

static void check(const struct evidence *evidence, struct claim *claim)
{
	struct joins joins =
		find_joins(evidence, &evidence->request_extents, &request_limits, claim);
	int64_t count = joins.spared + joins.merged;
	if (!is_common(evidence, joins.spared, LEAST_REQUESTS, LEAST_SHARE))
		return;
	const struct access *example = claim_example(claim);
	struct block_plan plan = block_plan_find(evidence);
	buffer_printf(
		&claim->message,
		"%s requests for neighbouring ranges of about %s, in files such as %s, could have been %s request%s",
		format_count(count).text, format_bytes((double)joins.bytes / (double)count).text,
		short_name(example).text, format_count(joins.merged).text, plural(joins.merged));
	claim_cost(claim, joins.lost_s);
	if (plan.saved_s > NOTABLY_MORE * joins.lost_s) {
		claim->seconds_lost = plan.saved_s;
		buffer_printf(&claim->message,
			      "Joining the other ranges too would save about %s in all. ",
			      format_seconds(plan.saved_s).text);
	}
	advise_blocks(evidence, &plan, example, claim);
	if (block_plan_pays(&plan)) /* Then the blocks replace the other ranges too. */
		array_each(extent, &evidence->request_extents)
			if (extent->access->request->range)
				claim_cite(claim, extent->access);
}

/* Of the reads past the last row, those of a file count if they were small on average. */
static bool check_small_calls(const struct evidence *evidence, struct claim *claim)
{
	struct joins joins = find_joins(evidence, &evidence->file_extents, &file_limits, claim);
	const struct file_use *busiest = NULL;
	int64_t count = joins.spared + joins.merged, all = 0;
	double each_s = joins.spared ? joins.lost_s / (double)joins.spared : 0;
	array_each(use, &evidence->files) {
		all += use->reads;
		busiest = !busiest || use->reads > busiest->reads ? use : busiest;
		if (use->later.bytes >= file_limits.small_bytes * use->later.reads)
			continue;
		count += use->later.reads;
		joins.bytes += use->later.bytes;
		joins.lost_s += fmax(use->later.reading_s, each_s * (double)use->later.reads);
	}
	if (!busiest || count < LEAST_FILE_READS || (double)count < LEAST_SHARE * (double)all ||
	    !is_notable_loss(evidence, joins.lost_s))
		return false;
	claim->seconds_lost = fmin(joins.lost_s, evidence->wall_s);
	buffer_printf(
		&claim->message,
		"%s small reads, mostly from %s, brought about %s each, which cost up to %s. %s",
		format_count(count).text, short_path(busiest->file->path).text,
		format_bytes((double)joins.bytes / (double)count).text,
		format_seconds(claim->seconds_lost).text,
		file_format_of(busiest->file->path) == FORMAT_HDF5
			? "Read larger selections at a time. If the dataset's chunks are this small, store it in larger ones."
			: "Read larger blocks and slice them in memory, or open the file with a buffer.");
	return true;
}

static bool is_small_file(const struct file_use *use)
{
	return use->bytes > 0 && use->bytes - use->repeated_bytes < SMALL_FILE_BYTES;
}

/* The time at the lines that made the cited accesses; NAN if the profile does not tell. */
static double cited_lines_s(const struct result *result, const struct claim *claim)
{
	scoped_map struct map sites = { 0 };
	double seconds = NAN;
	array_each(each, &claim->cited)
		if ((*each)->site)
			map_put(&sites, (*each)->site, strlen((*each)->site))->value = &sites;
	array_each(row, &result->profile)
		if (text_equal(row->kind, PROFILE_LINE) &&
		    map_get(&sites, row->name, strlen(row->name)))
			seconds = fmax(seconds, 0) + profile_row_after_startup_s(row);
	return result->profile_samples >= PROFILE_FEWEST_SAMPLES ? seconds : NAN;
}

static void check_small_files(const struct evidence *evidence, struct claim *claim)
{
	const struct file_use *example = NULL;
	int64_t count = 0, all = 0, bytes = 0;
	double lost_s = 0;
	array_each(use, &evidence->files) {
		all += use->bytes > 0;
		if (!is_small_file(use))
			continue;
		count++;
		bytes += use->bytes - use->repeated_bytes;
		lost_s += use->reading_s + fmin(use->pauses_s, MOST_OPEN_S);
		example = use;
	}
	if (!example || count < LEAST_SMALL_FILES || (double)count < LEAST_SHARE * (double)all)
		return;
	array_each(access, &evidence->file_accesses)
		if (is_small_file(&evidence->files.items[access->object]))
			claim_cite(claim, access);
	/* The pauses also hold the loop's other lines. */
	lost_s = fmin(lost_s, cited_lines_s(evidence->result, claim));
	if (!is_notable_loss(evidence, lost_s))
		return;
	claim->seconds_lost = fmin(lost_s, evidence->wall_s);
	buffer_printf(
		&claim->message,
		"%s files such as %s were opened to read about %s from each, which cost up to %s. %s",
		format_count(count).text, short_path(example->file->path).text,
		format_bytes((double)bytes / (double)count).text,
		format_seconds(claim->seconds_lost).text,
		file_format_of(example->file->path) == FORMAT_ZARR
			? "Store the array in larger chunks, of 1 MB or more."
			: "Store this data in fewer, larger files.");
}

static void check_files(const struct evidence *evidence, struct claim *claim)
{
	if (check_small_calls(evidence, claim))
		return;
	claim->cited.count = 0;
	check_small_files(evidence, claim);
}

const struct rule rule_tiny_reads = { "tiny-reads",	check,
				      FINDING_WASTE,	.check_files = check_files,
				      .explains = true, .implies = &rule_latency_bound };
