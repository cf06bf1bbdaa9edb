/* What to make of a response that brings an error: another way to ask, or words for the user. */
#include <stdio.h>

#include "base/stretch.h"
#include "base/text.h"
#include "cases/native/stores/location.h"
#include "cases/native/stores/transfer.h"

struct element {
	char text[CLOUD_REGION_BYTES];
};

/* Of the XML in which S3, GCS and Azure explain themselves; empty if there is none. */
static struct element element_after(const struct response *response, const char *tag)
{
	struct element element = { "" };
	const char *start = strstr(response->complaint, tag);
	if (start)
		snprintf(element.text, sizeof element.text, "%.*s",
			 (int)strcspn(start + strlen(tag), "<"), start + strlen(tag));
	return element;
}

/* S3 names the bucket's region when it is asked in another: in a header, or only in the body. */
static bool learn_region(struct transfer *transfer, struct cloud *cloud)
{
	const struct response *response = &transfer->response;
	struct element in_body = element_after(response, "<Region>");
	const char *region = *response->bucket_region ? response->bucket_region : in_body.text;
	bool may_help = location_is_http(transfer->request->range.location)
				? response->status == 400 && transfer->is_signed
				: response->status == 301 || response->status == 307 ||
					  response->status == 400;
	return may_help && !transfer->has_changed_region && !text_equal(region, transfer->region) &&
	       (transfer->has_changed_region = cloud_set_region(cloud, region));
}

/* Old keys that lie forgotten in a profile must not bar the way to a public bucket. */
static bool give_up_keys(struct transfer *transfer, struct cloud *cloud)
{
	struct element code = element_after(&transfer->response, "<Code>");
	if (!transfer->is_signed || !cloud->account.profile ||
	    !stretch_is_one_of(stretch_of(code.text),
			       WORDS("InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken",
				     "InvalidToken")))
		return false;
	snprintf(cloud->rejection, sizeof cloud->rejection, "%s", code.text);
	return true;
}

bool refusal_suggests_another_way(struct transfer *transfer, struct cloud *cloud)
{
	return learn_region(transfer, cloud) || give_up_keys(transfer, cloud);
}

bool refusal_may_mean_missing(const struct transfer *transfer, const struct cloud *cloud)
{
	const struct response *response = &transfer->response;
	return response->status == 403 && transfer->request->range.may_be_missing &&
	       cloud->has_granted && !strcasestr(response->complaint, "expired") &&
	       text_equal(element_after(response, "<Code>").text, "AccessDenied");
}

static void add_hint(struct buffer *out, const struct transfer *transfer, const struct cloud *cloud)
{
	bool is_s3 = text_starts_with(transfer->request->range.location, "s3://");
	if (refusal_may_mean_missing(transfer, cloud))
		buffer_add_text(
			out,
			"; it may just not exist, since that is how a bucket that you may not list answers for a missing object. If the array has chunks that were never written, add --denied-is-missing");
	else if (*cloud->rejection)
		buffer_printf(
			out, "; the keys of the AWS profile '%s' were rejected (%s), so renew them",
			cloud->account.profile, cloud->rejection);
	else if (is_s3 && !transfer->is_signed)
		buffer_add_text(
			out,
			"; check the name. No AWS keys were found; for SSO or a role, 'aws configure export-credentials --format env' prints some");
	else if (transfer->is_signed && !cloud->account.pays)
		buffer_add_text(
			out,
			"; check the name and your credentials. For a requester-pays bucket, set AWS_REQUEST_PAYER=requester");
	else
		buffer_add_text(out, "; check the name, and your credentials or token");
}

enum next_step refusal_explain(struct transfer *transfer, const struct cloud *cloud)
{
	long status = transfer->response.status;
	bool is_passing = status == 408 || status == 429 || (status >= 500 && status != 501);
	struct element code = element_after(&transfer->response, "<Code>");
	scoped_buffer struct buffer hint = { 0 };
	if (status == 401 || status == 403)
		add_hint(&hint, transfer, cloud);
	error_format(&transfer->request->err, is_passing ? EXIT_CANNOT : EXIT_BAD_INPUT,
		     "HTTP %ld%s%s%s", status, *code.text ? " " : "", code.text,
		     buffer_text(&hint));
	return is_passing ? NEXT_TRY_AGAIN : NEXT_FAILED;
}
