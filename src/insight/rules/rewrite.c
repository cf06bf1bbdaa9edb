/* Objects and files that are written again and again, mostly to change a part of them. */
#include "insight/rules/rule.h"

#define LEAST_WRITES 4
#define LEAST_SHARE 0.25 /* Of the writes. */

static bool is_whole_write(const struct access *access)
{
	return access->outcome == OUTCOME_OK && text_equal(access->request->method, "PUT") &&
	       !strstr(access->name, "comp="); /* Azure appends a block or a page that way. */
}

static void check(const struct evidence *evidence, struct claim *claim)
{
	scoped_map struct map firsts = { 0 }, lasts = { 0 }; /* Each object's writes. */
	int64_t writes = 0, again = 0, reads = 0, bytes = 0;
	double lost_s = 0, metadata_s = 0;
	array_each(access, &evidence->requests) {
		if (access->kind != ACCESS_WRITE || !is_whole_write(access))
			continue;
		struct map_entry *first = map_put(&firsts, &access->object, sizeof access->object);
		writes++;
		if (first->value) {
			map_put(&lasts, &access->object, sizeof access->object)->value = access;
			again++;
		} else {
			first->value = access;
		}
	}
	if (again < LEAST_WRITES || (double)again < LEAST_SHARE * (double)writes)
		return;
	/* Written once and whole, an object needs nothing that came before its last write. */
	array_each(access, &evidence->requests) {
		const struct access *last = map_get(&lasts, &access->object, sizeof access->object);
		if (!last || access >= last)
			continue;
		claim_cite(claim, access);
		reads += access->kind == ACCESS_READ;
		bytes += access->bytes;
		lost_s += access->share_s;
		metadata_s += access_is_zarr_metadata(access) ? access->share_s : 0;
	}
	const struct access *example = claim_example(claim);
	int64_t objects = (int64_t)lasts.count;
	claim->bytes_wasted = bytes;
	if (objects > 1)
		buffer_printf(&claim->message, "%s objects such as ", format_count(objects).text);
	buffer_printf(&claim->message, "%s %s %s %s times%s", short_name(example).text,
		      objects > 1 ? "were" : "was",
		      reads >= again / 2 ? "read and written back" : "written",
		      format_count(again + objects).text, objects > 1 ? " in all" : "");
	claim_cost(claim, lost_s);
	if (metadata_s > lost_s / 2)
		buffer_add_text(
			&claim->message,
			"Zarr rewrites its metadata for each change. Set all attributes in one call, create arrays at their final size, and consolidate the metadata once at the end.");
	else
		remedy_add(&claim->message, evidence, NEED_WHOLE_WRITES, example->name, NO_VALUES);
	if (reads >= again / 2)
		buffer_add_text(
			&claim->message,
			" Do not make these updates in parallel: they would overwrite each other.");
}

static void check_files(const struct evidence *evidence, struct claim *claim)
{
	const struct file_use *worst = NULL;
	int64_t count = 0, reads = 0, bytes = 0;
	double lost_s = 0;
	array_each(use, &evidence->files) {
		if (!file_use_is_rewriting(use))
			continue;
		count++;
		reads += use->read_back.reads;
		bytes += use->read_back.bytes;
		lost_s += use->read_back.seconds;
		worst = !worst || use->read_back.bytes > worst->read_back.bytes ? use : worst;
	}
	lost_s = fmin(lost_s, evidence->wall_s);
	if (!worst || reads < LEAST_WRITES || !is_notable_loss(evidence, lost_s))
		return;
	array_each(access, &evidence->file_accesses)
		if (file_use_is_rewriting(&evidence->files.items[access->object]))
			claim_cite(claim, access);
	const char *path = worst->file->path;
	claim->seconds_lost = lost_s;
	claim->bytes_wasted = 2 * bytes;
	buffer_add_text(&claim->message, "In ");
	if (count > 1)
		buffer_printf(&claim->message, "%s files such as ", format_count(count).text);
	buffer_printf(&claim->message,
		      "%s, data was read and written back %s times, which cost up to %s. ",
		      short_path(path).text, format_count(reads).text, format_seconds(lost_s).text);
	remedy_add(&claim->message, evidence,
		   file_format_of(path) == FORMAT_ZARR ? NEED_WHOLE_WRITES : NEED_WRITE_CACHE, path,
		   (struct remedy_values){ chunk_cache_bytes(worst->end) });
}

const struct rule rule_rewrite = { "rewrite",	     check,
				   FINDING_WASTE,    .check_files = check_files,
				   .explains = true, .implies = &rule_latency_bound };
