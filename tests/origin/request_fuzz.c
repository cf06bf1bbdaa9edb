/* A client's bytes through the parser, the routes and the faults, against a small folder. */
#include <assert.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "origin/range.h"
#include "origin/route.h"

#define FILE_TEXT "0123456789abcdefghijklmnopqrstuvwxyz"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct folder folder;
static char root[] = "/tmp/netbench-fuzz-XXXXXX";

static void remove_folder(void)
{
	folder_close(&folder);
	remove_tree(root);
}

static void make_folder(void)
{
	struct error err;
	if (!mkdtemp(root) || folder_open(&folder, root, &err) < 0)
		abort();
	atexit(remove_folder);
	scoped_free char *sub = xasprintf("%s/bucket/sub", root);
	scoped_free char *path = xasprintf("%s/bucket/file", root);
	scoped_stream FILE *file = make_folders(sub, 0700) < 0 ? NULL : fopen(path, "w");
	if (!file || fputs(FILE_TEXT, file) < 0 ||
	    symlinkat(path, folder.fd, "bucket/sub/<a>") < 0 ||
	    symlinkat("..", folder.fd, "bucket/sub/up") < 0)
		abort();
}

static void check_ranges(const char *header, int64_t size_bytes)
{
	struct range ranges[RANGE_MOST];
	for (int i = range_parse(header, size_bytes, ranges) - 1; i >= 0; i--)
		assert(0 <= ranges[i].first && ranges[i].first <= ranges[i].last &&
		       ranges[i].last < size_bytes);
}

static void check_response(const struct request *request, bool redirect)
{
	struct response response = RESPONSE_EMPTY;
	route_request(&folder, request, &(struct fate){ .has[FAULT_REDIRECT] = redirect },
		      &response);
	response_finish(&response, request, request->keep_alive);
	/* Nothing that the client wrote may end the head early. */
	assert(strstr(response.head.data, "\r\n\r\n") ==
	       response.head.data + response.head.length - 4);
	while (response.left_bytes) {
		struct piece piece = response_peek(&response, 4096);
		size_t source_bytes = piece.text ? piece.text->length : strlen(FILE_TEXT);
		assert(piece.length > 0 && (size_t)(piece.offset + piece.length) <= source_bytes);
		response_advance(&response, piece.length);
	}
	response_free(&response);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct request request = { 0 };
	if (!folder.path)
		make_folder();
	for (size_t used = 0;
	     request_parse(&request, (const char *)data, size, &used) == REQUEST_WHOLE;
	     data += used, size -= used) {
		assert(used > 0 && used <= size && request.path[0] != '/');
		array_each(header, &request.headers) {
			check_ranges(header->value, 0);
			check_ranges(header->value, INT64_MAX);
		}
		check_response(&request, false);
		check_response(&request, true);
	}
	request_free(&request);
	return 0;
}
