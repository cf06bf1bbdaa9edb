#include "tests/unit.h"

#include <inttypes.h>
#include <string.h>

#include "origin/range.h"
#include "origin/request.h"

#define scoped_request __attribute__((cleanup(request_free)))

static enum request_state parse(struct request *request, const char *text)
{
	size_t used_bytes;
	return request_parse(request, text, strlen(text), &used_bytes);
}

TEST(a_head_is_partial_until_its_last_byte)
{
	static const char head[] = "\r\nGET http://h//a%20b+c//d?x=1+%2B&flag HTTP/1.1\r\n"
				   "range:  bytes=0-1 \t\r\n\r\n";
	scoped_request struct request request = { 0 };
	scoped_free char *two = xasprintf("%s%s", head, head);
	size_t used_bytes = 0;
	for (size_t length = 0; length < strlen(head); length++)
		assert_int_equal(request_parse(&request, two, length, &used_bytes),
				 REQUEST_PARTIAL);
	assert_int_equal(request_parse(&request, two, strlen(two), &used_bytes), REQUEST_WHOLE);
	assert_int_equal(used_bytes, strlen(head));
	assert_string_equal(request.path, "a b+c/d");
	assert_string_equal(request_parameter(&request, "x"), "1 +");
	assert_string_equal(request_parameter(&request, "flag"), "");
	assert_string_equal(request_header(&request, "Range"), "bytes=0-1");
}

TEST(malformed_heads_are_refused)
{
	static const char *const heads[] = {
		"GET\n\n",
		"GET /\n\n",
		"GET  HTTP/1.1\n\n",
		"GET a HTTP/1.1\n\n",
		"GET /a b HTTP/1.1\n\n",
		"PRI * HTTP/2.0\r\n\r\n",
		"GET /%zz HTTP/1.1\n\n",
		"GET /a%00 HTTP/1.1\n\n",
		"GET /?a=%2 HTTP/1.1\n\n",
		"GET /?\rX:y HTTP/1.1\n\n",
		"GET / HTTP/1.1\nno colon\n\n",
		"GET / HTTP/1.1\nA : b\n\n",
		"GET / HTTP/1.1\nA: b\n folded: c\n\n",
		"\x16\x03\x01",
	};
	scoped_request struct request request = { 0 };
	for (size_t i = 0; i < ARRAY_LENGTH(heads); i++)
		if (parse(&request, heads[i]) != REQUEST_MALFORMED)
			fail_msg("accepted %s", heads[i]);
}

TEST(the_size_limit_is_exact)
{
	scoped_request struct request request = { 0 };
	int room = REQUEST_MOST_BYTES - (int)strlen("GET / HTTP/1.1\n\n");
	scoped_free char *fits = xasprintf("GET /%0*d HTTP/1.1\n\n", room, 0);
	scoped_free char *too_long = xasprintf("GET /%0*d HTTP/1.1\n\n", room + 1, 0);
	assert_int_equal(parse(&request, fits), REQUEST_WHOLE);
	assert_int_equal(parse(&request, too_long), REQUEST_TOO_LARGE);
}

TEST(keep_alive_follows_version_headers_and_body)
{
	static const struct {
		const char *head;
		bool keep_alive;
	} cases[] = {
		{ "GET / HTTP/1.1\n\n", true },
		{ "GET / HTTP/1.1\nContent-Length: 0\n\n", true },
		{ "GET / HTTP/1.0\nConnection: Keep-Alive\n\n", true },
		{ "GET / HTTP/1.0\n\n", false },
		{ "GET / HTTP/1.1\nConnection: TE, Close\n\n", false },
		{ "GET / HTTP/1.1\nContent-Length: 0\nContent-Length: 5\n\n", false },
		{ "GET / HTTP/1.1\nTransfer-Encoding: chunked\n\n", false },
	};
	scoped_request struct request request = { 0 };
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		assert_int_equal(parse(&request, cases[i].head), REQUEST_WHOLE);
		assert_int_equal(request.keep_alive, cases[i].keep_alive);
	}
}

TEST(ranges_of_100_bytes)
{
	static const char *const cases[][2] = {
		{ "bytes=0-0", "0-0 " },
		{ "Bytes=90-", "90-99 " },
		{ "bytes=-10", "90-99 " },
		{ "bytes=-1000", "0-99 " },
		{ "bytes=5-99999999999999999999999", "5-99 " },
		{ "bytes=50-59 ,, 100-200,\t0-9", "50-59 0-9 " },
		{ "bytes=100-", "" },
		{ "bytes=-0", "" },
		{ "bytes=", "ignored" },
		{ "bytes=-", "ignored" },
		{ "bytes=5", "ignored" },
		{ "bytes=5-4", "ignored" },
		{ "bytes=0-1 2-3", "ignored" },
		{ "bytes=+1-2", "ignored" },
		{ "lines=0-1", "ignored" },
	};
	struct range ranges[RANGE_MOST];
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		scoped_buffer struct buffer got = { 0 };
		int count = range_parse(cases[i][0], 100, ranges);
		for (int k = 0; k < count; k++)
			buffer_printf(&got, "%" PRId64 "-%" PRId64 " ", ranges[k].first,
				      ranges[k].last);
		assert_string_equal(count < 0 ? "ignored" : buffer_text(&got), cases[i][1]);
	}
}

TEST(too_many_ranges_are_ignored)
{
	struct range ranges[RANGE_MOST];
	scoped_buffer struct buffer header = { 0 };
	buffer_add_text(&header, "bytes=");
	for (int i = 0; i < RANGE_MOST; i++)
		buffer_add_text(&header, "0-0,");
	assert_int_equal(range_parse(header.data, 1, ranges), RANGE_MOST);
	buffer_add_text(&header, "0-0");
	assert_int_equal(range_parse(header.data, 1, ranges), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_head_is_partial_until_its_last_byte),
		cmocka_unit_test(malformed_heads_are_refused),
		cmocka_unit_test(the_size_limit_is_exact),
		cmocka_unit_test(keep_alive_follows_version_headers_and_body),
		cmocka_unit_test(ranges_of_100_bytes),
		cmocka_unit_test(too_many_ranges_are_ignored),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
