/* The rules' models and edges, on ledgers whose times are known. rules.bats has real clients. */
#include "base/random.h"
#include "insight/evidence.h"
#include "record/batch.h"
#include "tests/insight/runs.h"

static struct result serial_run(void)
{
	struct result result = tracked(2);
	for (int i = 0; i < 100; i++)
		get(&result, i, i * 0.02, 0.0199);
	return result;
}

TEST(serial_loses_its_waits_but_no_more_than_the_link_allows)
{
	scoped_result struct result result = serial_run();
	expect_rules(&result, "serial");
	expect_lost(&result, 1.99 * 31 / 32);
	result.link_mbit = 80;
	expect_rules(&result, "serial");
	expect_lost(&result, 1);
}

TEST(estimates_say_so_and_hidden_requests_silence_timing_rules)
{
	scoped_result struct result result = serial_run();
	result.requests_exact = 0;
	expect_rules(&result, "serial");
	expect_said(&result, "estimate");
	result.requests_lower_bound = 1;
	expect_rules(&result, "");
}

TEST(only_what_is_measured_is_judged)
{
	scoped_result struct result result = serial_run();
	int64_t open = result_enter_phase(&result, "open", 0);
	array_each(request, &result.ledger.requests)
		request->phase = open;
	get(&result, 0, 2, 0.5)->phase = result_enter_phase(&result, "read", 2);
	result.measure = "read";
	result.figures.wall_s = 0.5;
	expect_rules(&result, "");
	result.attribution = NULL;
	expect_rules(&result, "");
}

TEST(duplicate_bytes_are_those_that_a_bitmap_finds)
{
	for (uint64_t seed = 0; seed < 20; seed++) {
		scoped_result struct result result = tracked(1);
		bool seen[3][200] = { 0 };
		uint64_t random = seed;
		int64_t again = 0;
		for (int i = 0; i < 60; i++) {
			int object = (int)random_below(&random, 3);
			int64_t start = (int64_t)random_below(&random, 170);
			int64_t blocks = 1 + (int64_t)random_below(&random, 30);
			set_range(&result, get(&result, object, 0, 1), start << 16, blocks << 16);
			for (int64_t block = start; block < start + blocks; block++) {
				again += seen[object][block];
				seen[object][block] = true;
			}
		}
		expect_rules(&result, "duplicate");
		assert_int_equal(result.findings.items[0].bytes_wasted, again << 16);
	}
}

TEST(small_ranges_far_apart_are_not_tiny_reads)
{
	scoped_result struct result near = tracked(1), far = tracked(1);
	for (int i = 0; i < 32; i++) {
		set_range(&near, get(&near, 0, 0, 1), i * 2000, 1000);
		set_range(&far, get(&far, 0, 0, 1), i * 200000, 1000);
	}
	expect_rules(&near, "tiny-reads");
	expect_lost(&near, 31.0 / 32);
	expect_rules(&far, "");
}

TEST(a_retry_under_a_new_signature_or_in_a_later_phase_counts)
{
	scoped_result struct result result = tracked(1.2);
	struct request *refused = get(&result, 0, 0, 0.1);
	refused->http_status = 403;
	refused->url = "http://host/0?date=1&sig=REDACTED";
	refused->phase = result_enter_phase(&result, "read", 0);
	result.measure = "read";
	expect_rules(&result, "ignored-errors");
	get(&result, 0, 1.1, 0.1)->url = "http://host/0?date=2&sig=REDACTED";
	expect_rules(&result, "retries");
	expect_lost(&result, 1.1);
}

TEST(refused_metadata_and_a_run_that_failed_ignore_nothing)
{
	scoped_result struct result result = tracked(1);
	struct request *refused = get(&result, 0, 0, 1);
	refused->http_status = 403;
	result.exit_code = 1;
	expect_rules(&result, "");
	result.exit_code = 0;
	refused->url = "http://host/array/.zattrs";
	expect_rules(&result, "");
}

TEST(a_whole_object_within_the_range_is_a_fair_answer)
{
	scoped_result struct result result = tracked(1);
	struct request *request = get(&result, 0, 0, 1);
	set_range(&result, request, 0, 2048);
	request->http_status = 200;
	request->body_bytes = 1000;
	expect_rules(&result, "");
	request->body_bytes = 5000;
	expect_rules(&result, "range-ignored");
	assert_int_equal(result.findings.items[0].bytes_wasted, 5000 - 2048);
}

TEST(a_straggler_costs_only_the_time_that_it_flies_alone)
{
	scoped_result struct result result = tracked(3);
	get(&result, 0, 0, 3);
	for (int i = 0; i < 20; i++)
		get(&result, i + 1, floor(i / 2.0) * 0.1, 0.1);
	expect_rules(&result, "stall");
	expect_lost(&result, 2);
}

TEST(a_gap_is_a_stall_unless_the_cpu_was_busy)
{
	scoped_result struct result result = tracked(1.2);
	get(&result, 0, 0, 0.1);
	get(&result, 1, 1.1, 0.1);
	expect_rules(&result, "stall");
	expect_lost(&result, 1);
	result.figures.user_s = 1;
	expect_rules(&result, "");
}

TEST(an_object_that_is_written_back_is_not_fetched_twice)
{
	scoped_result struct result result = tracked(1);
	for (int i = 0; i < 4; i++)
		get(&result, 0, 0, 1);
	expect_rules(&result, "duplicate");
	get(&result, 0, 0, 1)->method = "PUT";
	expect_rules(&result, "");
}

TEST(a_response_that_the_client_closes_is_no_retry)
{
	scoped_result struct result result = tracked(0.4);
	for (int i = 0; i < 4; i++)
		get(&result, 0, i * 0.1, 0.09)->complete = false;
	array_each(request, &result.ledger.requests)
		request->ended_by = "server";
	expect_rules(&result, "ignored-errors retries");
	array_each(request, &result.ledger.requests)
		request->ended_by = "client";
	expect_rules(&result, "");
}

TEST(a_finding_has_the_site_of_most_of_its_requests)
{
	scoped_result struct result result = serial_run();
	struct request *requests = result.ledger.requests.items;
	for (int i = 0; i < 60; i++)
		requests[i].site = i < 30 ? "a.py:1" : "a.py:2";
	expect_rules(&result, "serial");
	assert_null(result.findings.items[0].site);
	requests[99].site = "a.py:2";
	expect_rules(&result, "serial");
	assert_string_equal(result.findings.items[0].site, "a.py:2");
}

TEST(a_replay_has_no_waste_of_its_own)
{
	scoped_result struct result result = serial_run();
	expect_rules(&result, "serial");
	result.batch_kind = BATCH_REPLAY;
	expect_rules(&result, "");
}

static void add_odd_request(struct result *result, uint64_t *seed, double start_s)
{
	static const int statuses[] = { 200, 200, 206, 307, 403, 404, 429, 503, UNKNOWN };
	struct request *request = get(result, (int)random_below(seed, 4), start_s,
				      (double)random_below(seed, 3) * random_unit(seed));
	if (random_below(seed, 2))
		set_range(result, request, (int64_t)random_below(seed, 9999), 500);
	request->http_status = statuses[random_below(seed, ARRAY_LENGTH(statuses))];
	if (!random_below(seed, 4))
		request->method = random_below(seed, 2) ? "PUT" : "HEAD";
	request->content_range = random_below(seed, 4) ? NULL : "bytes 0-99/5000";
	request->content_type = random_below(seed, 4) ? NULL : "text/html";
	request->location = random_below(seed, 4) ? NULL : "/1";
	request->ended_by = random_below(seed, 2) ? "client" : "server";
	request->connection = (int64_t)random_below(seed, 4) - 1;
	request->complete = random_below(seed, 4);
	request->end_s = random_below(seed, 9) ? request->end_s + random_unit(seed) / 9 : NAN;
	request->response_start_s = random_below(seed, 5) ? request->response_start_s : NAN;
	if (!random_below(seed, 9))
		request->url = request->method = NULL;
}

TEST(any_ledger_gives_whole_sentences_and_shares_that_add_up)
{
	for (uint64_t seed = 0; seed < 2000; seed++) {
		scoped_result struct result result = tracked(60);
		scoped_evidence struct evidence evidence = { 0 };
		uint64_t random = seed;
		double now_s = 0, shared_s = 0;
		ledger_add_connection(&result.ledger);
		for (uint64_t left = random_below(&random, 50); left; left--)
			add_odd_request(&result, &random,
					now_s +=
					(double)random_below(&random, 2) * random_unit(&random));
		evidence_gather(&evidence, &result);
		array_each(access, &evidence.requests)
			shared_s += access->share_s;
		assert_float_equal(shared_s, evidence.requests.in_flight_s, 1e-4);
		diagnose_result(&result);
		array_each(finding, &result.findings) {
			assert_false(finding->seconds_lost < -1e-9 || finding->seconds_lost > 60);
			if (strstr(finding->message, "nan") || strstr(finding->message, " - "))
				fail_msg("seed %d: %s", (int)seed, finding->message);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(serial_loses_its_waits_but_no_more_than_the_link_allows),
		cmocka_unit_test(estimates_say_so_and_hidden_requests_silence_timing_rules),
		cmocka_unit_test(only_what_is_measured_is_judged),
		cmocka_unit_test(duplicate_bytes_are_those_that_a_bitmap_finds),
		cmocka_unit_test(small_ranges_far_apart_are_not_tiny_reads),
		cmocka_unit_test(a_retry_under_a_new_signature_or_in_a_later_phase_counts),
		cmocka_unit_test(refused_metadata_and_a_run_that_failed_ignore_nothing),
		cmocka_unit_test(a_whole_object_within_the_range_is_a_fair_answer),
		cmocka_unit_test(a_straggler_costs_only_the_time_that_it_flies_alone),
		cmocka_unit_test(a_gap_is_a_stall_unless_the_cpu_was_busy),
		cmocka_unit_test(an_object_that_is_written_back_is_not_fetched_twice),
		cmocka_unit_test(a_response_that_the_client_closes_is_no_retry),
		cmocka_unit_test(a_finding_has_the_site_of_most_of_its_requests),
		cmocka_unit_test(a_replay_has_no_waste_of_its_own),
		cmocka_unit_test(any_ledger_gives_whole_sentences_and_shares_that_add_up),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
