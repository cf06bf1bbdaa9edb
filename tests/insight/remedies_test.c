/* Each access pattern gets the one finding, and the advice, that can work for it. */
#include "insight/remedies.h"
#include "tests/insight/runs.h"

#define STEP_S 0.02

/* The next of a run of requests that go one at a time, and fill its time. */
static struct request *next(struct result *result, const char *method, const char *format, int n)
{
	scoped_free char *number = xasprintf("%d", n), *url = text_replace(format, "#", number);
	double start_s = (double)result->ledger.requests.count * STEP_S;
	result->figures.wall_s = result->total_s = start_s + STEP_S;
	return get_url(result, method, url, start_s, STEP_S * 0.99);
}

static void all_at_once(struct result *result)
{
	array_each(request, &result->ledger.requests) {
		request->start_s = 0;
		request->response_start_s = request->end_s = STEP_S;
	}
}

TEST(pages_of_a_listing_are_not_told_to_overlap)
{
	static const char *const urls[] = { "http://h/b?list-type=2&continuation-token=#",
					    "http://h/b?restype=container&comp=list&marker=#",
					    "http://h/storage/v1/b/b/o?pageToken=#" };
	for (size_t i = 0; i < ARRAY_LENGTH(urls); i++) {
		scoped_result struct result result = tracked(1);
		next(&result, "GET", urls[i], 0);
		expect_rules(&result, "");
		for (int page = 1; page < 20; page++)
			next(&result, "GET", urls[i], page);
		expect_rules(&result, "listing");
		expect_said(&result, "threads cannot help");
	}
}

TEST(one_object_written_back_is_a_rewrite_and_many_are_serial)
{
	scoped_result struct result one = tracked(1), many = tracked(1);
	for (int i = 0; i < 32; i++) {
		next(&one, i % 2 ? "PUT" : "GET", "http://h/a.zarr/0.#", 0);
		next(&many, i % 2 ? "PUT" : "GET", "http://h/a.zarr/0.#", i / 2);
	}
	expect_rules(&one, "rewrite");
	expect_said(&one, "read and written back 16 times");
	expect_lost(&one, 31 * STEP_S * 0.99);
	expect_rules(&many, "serial");
}

TEST(a_head_is_needless_after_a_put_but_not_before)
{
	scoped_result struct result after = tracked(1), before = tracked(1);
	for (int i = 0; i < 20; i++) {
		next(&after, i % 2 ? "HEAD" : "PUT", "http://h/#", i / 2);
		next(&before, i % 2 ? "PUT" : "HEAD", "http://h/#", i / 2);
	}
	expect_rules(&after, "missing-probes serial");
	expect_said(&after, "just written");
	expect_rules(&before, "serial");
}

TEST(sending_and_holding_back_a_body_are_not_waiting_for_the_server)
{
	scoped_result struct result result = tracked(1);
	for (int i = 0; i < 10; i++) {
		struct request *request = next(&result, "PUT", "http://h/#", i);
		request->body_bytes_up = 1000;
		request->sent_s = request->response_start_s - 1e-4;
	}
	expect_rules(&result, "");
	array_each(request, &result.ledger.requests)
		request->continue_wait_s = 0.019;
	expect_rules(&result, "expect-wait");
	expect_lost(&result, 0.19);
}

TEST(many_dropped_ranges_are_a_finding_and_size_probes_are_not)
{
	scoped_result struct result result = tracked(1);
	for (int i = 0; i < 10; i++) {
		struct request *request = next(&result, "GET", "http://h/a", 0);
		request->response_start_s = request->start_s;
		request->complete = false;
		request->ended_by = "client";
	}
	expect_rules(&result, "");
	array_each(request, &result.ledger.requests) {
		request->range = "bytes=5000-";
		request->http_status = 206;
	}
	expect_rules(&result, "abandoned");
}

TEST(a_large_body_that_keeps_coming_is_no_stall)
{
	scoped_result struct result result = tracked(3);
	struct request *request = get(&result, 0, 0, 0.02);
	result.status = STATUS_TIMEOUT;
	result.exit_code = UNKNOWN;
	request->complete = false;
	request->end_s = 3;
	request->body_bytes = 30000000;
	expect_rules(&result, "");
	request->body_bytes = 300;
	expect_rules(&result, "stall");
}

TEST(one_slow_request_of_two_is_a_stall)
{
	scoped_result struct result result = tracked(2.1);
	get_url(&result, "HEAD", "http://h/a", 0, 2);
	struct request *second = get_url(&result, "GET", "http://h/a", 2, 0.02);
	expect_rules(&result, "stall");
	expect_said(&result, "HEAD /a took 2.00 s");
	second->response_start_s = second->end_s = 4;
	expect_rules(&result, "");
}

TEST(what_is_missing_decides_the_advice)
{
	static const char *const samples[][2] = {
		{ "http://h/scene.tif.side#", "GDAL_DISABLE_READDIR_ON_OPEN" },
		{ "http://h/a.zarr/#/.zgroup", "zarr_format" },
		{ "http://h/a.zarr/0.#", "fill value" },
		{ "http://h/day#.csv", "Check the names" },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(samples); i++) {
		scoped_result struct result result = tracked(1);
		for (int n = 0; n < 10; n++)
			next(&result, "GET", samples[i][0], n)->http_status = 404;
		set_range(&result, next(&result, "GET", "http://h/scene.tif", 0), 0, 16384);
		expect_rules(&result, "missing-probes");
		expect_said(&result, samples[i][1]);
	}
}

TEST(metadata_is_to_be_consolidated_only_if_it_is_not_already)
{
	scoped_result struct result result = tracked(1);
	for (int n = 0; n < 10; n++) {
		next(&result, "GET", "http://h/a.zarr/v#/.zgroup", n)->http_status = 404;
		next(&result, "GET", "http://h/a.zarr/v#/.zarray", n);
	}
	expect_rules(&result, "missing-probes");
	expect_said(&result, "Consolidate");
	expect_lost(&result, 20 * STEP_S * 0.99);
	next(&result, "GET", "http://h/a.zarr/.zmetadata", 0);
	all_at_once(&result);
	expect_rules(&result, "");
}

TEST(serial_advice_follows_the_pattern_and_the_library)
{
	static const struct {
		const char *url;
		int64_t stride_bytes; /* Of ranges; 0 for whole objects. */
		const char *library, *version, *advice;
	} samples[] = {
		{ "http://h/a.zarr/0.#", 0, "zarr", "2.11.3", "FSStore" },
		{ "http://h/a.zarr/0.#", 0, "zarr", "3.1.6", "in one call" },
		{ "http://h/a.zarr/#/.zarray", 0, "xarray", "2024.1", "consolidated=True" },
		{ "http://h/#.csv", 0, "zarr", "3.1.6", "32 threads" },
		{ "http://h/a.nwb", 30000, "h5py", "3.7.0", "cache_type=\"blockcache\"" },
		{ "http://h/a.nwb", 30000000, "h5py", "3.7.0", "among processes" },
		{ "http://h/a.tif?x=1", 30000, "rasterio", "1.4", "CPL_VSIL_CURL_CHUNK_SIZE=" },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(samples); i++) {
		scoped_result struct result result = tracked(1);
		load_library(&result, samples[i].library, samples[i].version);
		for (int n = 0; n < 40; n++) {
			struct request *request = next(&result, "GET", samples[i].url, n);
			if (samples[i].stride_bytes)
				set_range(&result, request, n * samples[i].stride_bytes, 500);
		}
		expect_rules(&result, "serial");
		expect_said(&result, samples[i].advice);
		all_at_once(&result);
		expect_rules(&result, "");
	}
}

TEST(duplicate_advice_follows_what_was_repeated)
{
	static const struct {
		int64_t period, first, stride; /* Every `period` ranges, they start over. */
		const char *advice;
	} samples[] = { { 1, 4096, 0, "rdcc_nbytes=67108864" },
			{ 2, 0, 900000, "Open it once" },
			{ 99, 0, 1000, "blockcache" } };
	for (size_t i = 0; i < ARRAY_LENGTH(samples); i++) {
		scoped_result struct result result = tracked(1);
		load_library(&result, "h5py", "3.7.0");
		for (int n = 0; n < 20; n++)
			set_range(&result, next(&result, "GET", "http://h/a.h5", 0),
				  samples[i].first + n % samples[i].period * samples[i].stride,
				  500000);
		expect_rules(&result, "duplicate");
		expect_said(&result, samples[i].advice);
	}
}

TEST(metadata_that_zarr_itself_fetches_thrice_is_not_blamed_on_the_program)
{
	for (int times = 3; times <= 9; times += 6) {
		scoped_result struct result result = tracked(1);
		for (int n = 0; n < 10 * times; n++)
			next(&result, "GET", "http://h/a/v#/.zarray", n / times)->body_bytes = 300;
		expect_rules(&result, times == 3 ? "serial" : "duplicate");
		expect_said(&result, times == 3 ? "Consolidate" : "Open each once");
	}
}

TEST(amplification_names_a_cause_only_on_evidence)
{
	static const struct {
		const char *url;
		int64_t header_bytes; /* UNKNOWN for a whole download. */
		const char *advice;
	} samples[] = { { "http://h/a.h5", UNKNOWN, "downloaded whole" },
			{ "http://h/a.zarr/0.0", UNKNOWN, "shaped like this selection" },
			{ "http://h/a.h5", 5 << 20, "block size" },
			{ "http://h/a.h5", 8, "shaped like this selection" },
			{ "http://h/a.h5", 65536, "do not show whether" } };
	for (size_t i = 0; i < ARRAY_LENGTH(samples); i++) {
		scoped_result struct result result = tracked(1);
		struct request *request = next(&result, "GET", samples[i].url, 0);
		request->body_bytes = 5 << 20;
		if (samples[i].header_bytes != UNKNOWN) {
			set_range(&result, request, 0, samples[i].header_bytes);
			set_range(&result, next(&result, "GET", samples[i].url, 0), 9 << 20,
				  5 << 20);
		}
		result.figures.body_bytes_down = 5 << 20;
		scoped_free char *unchecked = diagnosis_unchecked(&result);
		assert_non_null(strstr(unchecked, "useful_bytes"));
		*array_push(&result.metrics) = (struct metric){ "useful_bytes", 1000 };
		assert_null(diagnosis_unchecked(&result));
		expect_rules(&result, "amplification");
		expect_said(&result, samples[i].advice);
		result.metrics.items[0].value = 5 << 20;
		expect_rules(&result, "");
	}
}

TEST(read_ahead_that_mostly_repeats_gets_a_block_cache_and_no_small_blocks)
{
	scoped_result struct result result = tracked(1);
	load_library(&result, "fsspec", "2026.9.0");
	for (int64_t n = 0; n < 7; n++)
		set_range(&result, next(&result, "GET", "http://h/a.h5", 0), n * 1000, 5 << 20);
	for (int marked = 0; marked < 2; marked++) {
		expect_rules(&result, "duplicate");
		expect_said(&result, "blockcache");
		assert_null(strstr(result.findings.items[0].message, FSSPEC_SMALL_BLOCKS));
		*array_push(&result.metrics) = (struct metric){ "useful_bytes", 1000 };
	}
}

TEST(every_need_has_advice_for_any_format_without_a_library)
{
	static const char *const names[] = { NULL, "a.h5", "a.zarr/0", "a.tif" };
	scoped_result struct result result = tracked(1);
	struct evidence evidence = { .result = &result };
	for (size_t i = 0; i < NEED_COUNT * ARRAY_LENGTH(names); i++) {
		scoped_buffer struct buffer advice = { 0 };
		remedy_add(&advice, &evidence, i % NEED_COUNT, names[i / NEED_COUNT], NO_VALUES);
		assert_true(text_ends_with(buffer_text(&advice), "."));
		assert_null(strchr(buffer_text(&advice), '{'));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pages_of_a_listing_are_not_told_to_overlap),
		cmocka_unit_test(one_object_written_back_is_a_rewrite_and_many_are_serial),
		cmocka_unit_test(a_head_is_needless_after_a_put_but_not_before),
		cmocka_unit_test(sending_and_holding_back_a_body_are_not_waiting_for_the_server),
		cmocka_unit_test(many_dropped_ranges_are_a_finding_and_size_probes_are_not),
		cmocka_unit_test(a_large_body_that_keeps_coming_is_no_stall),
		cmocka_unit_test(one_slow_request_of_two_is_a_stall),
		cmocka_unit_test(what_is_missing_decides_the_advice),
		cmocka_unit_test(metadata_is_to_be_consolidated_only_if_it_is_not_already),
		cmocka_unit_test(serial_advice_follows_the_pattern_and_the_library),
		cmocka_unit_test(duplicate_advice_follows_what_was_repeated),
		cmocka_unit_test(
			metadata_that_zarr_itself_fetches_thrice_is_not_blamed_on_the_program),
		cmocka_unit_test(amplification_names_a_cause_only_on_evidence),
		cmocka_unit_test(
			read_ahead_that_mostly_repeats_gets_a_block_cache_and_no_small_blocks),
		cmocka_unit_test(every_need_has_advice_for_any_format_without_a_library),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
