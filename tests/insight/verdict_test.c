/* Made-up runs → where their time went → their verdicts. No clock takes part. */
#include "base/random.h"
#include "record/join.h"
#include "tests/insight/runs.h"

/* Divides the run's time, given what the scheduler saw in all of it. */
static void spend(struct result *result, struct time_slice seen)
{
	struct span start = { 0 };
	struct run_timeline timeline = { .total_s = result->total_s,
					 .spans = &start,
					 .span_count = 1 };
	seen.end_s = result->total_s;
	result->figures.user_s = seen.cpu_s = fmax(seen.cpu_s, seen.compute_s);
	struct time_division division = time_spent_divide(&(struct time_slices){ &seen, 1 },
							  &result->ledger, &timeline, UNKNOWN);
	result->time_spent.count = 0;
	result_join_time(result, &division);
}

#define SPEND(result, ...) spend(result, (struct time_slice){ __VA_ARGS__ })

static void expect_verdict(struct result *result, const char *rule, const char *words)
{
	result->findings.count = 0;
	diagnose_result(result);
	assert_true(result->findings.count);
	const struct finding *verdict = &result->findings.items[result->findings.count - 1];
	if (!text_equal(verdict->rule, rule) || !strstr(verdict->message, words))
		fail_msg("expected [%s] %s, got [%s] %s", rule, words, verdict->rule,
			 verdict->message);
}

/* 10 MB, which arrive in the second after `start_s`. */
static struct request *download(struct result *result, int object, double start_s)
{
	struct request *request = get(result, object, start_s, 0);
	request->end_s = start_s + 1;
	request->body_bytes = request->content_length = 10000000;
	return request;
}

TEST(computing_names_its_codec_and_the_gil_unless_samples_are_too_few)
{
	scoped_result struct result result = tracked(2);
	*array_push(&result.profile) =
		(struct profile_row){ "library", "zlib", 1.9, .codec = true };
	result.profile_samples = result.cpu_samples = 200;
	result.figures.file_bytes_read = 1000000;
	SPEND(&result, .compute_s = 1.9);
	expect_verdict(&result, "cpu-bound", "decompression in zlib. To use the other cores");
	SPEND(&result, .compute_s = 1.1, .core_wait_s = 0.8);
	expect_verdict(&result, "cpu-bound", "only on a machine with cores to spare");
	SPEND(&result, .compute_s = 1.9);
	load_library(&result, "h5py", "3.7.0");
	expect_verdict(&result, "cpu-bound", "split the work among processes");
	result.cores = 8;
	SPEND(&result, .compute_s = 1.9, .cpu_s = 3.8);
	expect_verdict(&result, "cpu-bound", "split the work among more processes");
	result.figures.file_bytes_written = 2000000;
	expect_verdict(&result, "cpu-bound", "write a file each");
	result.cores = 2;
	SPEND(&result, .compute_s = 1.9);
	result.figures.gil_held = 0.99;
	expect_verdict(&result, "cpu-bound", "more threads cannot help");
	result.gil_waiters = 2.7;
	expect_verdict(&result, "gil-bound", "2.7 threads");
	result.profile_samples = result.cpu_samples = 5;
	expect_verdict(&result, "cpu-bound", "on 1.0 of 2 cores.");
}

TEST(a_run_that_hardly_computes_is_not_cpu_bound)
{
	scoped_result struct result result = tracked(2);
	SPEND(&result, .compute_s = 0.5, .core_wait_s = 1.5);
	expect_verdict(&result, "core-starved", "75% of the time");
	SPEND(&result, .compute_s = 0.2, .disk_share = 1);
	expect_verdict(&result, "disk-bound", "90% of the time");
	SPEND(&result, .compute_s = 0.028);
	expect_verdict(&result, "no-bottleneck", "idle for 99%");
	result.attribution = NULL;
	expect_verdict(&result, "no-bottleneck", "idle or waiting for the network");
}

TEST(a_slow_transfer_is_the_link_only_if_that_is_full)
{
	scoped_result struct result result = tracked(1);
	struct request *request = download(&result, 0, 0);
	SPEND(&result, .compute_s = 0.05);
	expect_verdict(&result, "one-stream", "--link-mbit");
	result.link_mbit = 80;
	expect_verdict(&result, "link-bound", "100% of the 80 Mbit/s link");
	result.link_mbit = 1000;
	expect_verdict(&result, "one-stream", "8% of the 1,000 Mbit/s link");
	ledger_add_connection(&result.ledger)->window_bytes = 65535;
	request->window_wait_s = 0.9;
	expect_verdict(&result, "one-stream", "HTTP/2 window of 65.5 kB");
	request->window_wait_s = 0;
	request->unread_s = 0.9;
	SPEND(&result, .compute_s = 0.05);
	expect_verdict(&result, "slow-consumer", "unread for 90%");
	request->unread_s = 0;
	download(&result, 1, 0);
	SPEND(&result, .compute_s = 0.05);
	expect_verdict(&result, "no-bottleneck", "2 streams on average");
}

/* 100 chunks, two at a time, each of which waits 0.15 s and then arrives in `receiving_s`. */
static struct result chunks_in_pairs(int64_t bytes, double receiving_s)
{
	double took_s = 0.15 + receiving_s;
	struct result result = tracked(50.5 * took_s);
	for (int i = 0; i < 100; i++) {
		scoped_free char *url = xasprintf("http://host/a.zarr/c/%d/0", i);
		struct request *request = get_url(&result, "GET", url, i * took_s / 2, 0.15);
		request->end_s += receiving_s;
		request->body_bytes = bytes;
	}
	SPEND(&result);
	return result;
}

TEST(small_bodies_cost_round_trips_unless_they_fill_the_link)
{
	scoped_result struct result result = chunks_in_pairs(24000, 0.15);
	expect_verdict(&result, "latency-bound", "depends on the latency, took another 99%");
	load_library(&result, "zarr", "3.1.6");
	expect_verdict(&result, "latency-bound", "async.concurrency");
	load_library(&result, "dask", "2026.8.0");
	expect_verdict(&result, "latency-bound", "dask.config.set(num_workers=32)");
	assert_null(strstr(result.findings.items[0].message, "async.concurrency"));
	result.link_mbit = 1.3;
	expect_verdict(&result, "link-bound", "1.3");
}

TEST(requests_that_overlap_are_not_one_stream)
{
	scoped_result struct result large = chunks_in_pairs(5000000, 0.15);
	scoped_result struct result slow = chunks_in_pairs(24000, 1);
	expect_verdict(&large, "no-bottleneck", "2 streams on average");
	expect_verdict(&slow, "no-bottleneck", "2 streams on average");
}

TEST(the_site_has_most_of_the_time_or_bytes_and_not_most_requests)
{
	scoped_result struct result result = tracked(1.1);
	for (int i = 0; i < 5; i++) {
		struct request *request = get(&result, i, 0, 0.1);
		request->body_bytes = 1000;
		request->site = "a.py:2";
	}
	download(&result, 5, 0.1)->site = "a.py:3";
	*array_push(&result.metrics) = (struct metric){ "useful_bytes", 128 };
	SPEND(&result);
	expect_verdict(&result, "one-stream", "one stream at a time");
	assert_true(result_has_finding(&result, "amplification"));
	array_each(finding, &result.findings)
		assert_string_equal(finding->site, "a.py:3");
}

TEST(a_full_link_outranks_a_busy_core)
{
	scoped_result struct result result = tracked(1);
	download(&result, 0, 0);
	result.figures.body_bytes_down = 10000000;
	SPEND(&result, .compute_s = 1);
	expect_verdict(&result, "cpu-bound", "100% of the time");
	result.link_mbit = 80;
	expect_verdict(&result, "link-bound", "80 Mbit/s");
}

TEST(work_that_goes_on_during_longer_waits_is_not_the_limit)
{
	scoped_result struct result result = tracked(1);
	for (int round = 0; round < 16; round++)
		for (int i = 0; i < 10; i++)
			get(&result, 10 * round + i, round * 0.0625, 0.05);
	result.figures.max_concurrency = 10;
	SPEND(&result, .compute_s = 0.2, .core_wait_s = 0.4);
	expect_verdict(&result, "latency-bound", "than 10 in flight, the requests needed 80%");
	SPEND(&result, .compute_s = 0.9);
	expect_verdict(&result, "cpu-bound", "90% of the time");
}

TEST(sending_is_not_waiting_for_the_server)
{
	scoped_result struct result result = tracked(1);
	struct request *request = get_url(&result, "PUT", "http://host/a", 0, 1);
	request->body_bytes_up = 10000000;
	request->sent_s = 0.9;
	SPEND(&result);
	expect_verdict(&result, "one-stream", "Sending took 90%");
	request->sent_s = 0.1;
	SPEND(&result);
	expect_verdict(&result, "latency-bound", "the server took 90%");
}

TEST(a_body_that_is_still_arriving_at_the_time_out_is_no_stall)
{
	scoped_result struct result result = tracked(1);
	struct request *request = download(&result, 0, 0);
	request->content_length *= 50;
	request->complete = result.measured = false;
	result.status = STATUS_TIMEOUT;
	SPEND(&result);
	expect_verdict(&result, "one-stream", "it needs about 50");
	assert_false(result_has_finding(&result, "stall"));
}

TEST(start_up_is_left_out_and_named_if_it_is_most_of_the_run)
{
	scoped_result struct result result = tracked(4);
	get(&result, 0, 3, 1);
	SPEND(&result);
	expect_verdict(&result, "latency-bound", "100% of the time after start-up");
	expect_verdict(&result, "latency-bound", "--measure read");
}

TEST(memory_allows_each_process_its_runtime_and_names_the_line)
{
	scoped_result struct result result = tracked(1);
	*array_push(&result.profile) =
		(struct profile_row){ "memory", "a.py:7 load", .bytes = 500000000 };
	result.peak_rss_bytes = result.runtime_bytes = 600000000;
	expect_rules(&result, "");
	result.runtime_bytes = RUNTIME_BYTES;
	expect_rules(&result, "memory");
	expect_said(&result, "500 MB at a.py:7, in load");
	assert_string_equal(result.findings.items[0].site, "a.py:7 load");
}

TEST(any_run_has_rows_that_add_up_and_one_whole_verdict)
{
	for (uint64_t seed = 0; seed < 2000; seed++) {
		scoped_result struct result result = tracked(5);
		uint64_t random = seed;
		double start_s = 0, sum_s = 0;
		for (uint64_t left = random_below(&random, 8); left; left--) {
			struct request *request =
				get(&result, (int)left, start_s += random_unit(&random) / 3,
				    random_unit(&random));
			request->end_s += random_unit(&random);
			request->unread_s = random_below(&random, 2) ? random_unit(&random) : NAN;
			request->sent_s = start_s + random_unit(&random) *
							    (request->response_start_s - start_s);
		}
		double work_s = 5 * random_unit(&random), compute_s = work_s * random_unit(&random);
		SPEND(&result, .compute_s = compute_s, .core_wait_s = work_s - compute_s,
		      .disk_share = random_unit(&random));
		array_each(row, &result.time_spent)
			sum_s += row->seconds;
		assert_float_equal(sum_s, 5, 1e-5);
		diagnose_result(&result);
		int verdicts = 0;
		array_each(finding, &result.findings) {
			verdicts += finding_kind(finding) == FINDING_VERDICT;
			if (strstr(finding->message, "nan") || strstr(finding->message, " - "))
				fail_msg("seed %d: %s", (int)seed, finding->message);
		}
		assert_int_equal(verdicts, 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(computing_names_its_codec_and_the_gil_unless_samples_are_too_few),
		cmocka_unit_test(a_run_that_hardly_computes_is_not_cpu_bound),
		cmocka_unit_test(a_slow_transfer_is_the_link_only_if_that_is_full),
		cmocka_unit_test(small_bodies_cost_round_trips_unless_they_fill_the_link),
		cmocka_unit_test(requests_that_overlap_are_not_one_stream),
		cmocka_unit_test(the_site_has_most_of_the_time_or_bytes_and_not_most_requests),
		cmocka_unit_test(a_full_link_outranks_a_busy_core),
		cmocka_unit_test(work_that_goes_on_during_longer_waits_is_not_the_limit),
		cmocka_unit_test(sending_is_not_waiting_for_the_server),
		cmocka_unit_test(a_body_that_is_still_arriving_at_the_time_out_is_no_stall),
		cmocka_unit_test(start_up_is_left_out_and_named_if_it_is_most_of_the_run),
		cmocka_unit_test(memory_allows_each_process_its_runtime_and_names_the_line),
		cmocka_unit_test(any_run_has_rows_that_add_up_and_one_whole_verdict),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
