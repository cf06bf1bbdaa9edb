/* Requests and opens that bring no data: for what is not there, or for what is known already. */
#include <sys/param.h>

#include "insight/rules/rule.h"

#define LEAST_REQUESTS 8
#define LEAST_SHARE 0.1
#define LEAST_FAILED_OPENS 100
#define LEAST_FAILED_SHARE 0.25 /* Of the attempts to open a data file. */

enum kind { MISSING, HEAD, LISTING, KIND_COUNT };

static const struct {
	const char *name, *advice;
} kinds[KIND_COUNT] = {
	[MISSING] = { "for objects that are not there",
		      "Consolidate the metadata, name the format's version, or shard a sparse array." },
	[HEAD] = { "needless HEAD", "Remember sizes, and let a GET's 404 say what is missing." },
	[LISTING] = { "for a listing already seen", "Cache the listing." },
};

static bool asks_what_is_there(const struct access *access)
{
	return access->request->http_status == 200 &&
	       (access->kind == ACCESS_HEAD || access->kind == ACCESS_LISTING);
}

/* Marks, among the objects that were asked about, those that were also fetched. */
static void mark_fetched(const struct evidence *evidence, struct map *known)
{
	scoped_map struct map asked = { 0 };
	array_each(access, &evidence->requests)
		if (access->request->http_status == 200 && access->kind == ACCESS_HEAD)
			map_put(&asked, &access->object, sizeof access->object)->value = access;
	array_each(access, &evidence->requests)
		if (access->request->http_status == 200 && !access->request->range &&
		    access->kind == ACCESS_READ &&
		    map_get(&asked, &access->object, sizeof access->object))
			map_put(known, &access->object, sizeof access->object)->value = access;
}

static enum kind kind_of(struct access *access, struct map *known)
{
	if (access_found_nothing(access))
		return MISSING;
	if (!asks_what_is_there(access))
		return KIND_COUNT;
	struct map_entry *entry = map_put(known, &access->object, sizeof access->object);
	bool was_known = entry->value;
	entry->value = access;
	return !was_known ? KIND_COUNT : access->kind == ACCESS_HEAD ? HEAD : LISTING;
}

static void check(const struct evidence *evidence, struct claim *claim)
{
	scoped_map struct map known = { 0 };
	int64_t counts[KIND_COUNT] = { 0 }, count = 0;
	double lost_s = 0;
	mark_fetched(evidence, &known);
	array_each(access, &evidence->requests) {
		enum kind kind = kind_of(access, &known);
		if (kind == KIND_COUNT)
			continue;
		counts[kind]++;
		count++;
		claim_cite(claim, access);
		lost_s += access->share_s;
	}
	if (!is_common(evidence, count, LEAST_REQUESTS, LEAST_SHARE))
		return;
	enum kind commonest = MISSING;
	const char *separator = "";
	claim->seconds_lost = lost_s;
	buffer_printf(&claim->message, "%s of %s requests brought no data (",
		      format_count(count).text, format_requests(evidence).text);
	for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
		if (!counts[kind])
			continue;
		buffer_printf(&claim->message, "%s%s %s%s", separator,
			      format_count(counts[kind]).text, kinds[kind].name,
			      kind == HEAD ? plural(counts[kind]) : "");
		separator = "; ";
		commonest = counts[kind] > counts[commonest] ? kind : commonest;
	}
	buffer_printf(&claim->message, "); about %s lost. %s", format_seconds(lost_s).text,
		      kinds[commonest].advice);
}

/* Opens have no rows, and so neither a phase nor a duration. */
static void check_files(const struct evidence *evidence, struct claim *claim)
{
	const struct file *worst = NULL;
	int64_t failed = 0, attempts = 0;
	array_each(file, &evidence->result->ledger.files) {
		if (file->is_code)
			continue;
		failed += MAX(file->failed_opens, 0);
		attempts += MAX(file->failed_opens, 0) + MAX(file->opens, 0);
		worst = !worst || file->failed_opens > worst->failed_opens ? file : worst;
	}
	if (!worst || failed < LEAST_FAILED_OPENS ||
	    (double)failed < LEAST_FAILED_SHARE * (double)attempts)
		return;
	buffer_printf(
		&claim->message,
		"%s of the run's %s attempts to open a data file failed, such as for %s. On a cluster's file system each is a round trip to a server. %s",
		format_count(failed).text, format_count(attempts).text,
		short_path(worst->path).text,
		file_format_of(worst->path) == FORMAT_ZARR
			? kinds[MISSING].advice
			: "List the folder once, and open only what is there.");
}

const struct rule rule_missing_probes = { "missing-probes", check, FINDING_WASTE,
					  .check_files = check_files };
