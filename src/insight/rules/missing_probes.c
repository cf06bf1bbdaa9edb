/* Requests and opens that bring no data: for what is not there, or for what is known already. */
#include <sys/param.h>

#include "base/stretch.h"
#include "insight/rules/rule.h"

#define LEAST_REQUESTS 8
#define LEAST_SHARE 0.1
#define LEAST_FAILED_OPENS 100
#define LEAST_FAILED_SHARE 0.25 /* Of the attempts to open a data file. */
#define SPARSE_ADVICE \
	"Zarr leaves out chunks that hold only the fill value. If the array should be full, data is missing. If it is sparse, larger chunks or shards need fewer requests."

enum kind { METADATA, CHUNK, SIDECAR, MISSING, HEAD, HEAD_AFTER_PUT, LISTING, KIND_COUNT };

static const struct {
	const char *name, *advice; /* Without advice, the remedy is the need's. */
	enum need need;
} kinds[KIND_COUNT] = {
	[METADATA] = { "looked for Zarr metadata that is not there, such as",
		       "Open each group or array once and keep it. With zarr 3, pass zarr_format so that it looks for only one version's files." },
	[CHUNK] = { "asked for chunks that are not there, such as", SPARSE_ADVICE },
	[SIDECAR] = { "looked beside a file for others that are not there, such as", NULL,
		      NEED_NO_SIDECARS },
	[MISSING] = { "asked for objects that are not there, such as",
		      "Check the names, or list the folder once and ask only for what is there." },
	[HEAD] = { "were needless HEAD requests, such as for",
		   "Most readers send one each time that they open a file, so open each file once and keep it open. Fetch a small object in one call, without first asking for its size or whether it exists." },
	[HEAD_AFTER_PUT] = { "were HEAD requests for an object just written, such as",
			     "A successful PUT already shows that the object is stored. Turn off the check after each upload." },
	[LISTING] = { "repeated a listing, such as of",
		      "List each folder once, and keep the result." },
};

struct knowledge {	  /* Each leads to an access. */
	struct map known; /* By object: what told the program that it is there. */
	struct map stems; /* By the name of a file that was read, without its ending. */
};

/* A URL's last part, up to its first dot or underscore. */
static struct stretch stem_of(const char *url)
{
	const char *slash = memrchr(url, '/', strcspn(url, "?")), *name = slash ? slash : url;
	return (struct stretch){ name, name + strcspn(name, "._?") };
}

/* A HEAD is needless even before a GET of the whole object. */
static void note_reads(const struct evidence *evidence, struct knowledge *knowledge)
{
	scoped_map struct map asked = { 0 };
	bool any_missing = false;
	array_each(access, &evidence->requests) {
		any_missing |= access_found_nothing(access);
		if (access->request->http_status == 200 && access->kind == ACCESS_HEAD)
			map_put(&asked, &access->object, sizeof access->object)->value = access;
	}
	array_each(access, &evidence->requests) {
		if (access->kind != ACCESS_READ || access->outcome != OUTCOME_OK)
			continue;
		if (any_missing && access->request->range) {
			struct stretch stem = stem_of(access->name);
			map_put(&knowledge->stems, stem.start, stretch_length(stem))->value =
				access;
		}
		if (!access->request->range &&
		    map_get(&asked, &access->object, sizeof access->object))
			map_put(&knowledge->known, &access->object, sizeof access->object)->value =
				access;
	}
}

static enum kind kind_of_missing(const struct access *access, const struct knowledge *knowledge)
{
	if (access_is_zarr_metadata(access))
		return METADATA;
	if (file_format_of(access->name) == FORMAT_ZARR)
		return CHUNK;
	struct stretch stem = stem_of(access->name);
	return map_get(&knowledge->stems, stem.start, stretch_length(stem)) ? SIDECAR : MISSING;
}

static enum kind kind_of(struct access *access, struct knowledge *knowledge)
{
	if (access->name && access->kind != ACCESS_WRITE && access_found_nothing(access))
		return kind_of_missing(access, knowledge);
	bool is_put = text_equal(access->request->method, "PUT");
	if (access->outcome != OUTCOME_OK ||
	    (!is_put && access->kind != ACCESS_HEAD && access->kind != ACCESS_LISTING))
		return KIND_COUNT;
	struct map_entry *entry =
		map_put(&knowledge->known, &access->object, sizeof access->object);
	const struct access *earlier = entry->value;
	entry->value = access;
	if (!earlier || is_put)
		return KIND_COUNT;
	if (access->kind == ACCESS_LISTING)
		return LISTING;
	return earlier->kind == ACCESS_WRITE ? HEAD_AFTER_PUT : HEAD;
}

/* The time of the requests that consolidated metadata would replace; 0 if it would not help. */
static double cite_loose_metadata(const struct evidence *evidence, struct claim *claim)
{
	int64_t found = 0;
	double lost_s = 0;
	array_each(access, &evidence->requests) {
		if (access->outcome != OUTCOME_OK || !access_is_zarr_metadata(access))
			continue;
		if (strstr(access->name, "/.zmetadata"))
			return 0;
		found++;
	}
	if (found < LEAST_REQUESTS)
		return 0;
	array_each(access, &evidence->requests)
		if (access->outcome == OUTCOME_OK && access_is_probe(access) &&
		    !evidence_explains(evidence, access)) {
			claim_cite(claim, access);
			lost_s += access->share_s;
		}
	return lost_s;
}

/* A reader that asks for both versions' metadata at once waits no longer than for one. */
static double time_alone_s(const struct evidence *evidence)
{
	scoped_periods struct periods probes = { 0 }, others = { 0 };
	array_each(access, &evidence->requests)
		periods_add(access_found_nothing(access) ? &probes : &others, access->start_s,
			    access->end_s);
	return periods_subtract(&probes, &others);
}

static void check(const struct evidence *evidence, struct claim *claim)
{
	struct knowledge knowledge = { 0 };
	const struct access *examples[KIND_COUNT] = { 0 };
	int64_t counts[KIND_COUNT] = { 0 };
	enum kind commonest = METADATA;
	double lost_s = 0;
	note_reads(evidence, &knowledge);
	array_each(access, &evidence->requests) {
		enum kind kind = kind_of(access, &knowledge);
		if (kind == KIND_COUNT || evidence_explains(evidence, access))
			continue;
		examples[kind] = counts[kind]++ ? examples[kind] : access;
		commonest = counts[kind] > counts[commonest] ? kind : commonest;
		claim_cite(claim, access);
		lost_s += access->share_s;
	}
	map_free(&knowledge.known);
	map_free(&knowledge.stems);
	int64_t count = (int64_t)claim->cited.count;
	if (!is_common(evidence, count, LEAST_REQUESTS, LEAST_SHARE))
		return;
	double loose_s = commonest == METADATA ? cite_loose_metadata(evidence, claim) : 0;
	if (loose_s > 0) {
		buffer_printf(
			&claim->message,
			"%s of %s requests only looked for Zarr metadata, and %s of them brought nothing",
			format_count((int64_t)claim->cited.count).text,
			format_requests(evidence).text, format_count(count).text);
		claim_cost(claim, lost_s + loose_s);
		remedy_add(&claim->message, evidence, NEED_CONSOLIDATED_METADATA, NULL, NO_VALUES);
		return;
	}
	if (commonest == METADATA && !is_notable_loss(evidence, time_alone_s(evidence)))
		return;
	buffer_printf(&claim->message, "%s of %s requests brought no data",
		      format_count(count).text, format_requests(evidence).text);
	claim_cost(claim, lost_s);
	if (counts[commonest] < count)
		buffer_printf(&claim->message, "Of those, %s",
			      format_count(counts[commonest]).text);
	else
		buffer_add_text(&claim->message, "They");
	buffer_printf(&claim->message, " %s %s. ", kinds[commonest].name,
		      short_name(examples[commonest]).text);
	if (kinds[commonest].advice)
		buffer_add_text(&claim->message, kinds[commonest].advice);
	else
		remedy_add(&claim->message, evidence, kinds[commonest].need, NULL, NO_VALUES);
}

static const char *file_advice(const char *path)
{
	if (access_is_zarr_metadata(&(struct access){ .name = path }))
		return "Zarr looks for metadata in every folder each time that it lists a group or consolidates the store. Open the store once. If you add groups in a loop, pass consolidated=False and consolidate once at the end.";
	return file_format_of(path) == FORMAT_ZARR
		       ? SPARSE_ADVICE
		       : "List the folder once, and open only what is there.";
}

/* Opens have no rows, and so neither a phase nor a duration. */
static void check_files(const struct evidence *evidence, struct claim *claim)
{
	const struct file *worst = NULL;
	int64_t failed = 0, attempts = 0;
	int64_t counted = 0; /* Like `failed`, but a name that may be a setting counts once. */
	scoped_map struct map folders = { 0 }; /* From which data was read. */
	array_each(file, &evidence->result->ledger.files)
		if (!file->is_code && file->bytes_read > 0)
			map_put(&folders, file->path, folder_length(file->path))->value = file;
	array_each(file, &evidence->result->ledger.files) {
		/* Programs also search many folders for their settings and templates. */
		bool may_be_setting = file_format_of(file->path) == FORMAT_OTHER;
		if (file->is_code ||
		    (may_be_setting && !map_get(&folders, file->path, folder_length(file->path))))
			continue;
		counted += may_be_setting ? file->failed_opens > 0 : MAX(file->failed_opens, 0);
		failed += MAX(file->failed_opens, 0);
		attempts += MAX(file->failed_opens, 0) + MAX(file->opens, 0);
		worst = !worst || file->failed_opens > worst->failed_opens ? file : worst;
	}
	if (!worst || counted < LEAST_FAILED_OPENS ||
	    (double)failed < LEAST_FAILED_SHARE * (double)attempts)
		return;
	buffer_printf(
		&claim->message,
		"%s of the run's %s attempts to open a data file failed, such as for %s. On a cluster's file system each is a round trip to a server. %s",
		format_count(failed).text, format_count(attempts).text,
		short_path(worst->path).text, file_advice(worst->path));
}

const struct rule rule_missing_probes = { "missing-probes", check, FINDING_WASTE,
					  .check_files = check_files, .explains = true };
