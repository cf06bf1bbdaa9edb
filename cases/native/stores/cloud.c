#include "cases/native/stores/cloud.h"

#include <curl/curl.h>
#include <stdio.h>

#include "base/strlist.h"
#include "base/text.h"
#include "base/url.h"
#include "cases/native/stores/location.h"

#define LABEL_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-"

void cloud_init(struct cloud *cloud, const struct store_settings *settings)
{
	*cloud = (struct cloud){ *settings };
	account_load(&cloud->account);
	cloud_set_region(cloud, text_or_empty(cloud->account.region));
}

void cloud_free(struct cloud *cloud)
{
	account_free(&cloud->account);
}

bool cloud_set_region(struct cloud *cloud, const char *region)
{
	size_t length = strspn(region, LABEL_LETTERS);
	if (!length || region[length] || length >= sizeof cloud->region)
		return false;
	memcpy(cloud->region, region, length + 1);
	return true;
}

static void add_s3_url(const struct cloud *cloud, const char *path, struct buffer *url)
{
	if (cloud->account.endpoint) {
		location_join(url, cloud->account.endpoint, path);
		return;
	}
	/* A bucket with a dot in its name matches no wildcard certificate: it goes in the path. */
	size_t label = strspn(path, LABEL_LETTERS);
	bool in_host = label && path[label] == '/';
	buffer_printf(url, "https://%.*s%ss3.%s%samazonaws.com%s/", in_host ? (int)label : 0, path,
		      in_host ? "." : "", cloud->region, *cloud->region ? "." : "",
		      text_starts_with(cloud->region, "cn-") ? ".cn" : "");
	url_escape(url, in_host ? path + label + 1 : path);
}

static void add_gs_url(const struct cloud *cloud, const char *path, struct buffer *url)
{
	(void)cloud;
	const char *host = getenv("STORAGE_EMULATOR_HOST");
	host = host && *host ? host : "https://storage.googleapis.com";
	/* Google's own clients take a bare HOST:PORT here. */
	scoped_free char *root = xasprintf("%s%s", location_is_http(host) ? "" : "http://", host);
	location_join(url, root, path);
}

static const struct {
	const char *prefix;
	void (*add_url)(const struct cloud *cloud, const char *path, struct buffer *url);
} schemes[] = { { "s3://", add_s3_url }, { "gs://", add_gs_url }, { "gcs://", add_gs_url } };

int cloud_resolve(const struct cloud *cloud, const char *location, struct buffer *url,
		  struct error *err)
{
	url->length = 0;
	if (location_is_http(location)) {
		buffer_add_text(url, location);
		return 0;
	}
	if (text_starts_with(location, "s3://") && cloud->account.endpoint &&
	    !location_is_http(cloud->account.endpoint))
		return error_input(err, "AWS_ENDPOINT_URL must start with https:// or http://");
	for (size_t i = 0; i < ARRAY_LENGTH(schemes); i++)
		if (text_starts_with(location, schemes[i].prefix)) {
			schemes[i].add_url(cloud, location + strlen(schemes[i].prefix), url);
			return 0;
		}
	return error_input(err,
			   "unknown scheme; give a path, or http://, https://, s3:// or gs://");
}

/* "HOST:PORT" as libcurl will understand it; NULL if it is no URL. The caller frees it. */
static char *authority_of(const char *url)
{
	CURLU *parsed = curl_url();
	char *host = NULL, *port = NULL, *authority = NULL;
	if (parsed && !curl_url_set(parsed, CURLUPART_URL, url, 0) &&
	    !curl_url_get(parsed, CURLUPART_HOST, &host, 0) &&
	    !curl_url_get(parsed, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT))
		authority = xasprintf("%s:%s", host, port);
	curl_free(host);
	curl_free(port);
	curl_url_cleanup(parsed);
	return authority;
}

static bool is_amazon_s3(const char *authority)
{
	if (!text_ends_with(authority, ".amazonaws.com:443") &&
	    !text_ends_with(authority, ".amazonaws.com:80") &&
	    !text_ends_with(authority, ".amazonaws.com.cn:443"))
		return false;
	scoped_strlist struct strlist labels = { 0 };
	strlist_split(&labels, authority, '.');
	array_each(label, &labels)
		if (text_starts_with(*label, "s3-") || text_equal(*label, "s3"))
			return true;
	return false;
}

bool cloud_should_sign(const struct cloud *cloud, const char *url)
{
	const char *query = strchr(url, '?');
	if (*cloud->rejection || !cloud->account.key_id || !cloud->account.secret ||
	    (query && strcasestr(query, "Signature=")))
		return false;
	scoped_free char *authority = authority_of(url);
	scoped_free char *endpoint =
		cloud->account.endpoint ? authority_of(cloud->account.endpoint) : NULL;
	return authority && (text_equal(authority, endpoint) || is_amazon_s3(authority));
}

/* BUCKET.s3.REGION.amazonaws.com, or with "s3-REGION" or "s3.dualstack.REGION". */
void cloud_signing_region(const struct cloud *cloud, const char *url,
			  char region[CLOUD_REGION_BYTES])
{
	scoped_free char *authority = authority_of(url);
	const char *named = NULL;
	if (authority && is_amazon_s3(authority)) {
		char *domain = authority;
		for (char *at = authority; (at = strstr(at, ".amazonaws.com")); at++)
			domain = at;
		*domain = '\0';
		named = strrchr(authority, '.') ? strrchr(authority, '.') + 1 : authority;
		named += text_starts_with(named, "s3-") ? strlen("s3-") : 0;
	}
	/* Unlike "s3", "accelerate" and "external-1", a region has two hyphens. */
	if (!named || strchr(named, '-') == strrchr(named, '-'))
		named = *cloud->region ? cloud->region : "us-east-1";
	snprintf(region, CLOUD_REGION_BYTES, "%s", named);
}
