#include "capture/ledger/key_follower.h"

#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/random.h"
#include "tests/unit.h"

static char path[] = "/tmp/key_follower_test.XXXXXX";

static void put(const char *mode, const char *text, size_t length)
{
	scoped_stream FILE *log = fopen(path, mode);
	assert_non_null(log);
	assert_int_equal(fwrite(text, 1, length, log), length);
}

static void append(const char *text)
{
	put("a", text, strlen(text));
}

static void rewrite(const char *text)
{
	put("w", text, strlen(text));
}

static void collect(void *user, const char *lines, size_t length)
{
	assert_int_equal(lines[length - 1], '\n');
	buffer_add(user, lines, length);
}

static void assert_reads(struct key_follower *follower, const char *expected)
{
	scoped_buffer struct buffer got = { 0 };
	key_follower_read(follower, collect, &got);
	assert_string_equal(buffer_text(&got), expected);
}

TEST(waits_for_the_file_and_for_whole_lines)
{
	struct key_follower follower = { path };
	rewrite("");
	unlink(path);
	key_follower_skip(&follower);
	assert_reads(&follower, "");
	append("one\ntw");
	assert_reads(&follower, "one\n");
	assert_reads(&follower, "");
	append("o\n");
	assert_reads(&follower, "two\n");
}

TEST(skips_what_earlier_runs_logged)
{
	struct key_follower follower = { path };
	rewrite("old\n");
	key_follower_skip(&follower);
	append("new\n");
	assert_reads(&follower, "new\n");
}

TEST(starts_over_on_a_rewritten_log_of_any_length)
{
	struct key_follower follower = { path };
	rewrite("first\n");
	key_follower_skip(&follower);
	rewrite("equal\n");
	assert_reads(&follower, "equal\n");
	rewrite("a longer one\n");
	assert_reads(&follower, "a longer one\n");
	rewrite("tiny\n");
	assert_reads(&follower, "tiny\n");
}

TEST(gets_past_an_endless_line)
{
	struct key_follower follower = { path };
	size_t junk_bytes = 1 << 20;
	scoped_free char *junk = xcalloc(junk_bytes, 1);
	put("w", junk, junk_bytes);
	assert_reads(&follower, "");
	append("\nkey\n");
	assert_reads(&follower, "\nkey\n");
}

TEST(gives_each_line_once_however_the_writes_are_cut)
{
	struct key_follower follower = { path };
	scoped_buffer struct buffer all = { 0 }, got = { 0 };
	for (int line = 0; line < 5000; line++)
		buffer_printf(&all, "CLIENT_RANDOM %064d %096d\n", line, line);
	rewrite("");
	uint64_t seed = 1;
	for (size_t at = 0, step; at < all.length; at += step) {
		step = 1 + random_next(&seed) % 40000;
		step = step < all.length - at ? step : all.length - at;
		put("a", all.data + at, step);
		key_follower_read(&follower, collect, &got);
	}
	assert_string_equal(buffer_text(&got), buffer_text(&all));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(waits_for_the_file_and_for_whole_lines),
		cmocka_unit_test(skips_what_earlier_runs_logged),
		cmocka_unit_test(starts_over_on_a_rewritten_log_of_any_length),
		cmocka_unit_test(gets_past_an_endless_line),
		cmocka_unit_test(gives_each_line_once_however_the_writes_are_cut),
	};
	scoped_fd int fd = mkstemp(path);
	int failures = fd < 0 ? 1 : cmocka_run_group_tests(tests, NULL, NULL);
	unlink(path);
	return failures;
}
