/* The same bytes fetched again, whole or in overlapping ranges. */
#include "insight/extents.h"
#include "insight/rules/rule.h"

#define LEAST_BYTES 65536
#define LEAST_BYTE_SHARE 0.2
/* Small objects fetched again and again cost round trips rather than bytes. */
#define LEAST_REQUESTS 8
#define LEAST_REQUEST_SHARE 0.25

struct repeats {
	int64_t bytes, whole_requests;
	double seconds;
	const struct call *worst; /* One for the object with the most repeated bytes. */
};

static struct repeats find_repeats(const struct evidence *evidence)
{
	scoped_extents struct extents extents = { 0 };
	struct repeats repeats = { 0 };
	int64_t object_bytes = 0, worst_bytes = 0;
	extents_gather(&extents, evidence);
	array_each(extent, &extents) {
		if (extent->reached == UNKNOWN)
			object_bytes = 0;
		if (extent->reached <= extent->start)
			continue;
		bool whole = extent->reached >= extent->end;
		int64_t bytes = (whole ? extent->end : extent->reached) - extent->start;
		repeats.bytes += bytes;
		repeats.whole_requests += whole;
		repeats.seconds +=
			extent->call->share_s * (double)bytes / (double)extent->call->bytes;
		object_bytes += bytes;
		/* Objects come in no useful order, so a tie goes to the earlier request. */
		if (object_bytes > worst_bytes ||
		    (object_bytes == worst_bytes && extent->call < repeats.worst)) {
			worst_bytes = object_bytes;
			repeats.worst = extent->call;
		}
	}
	return repeats;
}

static void check(const struct evidence *evidence, struct claim *claim)
{
	struct repeats repeats = find_repeats(evidence);
	bool by_bytes = repeats.bytes >= LEAST_BYTES &&
			(double)repeats.bytes >= LEAST_BYTE_SHARE * (double)evidence->bytes;
	if (!repeats.worst || (!by_bytes && !is_common(evidence, repeats.whole_requests,
						       LEAST_REQUESTS, LEAST_REQUEST_SHARE)))
		return;
	claim->seconds_lost = repeats.seconds;
	claim->bytes_wasted = repeats.bytes;
	if (by_bytes)
		buffer_printf(&claim->message, "%s of the %s fetched had been fetched before",
			      format_bytes((double)repeats.bytes).text,
			      format_bytes((double)evidence->bytes).text);
	else
		buffer_printf(&claim->message, "%s of %s requests brought nothing new",
			      format_count(repeats.whole_requests).text,
			      format_calls(evidence).text);
	buffer_printf(&claim->message, ", most of all from %s; about %s lost. %s",
		      call_path(repeats.worst).text, format_seconds(repeats.seconds).text,
		      repeats.worst->request->range
			      ? "Keep what was read: use a block cache, or a larger chunk cache."
			      : "Cache these objects, or read along the chunks' bounds.");
}

const struct rule rule_duplicate = { "duplicate", check, FINDING_WASTE };
