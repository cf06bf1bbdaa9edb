/* Objects that are written again and again, mostly to change a part of them. */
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

const struct rule rule_rewrite = { "rewrite", check, FINDING_WASTE, .explains = true,
				   .implies = &rule_latency_bound };
