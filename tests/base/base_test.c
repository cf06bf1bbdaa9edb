#include <math.h>

#include "base/json.h"
#include "base/map.h"
#include "base/random.h"
#include "base/text.h"
#include "base/units.h"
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

TEST(shortening_counts_columns_not_bytes)
{
	assert_int_equal(text_width("µs 漢字"), 7);
	assert_text(text_shorten("abcdefghij", 5), "ab…ij");
	assert_text(text_shorten("漢字漢字漢字", 7), "漢…漢字");
	assert_text(text_shorten("abc", 3), "abc");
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
		cmocka_unit_test(shortening_counts_columns_not_bytes),
		cmocka_unit_test(json_nodes_know_their_lines),
		cmocka_unit_test(a_map_agrees_with_an_array),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
