#include <math.h>

#include "base/json.h"
#include "base/map.h"
#include "base/random.h"
#include "base/redact.h"
#include "base/text.h"
#include "base/units.h"
#include "base/url_identity.h"
#include "tests/unit.h"

/* Takes over `got`. */
static void assert_text(char *got, const char *expected)
{
	assert_string_equal(got, expected);
	free(got);
}

TEST(amounts_round_into_the_next_unit)
{
	assert_string_equal(format_seconds(0.00085).text, "850 µs");
	assert_string_equal(format_seconds(0.0009996).text, "1.00 ms");
	assert_string_equal(format_seconds(0.9996).text, "1.00 s");
	assert_string_equal(format_seconds(125).text, "2 min 05 s");
	assert_string_equal(format_seconds(NAN).text, "-");
	assert_string_equal(format_seconds_spread(0.112, 0.004).text, "112 ms ± 4");
	assert_string_equal(format_bytes(999).text, "999 B");
	assert_string_equal(format_bytes(999600).text, "1.00 MB");
	assert_string_equal(format_bytes(16777216).text, "16.8 MB");
	assert_string_equal(format_count(1234567).text, "1,234,567");
	assert_string_equal(format_count(-1).text, "-");
}

TEST(sizes_and_durations_parse_whole_or_not_at_all)
{
	static const char *const bad[] = {
		"", "x", "-1", "1e99", "0x10", "nan", "5 apples", "1KBB"
	};
	int64_t bytes;
	double seconds;
	assert_true(parse_size("64KiB", &bytes) && bytes == 65536);
	assert_true(parse_size("1.5 GB", &bytes) && bytes == 1500000000);
	assert_true(parse_size("2M", &bytes) && bytes == 2097152);
	assert_true(parse_duration("250ms", &seconds) && seconds == 0.25);
	assert_true(parse_duration("2min", &seconds) && seconds == 120);
	for (size_t i = 0; i < ARRAY_LENGTH(bad); i++)
		assert_false(parse_size(bad[i], &bytes) || parse_duration(bad[i], &seconds));
}

TEST(no_control_character_reaches_a_terminal)
{
	assert_text(text_printable("a\033[2J\r\xc2\x9b\xff\nµ", KEEP_ONE_LINE),
		    "a\\x1b[2J\\x0d\\x9b\\xff\\nµ");
	assert_text(text_printable("a\n\tb", KEEP_LINES), "a\n\tb");
	assert_text(text_from_bytes("a\0\xc0\x80z", 5), "a\uFFFD\uFFFD\uFFFDz");
}

TEST(code_points_become_utf8)
{
	static const uint32_t points[] = { 'a',	    0xb5,     0x7ff,  0x800,   0xffff,
					   0x10000, 0x10ffff, 0xd800, 0x110000 };
	struct buffer out = { 0 };
	for (size_t i = 0; i < ARRAY_LENGTH(points); i++)
		buffer_add_utf8(&out, points[i]);
	assert_text(buffer_take(&out), "a\u00b5\u07ff\u0800\uffff\U00010000\U0010ffff\ufffd\ufffd");
}

TEST(an_objects_identity_leaves_out_only_signature_and_credentials)
{
	static const char *const cases[][2] = {
		{ "http://h/value?select=1", NULL },
		{ "http://h/value?token=abc&select=2", "http://h/value?select=2" },
		{ "http://h/value?select=2&api_key=REDACTED", "http://h/value?select=2" },
		{ "http://h/v?date=2020-01-01&st=4&token=abc", "http://h/v?date=2020-01-01&st=4" },
		{ "https://ann:p@ss@h/a@b?c=d@e", "https://h/a@b?c=d@e" },
		{ "https://h/k?versionId=7&X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Credential=A%2F1&X-Amz-Date=2&X-Amz-Expires=60&X-Amz-SignedHeaders=host&X-Amz-Security-Token=t&X-Amz-Signature=f0&partNumber=2",
		  "https://h/k?versionId=7&partNumber=2" },
		{ "https://h/k?AWSAccessKeyId=A&Signature=s%3D&Expires=17", "https://h/k" },
		{ "https://h/k?Policy=e30_&Signature=REDACTED&Key-Pair-Id=K", "https://h/k" },
		{ "https://h/k?x-goog-algorithm=G&x-goog-date=2&x-goog-signature=f0&generation=5",
		  "https://h/k?generation=5" },
		{ "https://h/c?sv=2022&sp=r&st=1&se=2&sr=b&snapshot=9&skoid=o&sig=ab%2F",
		  "https://h/c?snapshot=9" },
		{ "http://h/?list-type=2&continuation-token=abc&pageToken=d&NextToken=e", NULL },
		{ "http://h/o?key=0123456789abcdef0123&sig_level=0.01&token_count=3&sig=0.5",
		  NULL },
		{ "http://h/o?Expires=1&Policy=keep&uploads", NULL },
		{ "/o?", "/o" },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
		assert_text(url_identity(cases[i][0]), cases[i][1] ? cases[i][1] : cases[i][0]);
	assert_true(url_identity_hash("http://h/v?a=1&sig=x") ==
		    url_identity_hash("http://h/v?a=1"));
	assert_true(url_identity_hash("http://h/v?a=1&sig=x") !=
		    url_identity_hash("http://h/v?a=2&sig=x"));
}

TEST(shortening_counts_columns_not_bytes)
{
	assert_int_equal(text_width("µs 漢字"), 7);
	assert_text(text_shorten("abcdefghij", 5), "ab…ij");
	assert_text(text_shorten("漢字漢字漢字", 7), "漢…漢字");
	assert_text(text_shorten("abc", 3), "abc");
}

TEST(secrets_are_hidden_and_the_rest_is_kept)
{
	static const char *const cases[][2] = {
		{ "https://a.example/c?sv=2022&sig=ab%2Fc&sp=r",
		  "https://a.example/c?sv=2022&sig=REDACTED&sp=r" },
		{ "/k?X-Amz-Credential=A%2F1&X-Amz-Date=2&X-Amz-Signature=f0",
		  "/k?X-Amz-Credential=REDACTED&X-Amz-Date=2&X-Amz-Signature=REDACTED" },
		{ "/k?X-Goog-Signature=f0 next", "/k?X-Goog-Signature=REDACTED next" },
		{ "http://ann:p@ss@host/x", "http://ann:REDACTED@host/x" },
		{ "AWS_SECRET_ACCESS_KEY=abc cmd", "AWS_SECRET_ACCESS_KEY=REDACTED cmd" },
		{ "-H 'Authorization: Bearer abc' x", "-H 'Authorization: REDACTED' x" },
		{ "AZURE_FILE_SAS_TOKEN=abc", "AZURE_FILE_SAS_TOKEN=REDACTED" },
		{ "{\"Authorization\": \"Bearer a\\\"b\", \"n\": \"1\"}",
		  "{\"Authorization\": \"REDACTED\", \"n\": \"1\"}" },
		{ "{'key':'id','secret':'a b'}", "{'key':'id','secret':'REDACTED'}" },
		{ "[\"{\\\"SecretAccessKey\\\":\\\"abc\\\"}\"]",
		  "[\"{\\\"SecretAccessKey\\\":\\\"REDACTED\\\"}\"]" },
		{ "open(url, token='abc')", "open(url, token='REDACTED')" },
		{ "aws_secret_access_key = wJalrXUtnFEMI/K7MDENG+\n",
		  "aws_secret_access_key = REDACTED\n" },
		{ "/in?to=%2Fk%3Fsig%3Dab%252F%26sp%3Dr", "/in?to=%2Fk%3Fsig%3DREDACTED%26sp%3Dr" },
		{ "/o?key=AIzaSyD-0123456789abcdef", "/o?key=REDACTED" },
		{ "/o?key=chunk1&key=array/c/0/0/1/2/3/4", NULL },
		{ "token = next(tokens); invalid token: unexpected end", NULL },
		{ "[\"--token=\", \"x\"] {\"token\": \"{env:T}\"} {'token': 'anon'}", NULL },
		{ "{'Authorization':  b'Bearer a\"b'}", "{'Authorization':  b'REDACTED'}" },
		{ "bad signature: /data/sub-01/session.nwb", NULL },
		{ "Unexpected token: '<' in signature=\"(n)->()\"", NULL },
		{ "token = self._default_token_provider", NULL },
		{ "AWS_WEB_IDENTITY_TOKEN_FILE=/x", NULL },
		{ "abfs://container@account/x", NULL },
		{ "http://[::1]:80/?list-type=2&continuation-token=abc", NULL },
		{ "{url}?sig={env:SIG} signal=11 TOKENIZERS_PARALLELISM=false", NULL },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
		assert_text(redact_text(cases[i][0]), cases[i][1] ? cases[i][1] : cases[i][0]);
}

TEST(a_remembered_secret_is_hidden_when_it_stands_alone)
{
	redact_remember_environment(
		(char *[]){ "MY_TOKEN=tops3cret", "HOME=/home/ann", "URL=/x?sig=a%2Bbcdef", NULL });
	assert_text(redact_text("tops3cret in /home/ann, a+bcdef"),
		    "REDACTED in /home/ann, REDACTED");
}

TEST(curls_logins_and_cookies_are_remembered)
{
	redact_remember_arguments(
		(char *[]){ "other", "-b", "1048576", "-url=host:8080/data", NULL });
	redact_remember_arguments((char *[]){ "/bin/curl", "-uann:first-one", "-sb",
					      "id=second-one", "--oauth2-bearer", "third-one",
					      "--user=ann:first-one-too", NULL });
	assert_text(
		redact_text("first-one-too id=second-one third-one first-one 1048576 8080/data"),
		"REDACTED REDACTED REDACTED REDACTED 1048576 8080/data");
}

TEST(json_nodes_know_their_lines)
{
	static const char text[] =
		"\xef\xbb\xbf\xef\xbb\xbf// {\n{\"a\":\f[1, \"]\\\"\", {}, NaN,],\n /* \n */ \"b\":\n{\"c\": null},}";
	scoped_json_file struct json_file file = { 0 };
	struct error err = { .message = "here" };
	assert_int_equal(json_file_parse(&file, "f.json", text, strlen(text), &err), 0);
	assert_text(json_print(file.root), "{\"a\":[1,\"]\\\"\",{},\"NaN\"],\"b\":{\"c\":null}}");
	json_file_locate(&file, json_get(json_get(file.root, "b"), "c"), &err);
	assert_string_equal(err.message, "f.json:5: here");
}

TEST(a_map_agrees_with_an_array)
{
	enum { KEYS = 500 };
	scoped_map struct map map = { 0 };
	bool present[KEYS] = { 0 };
	uint64_t seed = 1;
	for (int i = 0; i < 20000; i++) {
		uint64_t key = random_below(&seed, KEYS);
		assert_int_equal(map_get(&map, &key, sizeof key) != NULL, present[key]);
		if ((present[key] = random_below(&seed, 2)))
			map_put(&map, &key, sizeof key)->value = present;
		else
			map_remove(&map, &key, sizeof key);
	}
	size_t walked = 0, expected = 0;
	for (struct map_entry *entry = NULL; (entry = map_next(&map, entry));)
		walked++;
	for (int key = 0; key < KEYS; key++)
		expected += present[key];
	assert_int_equal(walked, expected);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(amounts_round_into_the_next_unit),
		cmocka_unit_test(sizes_and_durations_parse_whole_or_not_at_all),
		cmocka_unit_test(no_control_character_reaches_a_terminal),
		cmocka_unit_test(code_points_become_utf8),
		cmocka_unit_test(an_objects_identity_leaves_out_only_signature_and_credentials),
		cmocka_unit_test(shortening_counts_columns_not_bytes),
		cmocka_unit_test(secrets_are_hidden_and_the_rest_is_kept),
		cmocka_unit_test(a_remembered_secret_is_hidden_when_it_stands_alone),
		cmocka_unit_test(curls_logins_and_cookies_are_remembered),
		cmocka_unit_test(json_nodes_know_their_lines),
		cmocka_unit_test(a_map_agrees_with_an_array),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
