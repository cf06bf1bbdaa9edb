/* Requests that bring no data: for what is not there, or for what is known already. */
#include "insight/rules/rule.h"

#define LEAST_REQUESTS 8
#define LEAST_SHARE 0.1

enum kind { MISSING, HEAD, LISTING, KIND_COUNT };

static const struct {
	const char *name, *advice;
} kinds[KIND_COUNT] = {
	[MISSING] = { "for objects that are not there",
		      "Consolidate the metadata, name the format's version, or shard a sparse array." },
	[HEAD] = { "needless HEAD", "Remember sizes, and let a GET's 404 say what is missing." },
	[LISTING] = { "for a listing already seen", "Cache the listing." },
};

/* S3 answers 403 for a missing key to those who may not list the bucket. */
static bool found_nothing(const struct call *call)
{
	int64_t status = call->request->http_status;
	return status == 404 || status == 410 || (status == 403 && call_is_probe(call));
}

static bool asks_what_is_there(const struct call *call)
{
	return call->request->http_status == 200 &&
	       (call_is(call, "HEAD") || call_is_listing(call));
}

/* Marks, among the objects that were asked about, those that were also fetched. */
static void mark_fetched(const struct evidence *evidence, struct map *known)
{
	scoped_map struct map asked = { 0 };
	array_each(call, &evidence->calls)
		if (call->request->http_status == 200 && call_is(call, "HEAD"))
			map_put(&asked, &call->object, sizeof call->object)->value = call;
	array_each(call, &evidence->calls)
		if (call->request->http_status == 200 && !call->request->range &&
		    call_is(call, "GET") && map_get(&asked, &call->object, sizeof call->object) &&
		    !call_is_listing(call))
			map_put(known, &call->object, sizeof call->object)->value = call;
}

static enum kind kind_of(struct call *call, struct map *known)
{
	if (found_nothing(call))
		return MISSING;
	if (!asks_what_is_there(call))
		return KIND_COUNT;
	struct map_entry *entry = map_put(known, &call->object, sizeof call->object);
	bool was_known = entry->value;
	entry->value = call;
	return !was_known ? KIND_COUNT : call_is(call, "HEAD") ? HEAD : LISTING;
}

static void check(const struct evidence *evidence, struct claim *claim)
{
	scoped_map struct map known = { 0 };
	int64_t counts[KIND_COUNT] = { 0 }, count = 0;
	double lost_s = 0;
	mark_fetched(evidence, &known);
	array_each(call, &evidence->calls) {
		enum kind kind = kind_of(call, &known);
		if (kind == KIND_COUNT)
			continue;
		counts[kind]++;
		count++;
		lost_s += call->share_s;
	}
	if (!is_common(evidence, count, LEAST_REQUESTS, LEAST_SHARE))
		return;
	enum kind commonest = MISSING;
	const char *separator = "";
	claim->seconds_lost = lost_s;
	buffer_printf(&claim->message, "%s of %s requests brought no data (",
		      format_count(count).text, format_calls(evidence).text);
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

const struct rule rule_missing_probes = { "missing-probes", check, FINDING_WASTE };
