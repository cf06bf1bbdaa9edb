#include "run/marks.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "tests/unit.h"

#define ZERO_NS (10 * NS_PER_S)
#define NOW_NS (15 * NS_PER_S)

#define scoped_report __attribute__((cleanup(marks_report_free)))

static void parse(struct marks_report *report, const char *bytes, size_t length, size_t step)
{
	struct marks marks;
	marks_begin(&marks, report, "read");
	marks.zero_ns = ZERO_NS;
	for (size_t at = 0; at < length; at += step)
		marks_feed(&marks, bytes + at, length - at < step ? length - at : step, NOW_NS);
	marks_finish(&marks, NOW_NS);
}

TEST(every_kind_is_read_wherever_the_input_is_cut)
{
	static const char text[] =
		"@11000000000 phase read\r\nmetric n 1\n\n  metric\tn  2.5e3 \n"
		"info reader zarr 2\ninfo reader zarr 3\ninfo api_token hunter2\n"
		"checksum 0aF3\nskip no data here\nphase exit";
	for (size_t step = 1; step < sizeof text; step++) {
		scoped_report struct marks_report report;
		parse(&report, text, sizeof text - 1, step);
		assert_string_equal(report.skip_reason, "no data here");
		assert_int_equal(report.spans.count, 3);
		assert_string_equal(report.phases.items[1].name, "read");
		assert_float_equal(report.spans.items[1].start_s, 1, 0);
		assert_float_equal(report.spans.items[2].start_s, 5, 0);
		assert_int_equal(report.metrics.count, 1);
		assert_float_equal(report.metrics.items[0].value, 2500, 0);
		assert_int_equal(report.info.count, 2);
		assert_string_equal(report.info.items[0].value, "zarr 3");
		assert_string_equal(report.info.items[1].value, "REDACTED");
		assert_string_equal(report.checksum, "0af3");
	}
}

TEST(stamps_stay_in_order_and_within_the_run)
{
	static const char text[] = "@13000000000 phase a\n@12000000000 phase b\n"
				   "@1700000000000000000 phase a\n@5 phase c\n";
	static const double expected_s[] = { 0, 3, 3, 5, 5 };
	scoped_report struct marks_report report;
	parse(&report, text, sizeof text - 1, sizeof text);
	assert_int_equal(report.phases.count, 4);
	assert_int_equal(report.spans.count, ARRAY_LENGTH(expected_s));
	for (size_t i = 0; i < ARRAY_LENGTH(expected_s); i++)
		assert_float_equal(report.spans.items[i].start_s, expected_s[i], 0);
}

TEST(junk_is_counted_and_the_next_line_still_holds)
{
	static const char junk[] =
		"fase \033[2Jread\nphase\nphase a\0b\nphase \033[0m\nmetric n nan\n"
		"metric n\nchecksum xyz\n@soon phase a\nphase \xff\n";
	scoped_buffer struct buffer text = { 0 };
	scoped_report struct marks_report report;
	buffer_add(&text, junk, sizeof junk - 1);
	buffer_printf(&text, "info long %0*d\nphase read\n", MARKS_LINE_BYTES, 0);
	parse(&report, text.data, text.length, 1000);
	assert_null(report.skip_reason);
	assert_int_equal(report.phases.count, 2);
	assert_string_equal(report.phases.items[1].name, "read");
	assert_int_equal(report.metrics.count, 0);
	assert_null(report.checksum);
	assert_int_equal(report.info.count, 0);
	assert_string_equal(report.ignored,
			    "ignored 10 invalid marks; the first was: fase \\x1b[2Jread");
}

TEST(limits_hold)
{
	scoped_buffer struct buffer text = { 0 };
	scoped_report struct marks_report report;
	for (int i = 0; i < MARKS_PHASES + MARKS_METRICS; i++)
		buffer_printf(&text, "phase p%d\nmetric m%d 1\ninfo i%d x\ninfo i0 %d\n", i, i, i,
			      i);
	for (int i = 0; i < MARKS_SPANS; i++)
		buffer_add_text(&text, "phase p0\n");
	parse(&report, text.data, text.length, 65536);
	assert_int_equal(report.phases.count, MARKS_PHASES + 1);
	assert_int_equal(report.spans.count, MARKS_SPANS + 1);
	assert_int_equal(report.metrics.count, MARKS_METRICS);
	assert_int_equal(report.info.count, MARKS_METRICS);
	assert_true(report.strings.count < MARKS_PHASES + 2 * MARKS_METRICS + 10);
}

static const char *phase_of_span(const struct marks_report *report, size_t from_end)
{
	return report->phases.items[(marks_last_span(report) - from_end)->phase].name;
}

TEST(a_phase_that_is_ignored_still_ends_the_one_before)
{
	scoped_buffer struct buffer text = { 0 };
	scoped_report struct marks_report report;
	for (int i = 0; i < 2 * MARKS_PHASES; i++)
		buffer_printf(&text, "phase p%d\n", i);
	buffer_printf(&text, "phase read\nphase late\nphase p1\nphase %0*d\n", MARKS_NAME_BYTES + 1,
		      0);
	parse(&report, text.data, text.length, 65536);
	assert_string_equal(phase_of_span(&report, 3), "read");
	assert_string_equal(phase_of_span(&report, 2), MARKS_OTHER_PHASES);
	assert_string_equal(phase_of_span(&report, 1), "p1");
	assert_string_equal(phase_of_span(&report, 0), MARKS_OTHER_PHASES);
	assert_string_equal(report.phases.items[report.measured].name, "read");
	array_each(phase, &report.phases)
		assert_false(phase->incomplete);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_kind_is_read_wherever_the_input_is_cut),
		cmocka_unit_test(stamps_stay_in_order_and_within_the_run),
		cmocka_unit_test(junk_is_counted_and_the_next_line_still_holds),
		cmocka_unit_test(limits_hold),
		cmocka_unit_test(a_phase_that_is_ignored_still_ends_the_one_before),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
