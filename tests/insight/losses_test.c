/* Lost data, wrong replies and failed connections, each beside a twin in which all is well. */
#include "tests/insight/runs.h"

/* Four good requests, which say what is typical. What follows begins at 0.1 s. */
static struct result begun(double wall_s)
{
	struct result result = tracked(wall_s);
	for (int i = 0; i < 4; i++)
		get(&result, 100 + i, 0, 0.05)->end_s = 0.06;
	return result;
}

static struct request *ranged(struct result *result, double start_s, int64_t first, int64_t bytes)
{
	struct request *request = get_url(result, "GET", "http://host/a.h5", start_s, 0.001);
	set_range(result, request, first, bytes);
	request->content_length = bytes;
	return request;
}

static void break_off(struct request *request, const char *side, int64_t bytes)
{
	request->complete = false;
	request->ended_by = side;
	request->body_bytes = bytes;
	if (bytes)
		return;
	request->http_status = UNKNOWN;
	request->response_start_s = NAN;
}

TEST(any_failure_is_a_loss_until_it_is_repeated)
{
	static const int statuses[] = { 400, 401, 403, 408, 429, 500, 503, UNKNOWN };
	static const char *const methods[] = { "GET", "PUT", "POST", "DELETE" };
	for (size_t i = 0; i < ARRAY_LENGTH(statuses) * ARRAY_LENGTH(methods); i++) {
		scoped_result struct result result = begun(1);
		const char *method = methods[i % ARRAY_LENGTH(methods)];
		struct request *request = get_url(&result, method, "http://host/c/0/1", 0.1, 0.001);
		request->http_status = statuses[i / ARRAY_LENGTH(methods)];
		if (request->http_status == UNKNOWN)
			break_off(request, "server", 0);
		expect_rules(&result, "ignored-errors");
		expect_said(&result, "/c/0/1");
		get_url(&result, method, "http://host/c/0/1", 0.11, 0.001);
		expect_rules(&result, "");
	}
}

TEST(a_cut_body_is_made_good_only_by_all_the_rest)
{
	scoped_result struct result result = begun(1);
	break_off(ranged(&result, 0.1, 1000, 9000), "server", 4000);
	expect_rules(&result, "ignored-errors");
	expect_said(&result, "was cut short after 4.00 kB");
	ranged(&result, 0.11, 5000, 2000);
	ranged(&result, 0.12, 7001, 5000);
	expect_rules(&result, "ignored-errors");
	ranged(&result, 0.13, 7000, 1);
	expect_rules(&result, "");
}

TEST(a_resumed_download_counts_as_a_retry)
{
	scoped_result struct result result = begun(2);
	break_off(ranged(&result, 0.1, 0, 9000), "server", 4000);
	ranged(&result, 1.1, 4000, 5000);
	expect_rules(&result, "retries");
	expect_lost(&result, 1);
}

TEST(a_time_out_is_a_loss_but_a_withdrawn_request_is_not)
{
	for (int64_t bytes = 0; bytes <= 4000; bytes += 4000) {
		scoped_result struct result result = begun(9);
		struct request *request = ranged(&result, 0.1, 0, 9000);
		break_off(request, "client", bytes);
		expect_rules(&result, "");
		request->end_s = 1.1;
		expect_rules(&result, "ignored-errors");
	}
}

TEST(answers_to_questions_and_other_sources_are_no_loss)
{
	scoped_result struct result result = begun(1);
	ranged(&result, 0.1, 5000000, 10)->http_status = 416;
	get_url(&result, "PUT", "http://host/lock", 0.1, 0.01)->http_status = 412;
	get_url(&result, "HEAD", "http://host/b", 0.1, 0.01)->http_status = 500;
	get_url(&result, "GET", "http://east/c", 0.1, 0.01)->http_status = 400;
	get_url(&result, "PUT", "http://169.254.169.254/token", 0.1, 0.01)->http_status = 403;
	expect_rules(&result, "ignored-errors");
	expect_said(&result, "2 requests failed");
	get_url(&result, "GET", "http://host/b", 0.12, 0.01);
	get_url(&result, "GET", "http://west/c", 0.12, 0.01);
	expect_rules(&result, "");
}

TEST(an_earlier_write_does_not_make_up_for_a_later_one)
{
	scoped_result struct result result = begun(1);
	get_url(&result, "PUT", "http://host/a", 0.1, 0.01);
	get_url(&result, "PUT", "http://host/a", 0.2, 0.01)->http_status = 500;
	expect_rules(&result, "ignored-errors");
	expect_said(&result, "1 write may not have been stored");
}

TEST(a_reply_must_hold_the_range_that_was_asked_for)
{
	static const struct {
		const char *asked, *came;
		int64_t bytes;
		bool wrong;
	} samples[] = {
		{ "bytes=100-199", "bytes 100-199/1000", 100, false },
		{ "bytes=900-1999", "bytes 900-999/1000", 100, false },
		{ "bytes=900-1999", "bytes 900-999/*", 100, false },
		{ "bytes=900-", "bytes 900-999/1000", 100, false },
		{ "bytes=-100", "bytes 900-999/1000", 100, false },
		{ "bytes=-5000", "bytes 0-999/1000", 1000, false },
		{ "bytes=0-9,20-29", NULL, 300, false },
		{ "bytes=100-199", "bytes 100-149/1000", 50, true },
		{ "bytes=100-199", "bytes 0-99/1000", 100, true },
		{ "bytes=100-199", "bytes 100-999/1000", 900, true },
		{ "bytes=100-199", "bytes 100-199/1000", 60, true },
		{ "bytes=900-", "bytes 0-999/1000", 1000, true },
		{ "bytes=-100", "bytes 0-100/1000", 101, true },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(samples); i++) {
		scoped_result struct result result = begun(1);
		struct request *request = ranged(&result, 0.1, 0, samples[i].bytes);
		request->range = samples[i].asked;
		request->content_range = samples[i].came;
		expect_rules(&result, samples[i].wrong ? "wrong-range" : "");
		if (samples[i].wrong)
			expect_said(&result, samples[i].came);
	}
}

TEST(a_short_range_is_fine_if_the_client_asks_for_the_rest)
{
	scoped_result struct result result = begun(1);
	struct request *request = ranged(&result, 0.1, 0, 1000);
	request->content_range = "bytes 0-499/9000";
	request->body_bytes = 500;
	expect_rules(&result, "wrong-range");
	ranged(&result, 0.11, 500, 500);
	expect_rules(&result, "");
}

TEST(a_web_page_after_redirects_is_not_the_chunk)
{
	static const char *const ends[][2] = { { "http://sso/login/", "wrong-range" },
					       { "http://host/a.zarr/0.1/", "" } };
	for (size_t i = 0; i < ARRAY_LENGTH(ends); i++) {
		const char *const chain[] = { "http://host/a.zarr/0.1", "http://host/auth?to=1",
					      ends[i][0] };
		scoped_result struct result result = begun(1);
		for (int hop = 0; hop < 3; hop++) {
			struct request *request =
				get_url(&result, "GET", chain[hop], 0.1 + hop / 99.0, 0.01);
			request->http_status = hop < 2 ? 302 : 200;
			request->location = hop < 2 ? chain[hop + 1] : NULL;
			request->content_type = "text/html; charset=utf-8";
		}
		expect_rules(&result, ends[i][1]);
		if (*ends[i][1])
			expect_said(&result, "/a.zarr/0.1 and got a web page");
	}
}

TEST(a_relative_redirect_leads_to_a_web_page_too)
{
	static const char *const hops[][2] = {
		{ "/login?next=http://host/a.zarr/0.1",
		  "http://host/login?next=http://host/a.zarr/0.1" },
		{ "login", "http://host/a.zarr/login" },
		{ "//sso/login", "http://sso/login" },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(hops); i++) {
		scoped_result struct result result = begun(1);
		struct request *request =
			get_url(&result, "GET", "http://host/a.zarr/0.1", 0.1, 0.01);
		request->http_status = 302;
		request->location = hops[i][0];
		request = get_url(&result, "GET", hops[i][1], 0.12, 0.01);
		request->http_status = 200;
		request->content_type = "text/html";
		expect_rules(&result, "wrong-range");
	}
}

static struct connection *attempt(struct result *result, const char *peer, const char *failure,
				  double start_s, double took_s)
{
	struct connection *row = ledger_add_connection(&result->ledger);
	row->transport = "tcp";
	row->peer = peer;
	row->failure = failure;
	row->start_s = start_s;
	row->end_s = start_s + took_s;
	return row;
}

TEST(unanswered_attempts_cost_their_time_and_are_no_stall)
{
	scoped_result struct result result = begun(3.2);
	for (int i = 0; i < 3; i++)
		attempt(&result, "192.0.2.1:443", FAILURE_UNANSWERED, 0.1 + i, 1);
	get(&result, 0, 3.1, 0.05);
	expect_rules(&result, "failed-connect");
	expect_lost(&result, 3);
	expect_said(&result, "3 attempts to connect to 192.0.2.1:443 got no answer");
	array_each(row, &result.ledger.connections)
		row->peer = "169.254.169.254:80";
	expect_rules(&result, "failed-connect");
	expect_said(&result, "credentials");
}

TEST(a_refusal_is_harmless_if_the_next_address_works)
{
	scoped_result struct result result = begun(1);
	for (int i = 0; i < 3; i++)
		attempt(&result, "[::1]:80", FAILURE_REFUSED, 0.1 + i / 100.0, 0);
	expect_rules(&result, "failed-connect");
	attempt(&result, "127.0.0.1:80", NULL, 0.13, 0.1);
	expect_rules(&result, "");
}

TEST(a_refusal_by_a_server_inside_the_case_is_harmless)
{
	scoped_result struct result result = begun(1);
	for (int i = 0; i < 7; i++)
		attempt(&result, "127.0.0.1:5555", FAILURE_REFUSED, 0.1 + i / 100.0, 0);
	expect_rules(&result, "failed-connect");
	result.ledger.connections.items[3].failure = NULL;
	result.ledger.connections.items[3].internal = true;
	expect_rules(&result, "");
}

TEST(a_spare_connection_that_the_client_drops_is_no_failure)
{
	scoped_result struct result result = begun(1);
	attempt(&result, "192.0.2.1:443", NULL, 0, 0.1);
	attempt(&result, "192.0.2.1:443", FAILURE_TLS, 0.01, 0.06);
	for (int i = 0; i < 3; i++)
		attempt(&result, "192.0.2.2:443", FAILURE_UNANSWERED, 0.01, 0.02);
	expect_rules(&result, "failed-connect");
	expect_said(&result, "TLS");
	result.ledger.requests.items[0].connection = 1;
	expect_rules(&result, "");
}

TEST(a_server_that_goes_away_may_have_taken_data_with_it)
{
	scoped_result struct result result = begun(1);
	attempt(&result, "192.0.2.1:80", NULL, 0, 0.1);
	result.ledger.requests.items[0].connection = 1;
	attempt(&result, "192.0.2.1:80", FAILURE_REFUSED, 0.1, 0);
	expect_rules(&result, "ignored-errors");
	attempt(&result, "192.0.2.1:80", NULL, 0.2, 0.1);
	get(&result, 0, 0.21, 0.05)->connection = 3;
	expect_rules(&result, "");
}

TEST(only_a_slow_look_up_is_named)
{
	scoped_result struct result result = begun(2);
	struct connection *row = attempt(&result, NULL, NULL, 0.1, 0.02);
	row->transport = TRANSPORT_LOOKUP;
	row->server_name = "data.example";
	row->lookup_s = 0.02;
	expect_rules(&result, "");
	row->end_s = row->start_s + (row->lookup_s = 1.5);
	expect_rules(&result, "failed-connect");
	expect_said(&result, "data.example");
	expect_lost(&result, 1.5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_failure_is_a_loss_until_it_is_repeated),
		cmocka_unit_test(a_cut_body_is_made_good_only_by_all_the_rest),
		cmocka_unit_test(a_resumed_download_counts_as_a_retry),
		cmocka_unit_test(a_time_out_is_a_loss_but_a_withdrawn_request_is_not),
		cmocka_unit_test(answers_to_questions_and_other_sources_are_no_loss),
		cmocka_unit_test(an_earlier_write_does_not_make_up_for_a_later_one),
		cmocka_unit_test(a_reply_must_hold_the_range_that_was_asked_for),
		cmocka_unit_test(a_short_range_is_fine_if_the_client_asks_for_the_rest),
		cmocka_unit_test(a_web_page_after_redirects_is_not_the_chunk),
		cmocka_unit_test(a_relative_redirect_leads_to_a_web_page_too),
		cmocka_unit_test(unanswered_attempts_cost_their_time_and_are_no_stall),
		cmocka_unit_test(a_refusal_is_harmless_if_the_next_address_works),
		cmocka_unit_test(a_refusal_by_a_server_inside_the_case_is_harmless),
		cmocka_unit_test(a_spare_connection_that_the_client_drops_is_no_failure),
		cmocka_unit_test(a_server_that_goes_away_may_have_taken_data_with_it),
		cmocka_unit_test(only_a_slow_look_up_is_named),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
