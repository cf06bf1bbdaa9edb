#include "run/output.h"

#include "base/redact.h"
#include "base/text.h"
#include "tests/unit.h"

#define SECRET "QQQQQQQQQQQQQQQQQQQQQQQQQQQQQQQZ"

static void add_text(struct output *output, const char *text)
{
	output_add(output, text, strlen(text));
}

static void add_filler(struct output *output, size_t bytes)
{
	scoped_free char *filler = xmalloc(bytes + 1);
	memset(filler, ' ', bytes);
	output_add(output, filler, bytes);
}

TEST(short_output_is_kept_whole)
{
	struct output output = OUTPUT_CLOSED;
	output_add(&output, "a\0b\xff\n", 5);
	scoped_free char *tail = output_take_tail(&output);
	assert_string_equal(tail, "a\uFFFDb\uFFFD\n");
	output_close(&output);
}

TEST(a_long_tail_starts_at_a_line)
{
	struct output output = OUTPUT_CLOSED;
	for (int i = 0; i < 100000; i++)
		add_text(&output, "größe\n");
	add_text(&output, "last");
	assert_in_range(output.recent.capacity, 0, 8 * OUTPUT_TAIL_BYTES);
	scoped_free char *tail = output_take_tail(&output);
	assert_true(text_starts_with(tail, "größe\n") && text_ends_with(tail, "\nlast"));
	assert_in_range(strlen(tail), OUTPUT_TAIL_BYTES - 10, OUTPUT_TAIL_BYTES);
	output_close(&output);
}

/* Wherever the secret lies: across the tail's start, or across the start of all that is kept. */
TEST(no_cut_leaves_part_of_a_secret_in_the_tail)
{
	static const size_t cuts[] = { OUTPUT_TAIL_BYTES, OUTPUT_TAIL_BYTES * 3 / 2 };
	for (size_t cut = 0; cut < ARRAY_LENGTH(cuts); cut++)
		for (size_t after = cuts[cut] - 50; after < cuts[cut] + 5; after++) {
			struct output output = OUTPUT_CLOSED;
			scoped_free char *text = xasprintf("%*s?sig=%s%*s", 3 * OUTPUT_TAIL_BYTES,
							   "", SECRET "Z", (int)after, "");
			add_text(&output, text);
			scoped_free char *tail = output_take_tail(&output);
			assert_null(strpbrk(tail, "QZ"));
			output_close(&output);
		}
}

static struct buffer shown;

static void show(const char *text)
{
	buffer_add_text(&shown, text);
}

TEST(the_echo_is_safe_and_loses_nothing)
{
	struct output output = OUTPUT_CLOSED;
	output.echo = show;
	add_text(&output, "\033[31mred\r");
	add_text(&output, "\n10%\r20%\rkey QQQQQQQQ");
	add_text(&output, &SECRET[8]);
	output_drain(&output);
	assert_string_equal(shown.data, "\\x1b[31mred\n10%\n20%\nkey REDACTED\n");

	size_t before = shown.length, secrets = 20000;
	for (size_t i = 0; i < secrets; i++) { /* One endless line. */
		add_text(&output, SECRET);
		add_filler(&output, 5);
		assert_in_range(output.unechoed.length, 0, 100000);
	}
	output_drain(&output);
	assert_null(strpbrk(shown.data, "QZ"));
	assert_int_equal(shown.length - before, secrets * strlen(REDACTED "     ") + 1);
	buffer_free(&shown);
	output_close(&output);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(short_output_is_kept_whole),
		cmocka_unit_test(a_long_tail_starts_at_a_line),
		cmocka_unit_test(no_cut_leaves_part_of_a_secret_in_the_tail),
		cmocka_unit_test(the_echo_is_safe_and_loses_nothing),
	};
	known_secrets_add(SECRET);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
