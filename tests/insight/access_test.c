/* What an access makes of a row of the ledger, and the sweep beside plain counting. */
#include "base/random.h"
#include "record/access.h"
#include "record/sweep.h"
#include "tests/insight/runs.h"

TEST(each_status_and_ending_has_its_outcome)
{
	static const struct {
		int64_t status;
		bool complete, failed;
		const char *ended_by, *outcome;
	} samples[] = {
		{ 200, true, false, NULL, "ok" },
		{ 304, true, false, NULL, "ok" },
		{ 302, false, false, "client", "redirected" },
		{ 404, true, false, NULL, "missing" },
		{ 206, false, false, "client", "abandoned" },
		{ 400, true, true, NULL, "rejected" },
		{ 401, true, true, NULL, "denied" },
		{ 503, false, true, "client", "throttled" },
		{ 500, true, true, NULL, "server error" },
		{ 206, false, true, "server", "cut short" },
		{ 200, false, true, NULL, "cut short" },
		{ 408, true, true, NULL, "unanswered" },
		{ UNKNOWN, false, true, "client", "unanswered" },
	};
	for (size_t i = 0; i < 2 * ARRAY_LENGTH(samples); i++) {
		scoped_result struct result result = tracked(1);
		struct access_cursor cursor = { &result, SOURCE_ANY };
		struct request *request = get(&result, 0, 0, 1);
		struct access access;
		request->http_status = samples[i / 2].status;
		request->complete = samples[i / 2].complete;
		request->ended_by = samples[i / 2].ended_by;
		request->response_start_s = request->http_status == UNKNOWN ? NAN : 1;
		request->exact = i % 2;
		assert_true(access_next(&cursor, &access));
		assert_string_equal(outcome_name(access.outcome), samples[i / 2].outcome);
		assert_int_equal((bool)access.failed, samples[i / 2].failed && request->exact);
	}
}

TEST(requests_and_file_accesses_come_in_order_of_start)
{
	scoped_result struct result result = tracked(5);
	scoped_buffer struct buffer order = { 0 };
	struct access_cursor cursor = { &result, SOURCE_ANY };
	array_push(&result.ledger.files)->path = "/data";
	for (int i = 0; i < 3; i++)
		*array_push(&result.ledger.file_accesses) =
			(struct file_access){ .start_s = 2 * i, .is_write = i == 2 };
	get(&result, 0, 1, 9);
	get(&result, 0, 1.5, 9)->method = "HEAD";
	for (struct access access; access_next(&cursor, &access);)
		buffer_printf(&order, "%s ", access_verb(&access));
	assert_string_equal(buffer_text(&order), "read GET HEAD read write ");
}

#define POINTS 64

static void add_depth(void *user, double from, double to, int64_t depth)
{
	int64_t *depths = user;
	for (int point = (int)from; point < (int)to; point++)
		depths[point] += depth;
}

TEST(the_sweep_finds_the_depths_that_counting_does)
{
	for (uint64_t seed = 0; seed < 200; seed++) {
		int64_t swept[POINTS] = { 0 }, counted[POINTS] = { 0 }, deepest = 0, covered = 0;
		struct sweep sweep = { .on_stretch = add_depth, .user = swept };
		uint64_t random = seed;
		for (uint64_t from = 0; from < POINTS / 2; from += random_below(&random, 4)) {
			uint64_t to = from + 1 + random_below(&random, seed % 30 + 1);
			assert_int_equal(sweep_add(&sweep, (double)from, (double)to, 0),
					 counted[from]);
			add_depth(counted, (double)from, (double)to, 1);
		}
		sweep_finish(&sweep);
		for (int point = 0; point < POINTS; point++) {
			deepest = counted[point] > deepest ? counted[point] : deepest;
			covered += counted[point] > 0;
		}
		assert_memory_equal(swept, counted, sizeof swept);
		assert_int_equal(sweep.deepest, deepest);
		assert_float_equal(sweep.covered, covered, 1e-9);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_status_and_ending_has_its_outcome),
		cmocka_unit_test(requests_and_file_accesses_come_in_order_of_start),
		cmocka_unit_test(the_sweep_finds_the_depths_that_counting_does),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
