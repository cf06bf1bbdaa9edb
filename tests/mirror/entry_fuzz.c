/* Any bytes as a mirror's file: it is read, answered from, and added to. */
#include <assert.h>
#include <fcntl.h>
#include <string.h>

#include "base/files.h"
#include "mirror/writing.h"
#include "origin/mirror/held.h"

#define URL "http://host/object"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char root[] = "/tmp/netbench-fuzz-XXXXXX";

static void remove_folder(void)
{
	remove_tree(root);
}

static void check_answer(struct mirror_source *source, const char *text, size_t file_bytes)
{
	struct request request = { 0 };
	struct question question;
	struct response response = RESPONSE_EMPTY;
	struct shortfall shortfall = { 0 };
	size_t used;
	if (request_parse(&request, text, strlen(text), &used) != REQUEST_WHOLE ||
	    !question_read(&question, &request, false, 0))
		abort();
	if (held_answer(source, &question, false, &response, &shortfall) <= HELD_START) {
		response_finish(&response, &request, true);
		/* Nothing in the file may end the head early. */
		assert(strstr(response.head.data, "\r\n\r\n") ==
		       response.head.data + response.head.length - 4);
	}
	while (response.left_bytes) {
		struct piece piece = response_peek(&response, INT64_MAX);
		assert(piece.length > 0 && piece.offset >= 0);
		assert((size_t)(piece.offset + piece.length) <=
		       (piece.text ? piece.text->length : file_bytes));
		response_advance(&response, piece.length);
	}
	head_free(&shortfall.version);
	response_free(&response);
	question_free(&question);
	request_free(&request);
}

/* Whatever the file was, it then holds what was added. */
static void check_adding(struct mirror *mirror, struct mirror_key key)
{
	struct head head = { 200, 20 };
	char bytes[20] = "";
	bool was_other;
	struct addition addition = { key, URL, &head, .offset = 2, .length = 15, .bytes = bytes };
	assert(mirror_add(mirror, &addition, &was_other) == 0);
	assert(mirror_read(mirror, URL, 2, 15, bytes) && mirror_size(mirror, URL) == 20);
}

static void try_as(struct mirror_key key, const uint8_t *data, size_t size)
{
	struct mirror_source source = MIRROR_SOURCE_CLOSED;
	struct error err;
	char bytes[8];
	source.offline = true;
	if (mirror_open(&source.mirror, root, true, &err) < 0)
		abort();
	scoped_fd int fd =
		openat(source.mirror.folder_fd, key.text, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	if (write_all(fd, data, size) < 0)
		abort();
	check_answer(&source, "GET " URL " HTTP/1.1\r\n\r\n", size);
	check_answer(&source, "HEAD " URL " HTTP/1.1\r\n\r\n", size);
	check_answer(&source, "GET " URL " HTTP/1.1\r\nRange: bytes=3-9,-2\r\n\r\n", size);
	mirror_read(&source.mirror, URL, 3, sizeof bytes, bytes);
	check_adding(&source.mirror, key_of_url(URL));
	mirror_remove(&source.mirror, &key);
	key = key_of_url(URL);
	mirror_remove(&source.mirror, &key);
	mirror_source_close(&source);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static bool has_folder;
	if (!has_folder && (!mkdtemp(root) || atexit(remove_folder)))
		abort();
	has_folder = true;
	struct mirror_key key = key_of_url(URL);
	try_as(key, data, size);
	try_as(key_of_reply(&key, "GET"), data, size);
	return 0;
}
