/*
 * One URL space serves two kinds of client, which disagree only about folders. To S3's, a folder is
 * a bucket or nothing (s3fs would take any other answer for a file's). To the rest it is a page of
 * links, which is how fsspec lists over HTTP.
 */
#include "origin/route.h"

#include <errno.h>
#include <strings.h>
#include <unistd.h>

#include "base/text.h"
#include "base/url.h"
#include "origin/bucket.h"
#include "origin/escape.h"
#include "origin/object.h"

static const char *const bucket_parameters[] = {
	"delimiter", "encoding-type", "list-type", "location", "marker", "max-keys", "prefix", NULL
};

/* Each names another S3 call, whose client would misread an object or a listing as its answer. */
static const char *const other_calls[] = { "acl",	"attributes", "cors",	  "encryption",
					   "lifecycle", "policy",     "tagging",  "uploadId",
					   "uploads",	"versioning", "versions", NULL };

static bool has_any_parameter(const struct request *request, const char *const *names)
{
	for (; *names; names++)
		if (request_parameter(request, *names))
			return true;
	return false;
}

static bool is_from_s3_client(const struct request *request)
{
	const char *agent = request_header(request, "User-Agent");
	const char *authorization = request_header(request, "Authorization");
	array_each(header, &request->headers)
		if (!strncasecmp(header->name, "x-amz-", 6) ||
		    !strncasecmp(header->name, "amz-sdk-", 8))
			return true;
	return (agent && strcasestr(agent, "botocore")) ||
	       (authorization && text_starts_with(authorization, "AWS")) ||
	       has_any_parameter(request, bucket_parameters);
}

static bool names_bucket(const struct request *request)
{
	const char *slash = strchr(request->path, '/');
	return !slash || !slash[1];
}

static bool bucket_exists(const struct folder *folder, const struct request *request)
{
	scoped_free char *bucket = xstrndup(request->path, strcspn(request->path, "/"));
	struct stat status;
	return folder_stat(folder, bucket, &status) == 0 && S_ISDIR(status.st_mode);
}

static enum problem explain(const struct folder *folder, const struct request *request, int cause)
{
	if (cause == EACCES || cause == EPERM)
		return PROBLEM_DENIED;
	if (cause == EMFILE || cause == ENFILE || cause == ENOMEM || cause == EIO)
		return PROBLEM_INTERNAL;
	return is_from_s3_client(request) && !bucket_exists(folder, request) ? PROBLEM_NO_BUCKET
									     : PROBLEM_NO_KEY;
}

/* To the same path plus `path_suffix`, with the same query plus `parameter`, which may be NULL. */
static void redirect(const struct request *request, int status, const char *path_suffix,
		     const char *parameter, struct response *response)
{
	const char *query = strchrnul(request->target, '?');
	response_start(response, status);
	buffer_add_text(&response->head, "Location: /");
	url_escape(&response->head, request->path);
	buffer_printf(&response->head, "%s%s", path_suffix, query);
	if (parameter)
		buffer_printf(&response->head, "%c%s", *query ? '&' : '?', parameter);
	buffer_add_text(&response->head, "\r\n");
}

static void answer_index(struct folder *folder, const struct request *request,
			 struct response *response)
{
	struct buffer *out = &response->text;
	struct listing listing;
	if (folder_list(folder, request->path, &listing) < 0) {
		response_start_problem(response, explain(folder, request, errno));
		return;
	}
	response_start(response, 200);
	response_add_header(response, "Content-Type", "text/html; charset=utf-8");
	buffer_add_text(out, "<!doctype html>\n<title>Index</title>\n<pre>\n");
	array_each(name, &listing.names) {
		buffer_add_text(out, "<a href=\"");
		url_escape(out, *name);
		buffer_add_text(out, "\">");
		escape_markup(out, *name);
		buffer_add_text(out, "</a>\n");
	}
	buffer_add_text(out, "</pre>\n");
	folder_release(folder, &listing);
}

static void answer_folder(struct folder *folder, const struct request *request,
			  struct response *response)
{
	bool at_top = !*request->path;
	if (is_from_s3_client(request)) {
		if (at_top)
			bucket_list_all(folder, response);
		else if (names_bucket(request))
			bucket_answer(folder, request, response);
		else
			response_start_problem(response, PROBLEM_NO_KEY);
	} else if (at_top || text_ends_with(request->path, "/")) {
		answer_index(folder, request, response);
	} else if (request_is_head(request) && names_bucket(request)) {
		/* An unsigned HeadBucket may have nothing to show that it is one. */
		bucket_answer(folder, request, response);
	} else {
		redirect(request, 301, "/", NULL, response);
	}
}

static void answer_path(struct folder *folder, const struct request *request, bool ignore_range,
			struct response *response)
{
	struct stat status;
	int fd = folder_open_entry(folder, request->path, &status);
	if (fd < 0) {
		response_start_problem(response, explain(folder, request, errno));
	} else if (S_ISDIR(status.st_mode)) {
		close(fd);
		answer_folder(folder, request, response);
	} else if (names_bucket(request) && has_any_parameter(request, bucket_parameters)) {
		close(fd);
		response_start_problem(response, PROBLEM_NO_BUCKET);
	} else {
		object_answer_file(request, fd, &status, ignore_range, response);
	}
}

bool route_turn_away(const struct request *request, const struct fate *fate,
		     struct response *response)
{
	if (fate->has[FAULT_ERROR_503])
		response_start_problem(response, PROBLEM_SLOW_DOWN);
	else if (fate->has[FAULT_ERROR_429])
		response_start_problem(response, PROBLEM_TOO_MANY);
	else if (fate->has[FAULT_REDIRECT])
		redirect(request, 307, "", REDIRECTED_PARAMETER "=1", response);
	else if (!text_equal(request->method, "GET") && !request_is_head(request))
		response_start_problem(response, PROBLEM_METHOD);
	return response->status;
}

void route_request(struct folder *folder, const struct request *request, const struct fate *fate,
		   struct response *response)
{
	if (route_turn_away(request, fate, response))
		return;
	if (has_any_parameter(request, other_calls))
		response_start_problem(response, PROBLEM_UNSUPPORTED);
	else
		answer_path(folder, request, fate->has[FAULT_IGNORE_RANGE], response);
}
