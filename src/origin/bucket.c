#include "origin/bucket.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "base/url.h"
#include "origin/escape.h"
#include "origin/keys.h"
#include "origin/object.h"

#define NAMESPACE " xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\""
#define PAGE_MOST_KEYS 1000
#define LATEST_DATE_S (INT64_MAX / NS_PER_S)

typedef void escape_fn(struct buffer *out, const char *text);

/* Leaves the element out if there is no text. */
static void add_element(struct buffer *out, const char *name, const char *text, escape_fn *escape)
{
	if (!text)
		return;
	buffer_printf(out, "<%s>", name);
	escape(out, text);
	buffer_printf(out, "</%s>", name);
}

/* In whole seconds, to agree with Last-Modified. */
static void add_date(struct buffer *out, const char *name, const struct stat *status)
{
	int64_t date_s = MIN(MAX(status->st_mtime, 0), LATEST_DATE_S);
	add_element(out, name, clock_format_date(date_s * NS_PER_S).text, escape_markup);
}

void bucket_list_all(struct folder *folder, struct response *response)
{
	struct buffer *out = &response->text;
	struct listing listing;
	if (folder_list(folder, "", &listing) < 0) {
		response_start_problem(response, PROBLEM_DENIED);
		return;
	}
	response_start_xml(response, 200);
	buffer_add_text(out, "<ListAllMyBucketsResult" NAMESPACE
			     "><Owner><ID>netbench</ID></Owner><Buckets>");
	array_each(name, &listing.names) {
		struct stat status;
		if (!text_ends_with(*name, "/") || folder_stat(folder, *name, &status) < 0)
			continue;
		scoped_free char *bucket = xstrndup(*name, strlen(*name) - 1);
		buffer_add_text(out, "<Bucket>");
		add_element(out, "Name", bucket, escape_markup);
		add_date(out, "CreationDate", &status);
		buffer_add_text(out, "</Bucket>");
	}
	buffer_add_text(out, "</Buckets></ListAllMyBucketsResult>\n");
	folder_release(folder, &listing);
}

static void add_keys(struct buffer *out, const struct key_page *page, escape_fn *escape)
{
	array_each(key, &page->keys) {
		if (key->is_prefix)
			continue;
		buffer_add_text(out, "<Contents>");
		add_element(out, "Key", key->name, escape);
		add_date(out, "LastModified", &key->status);
		buffer_printf(out,
			      "<ETag>%s</ETag><Size>%" PRId64 "</Size>"
			      "<StorageClass>STANDARD</StorageClass></Contents>",
			      object_etag(&key->status).text, (int64_t)key->status.st_size);
	}
	array_each(key, &page->keys) {
		if (!key->is_prefix)
			continue;
		buffer_add_text(out, "<CommonPrefixes>");
		add_element(out, "Prefix", key->name, escape);
		buffer_add_text(out, "</CommonPrefixes>");
	}
}

static const char *parameter_or(const struct request *request, const char *name,
				const char *otherwise)
{
	const char *value = request_parameter(request, name);
	return value ? value : otherwise;
}

static bool is_version_2(const struct request *request)
{
	return text_equal(request_parameter(request, "list-type"), "2");
}

/* A continuation token is the page's last name, URL-encoded so that XML can carry any name. */
static void add_paging(struct buffer *out, const struct request *request,
		       const struct key_page *page, escape_fn *escape)
{
	const char *last = page->truncated ? page->keys.items[page->keys.count - 1].name : NULL;
	add_element(out, "IsTruncated", last ? "true" : "false", escape_markup);
	if (!is_version_2(request)) {
		add_element(out, "Marker", parameter_or(request, "marker", ""), escape);
		add_element(out, "NextMarker", last, escape);
		return;
	}
	buffer_printf(out, "<KeyCount>%zu</KeyCount>", page->keys.count);
	add_element(out, "StartAfter", request_parameter(request, "start-after"), escape);
	add_element(out, "ContinuationToken", request_parameter(request, "continuation-token"),
		    escape_markup);
	add_element(out, "NextContinuationToken", last, url_escape);
}

/* Where the page starts; NULL for a token that is not one of ours. The caller frees it. */
static char *read_start(const struct request *request)
{
	if (!is_version_2(request))
		return xstrdup(parameter_or(request, "marker", ""));
	scoped_free char *token = xstrdup(parameter_or(request, "continuation-token", ""));
	if (!*token)
		return xstrdup(parameter_or(request, "start-after", ""));
	return url_unescape(token) ? take(token) : NULL;
}

static void list_objects(struct folder *folder, const struct request *request,
			 struct response *response)
{
	scoped_free char *name = xstrndup(request->path, strcspn(request->path, "/"));
	scoped_free char *bucket = xasprintf("%s/", name);
	scoped_free char *after = read_start(request);
	const char *encoding = request_parameter(request, "encoding-type");
	const char *most = request_parameter(request, "max-keys");
	int64_t most_keys = PAGE_MOST_KEYS;
	if (!after || (most && (!parse_integer(most, &most_keys) || most_keys < 0)) ||
	    (encoding && !text_equal(encoding, "url"))) {
		response_start_problem(response, PROBLEM_ARGUMENT);
		return;
	}
	struct key_query query = { bucket, parameter_or(request, "prefix", ""),
				   parameter_or(request, "delimiter", ""), after,
				   (size_t)MIN(most_keys, PAGE_MOST_KEYS) };
	scoped_key_page struct key_page page = { 0 };
	keys_list(folder, &query, &page);

	struct buffer *out = &response->text;
	escape_fn *escape = encoding ? url_escape : escape_markup;
	response_start_xml(response, 200);
	buffer_add_text(out, "<ListBucketResult" NAMESPACE ">");
	add_element(out, "Name", name, escape_markup);
	add_element(out, "Prefix", query.prefix, escape);
	add_element(out, "Delimiter", *query.delimiter ? query.delimiter : NULL, escape);
	add_element(out, "EncodingType", encoding, escape_markup);
	buffer_printf(out, "<MaxKeys>%zu</MaxKeys>", query.most_keys);
	add_paging(out, request, &page, escape);
	add_keys(out, &page, escape);
	buffer_add_text(out, "</ListBucketResult>\n");
}

void bucket_answer(struct folder *folder, const struct request *request, struct response *response)
{
	if (request_is_head(request)) {
		response_start(response, 200);
	} else if (request_parameter(request, "location")) {
		response_start_xml(response, 200);
		buffer_add_text(&response->text, "<LocationConstraint" NAMESPACE "/>\n");
	} else {
		list_objects(folder, request, response);
	}
	response_add_header(response, "x-amz-bucket-region", "us-east-1");
}
