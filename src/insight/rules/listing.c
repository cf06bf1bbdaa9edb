/* Time spent finding out which objects there are. */
#include "insight/rules/rule.h"

#define LEAST_REQUESTS 4
#define LEAST_S 0.5 /* For fewer requests than that. */

/* S3's two versions, Azure, and Google Cloud Storage. */
static bool is_later_page(const struct access *access)
{
	return strstr(access->name, "continuation-token=") || strstr(access->name, "marker=") ||
	       strstr(access->name, "pageToken=");
}

static void check(const struct evidence *evidence, struct claim *claim)
{
	int64_t pages = 0, bytes = 0, metadata = 0;
	double lost_s = 0;
	array_each(access, &evidence->requests) {
		metadata += access->kind == ACCESS_READ && access->outcome == OUTCOME_OK &&
			    access_is_zarr_metadata(access);
		if (access->kind != ACCESS_LISTING || access->outcome != OUTCOME_OK ||
		    evidence_explains(evidence, access))
			continue;
		claim_cite(claim, access);
		pages += is_later_page(access);
		bytes += access->bytes;
		lost_s += access->share_s;
	}
	int64_t count = (int64_t)claim->cited.count;
	bool paged = pages >= count / 2 && pages;
	/* A lone address that ends in a slash may as well be a web page. */
	if (!is_notable_loss(evidence, lost_s) ||
	    (count < LEAST_REQUESTS &&
	     (lost_s < LEAST_S || count == (int64_t)evidence->requests.count)))
		return;
	claim->bytes_wasted = bytes;
	buffer_printf(&claim->message, "%s request%s only %s, and brought %s of names",
		      format_count(count).text, plural(count),
		      paged	  ? "paged through a listing"
		      : count > 1 ? "listed folders"
				  : "listed a folder",
		      format_bytes((double)bytes).text);
	claim_cost(claim, lost_s);
	if (paged)
		buffer_add_text(
			&claim->message,
			"Each page has to wait for the one before, so threads cannot help. ");
	remedy_add(&claim->message, evidence,
		   !paged && metadata >= count ? NEED_CONSOLIDATED_METADATA : NEED_NO_LISTING, NULL,
		   NO_VALUES);
}

const struct rule rule_listing = { "listing", check, FINDING_WASTE, .explains = true,
				   .implies = &rule_latency_bound };
