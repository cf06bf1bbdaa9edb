/* The link and the faults, on a simulated clock so that a busy machine changes nothing. */
#include "tests/unit.h"

#include <string.h>

#include "base/clock.h"
#include "base/random.h"
#include "origin/faults.h"
#include "origin/link.h"

#define scoped_faults __attribute__((cleanup(faults_free)))
#define SENDERS 5
#define DRAWS 10000

TEST(senders_woken_late_share_the_whole_rate_evenly)
{
	struct link link = link_of_mbit(100);
	int64_t slice_bytes = link_slice_bytes(&link);
	int64_t wake_ns[SENDERS] = { 0 }, sent_bytes[SENDERS] = { 0 };
	uint64_t random = 1;
	for (int64_t now_ns = 0; now_ns < 10 * NS_PER_S;
	     now_ns += (int64_t)random_below(&random, 20 * NS_PER_MS)) {
		for (;;) {
			size_t first = 0;
			for (size_t i = 0; i < SENDERS; i++)
				first = wake_ns[i] < wake_ns[first] ? i : first;
			if (wake_ns[first] > now_ns)
				break;
			sent_bytes[first] += slice_bytes;
			wake_ns[first] = link_book(&link, slice_bytes, 0, now_ns);
		}
	}
	for (size_t i = 0; i < SENDERS; i++)
		assert_in_range(sent_bytes[i], 24900000, 25100000);
}

/* How many round trips pass before the last of these bytes may leave. */
static int64_t round_trips_for(struct window *window, int64_t bytes, int64_t ready_ns)
{
	int64_t sent_ns = ready_ns;
	for (int64_t part; (part = bytes); bytes -= part)
		sent_ns = window_book(window, &part, ready_ns);
	return (sent_ns - ready_ns) / window->round_trip_ns;
}

TEST(a_window_doubles_each_round_trip_and_shrinks_when_idle)
{
	struct window window = { .round_trip_ns = 100 * NS_PER_MS };
	int64_t bytes = (10 + 20 + 40 + 80) * 1448;
	assert_int_equal(round_trips_for(&window, bytes, NS_PER_S), 3);
	assert_int_equal(round_trips_for(&window, bytes, 1400 * NS_PER_MS), 0);
	assert_int_equal(round_trips_for(&window, bytes, 60 * NS_PER_S), 3);
}

TEST(a_busy_connection_keeps_its_window_and_one_that_rests_does_not)
{
	struct window window = { .round_trip_ns = 150 * NS_PER_MS };
	int64_t ready_ns = NS_PER_S;
	assert_int_equal(round_trips_for(&window, 24000, ready_ns), 1);
	ready_ns += window.round_trip_ns;
	for (int i = 0; i < 20; i++)
		assert_int_equal(round_trips_for(&window, 24000, ready_ns += 340 * NS_PER_MS), 0);
	for (int i = 0; i < 20; i++)
		assert_int_equal(round_trips_for(&window, 24000, ready_ns += 1600 * NS_PER_MS), 1);
}

TEST(an_idle_link_saves_nothing_up)
{
	struct link link = link_of_mbit(8);
	assert_int_equal(link_book(&link, 1000, 0, 0), NS_PER_MS);
	assert_int_equal(link_book(&link, 1000, NS_PER_S, NS_PER_S), NS_PER_S + NS_PER_MS);
}

static struct fate draw(struct faults *faults, int object, const char *query)
{
	struct request request = { 0 };
	size_t used_bytes;
	scoped_free char *head =
		xasprintf("GET /%d%s HTTP/1.1\nRange: bytes=0-\n\n", object, query);
	assert_int_equal(request_parse(&request, head, strlen(head), &used_bytes), REQUEST_WHOLE);
	struct fate fate = faults_draw(faults, &request);
	request_free(&request);
	return fate;
}

TEST(each_fault_gets_its_share_of_objects_and_of_retries)
{
	for (int objects = 1; objects <= DRAWS; objects *= DRAWS) {
		scoped_faults struct faults faults = { .shares = { [FAULT_ERROR_503] = 0.1,
								   [FAULT_TRUNCATE] = 0.4,
								   [FAULT_CLOSE] = 0.5 } };
		int counts[FAULT_COUNT] = { 0 };
		for (int i = 0; i < DRAWS; i++) {
			struct fate fate = draw(&faults, i % objects, "");
			for (int fault = 0; fault < FAULT_COUNT; fault++)
				counts[fault] += fate.has[fault];
		}
		assert_in_range(counts[FAULT_ERROR_503], 900, 1100);
		assert_in_range(counts[FAULT_TRUNCATE], 3800, 4200);
		assert_in_range(counts[FAULT_CLOSE], 2350, 2650);
		assert_int_equal(counts[FAULT_RESET], 0);
	}
}

TEST(jitter_follows_the_seed_and_not_the_order_or_the_signature)
{
	scoped_faults struct faults forward = { .seed = 1, .jitter_ns = NS_PER_S };
	scoped_faults struct faults backward = forward;
	scoped_faults struct faults reseeded = { .seed = 2, .jitter_ns = NS_PER_S };
	int64_t jitter_ns[DRAWS], sum_ns = 0;
	for (int i = 0; i < DRAWS; i++) {
		sum_ns += jitter_ns[i] = draw(&forward, i, "?X-Amz-Date=1").jitter_ns;
		assert_in_range(jitter_ns[i], 0, NS_PER_S);
	}
	assert_in_range(sum_ns / DRAWS, 490 * NS_PER_MS, 510 * NS_PER_MS);
	for (int i = DRAWS - 1; i >= 0; i--) {
		assert_int_equal(draw(&backward, i, "?X-Amz-Date=2").jitter_ns, jitter_ns[i]);
		assert_int_not_equal(draw(&reseeded, i, "").jitter_ns, jitter_ns[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(senders_woken_late_share_the_whole_rate_evenly),
		cmocka_unit_test(a_window_doubles_each_round_trip_and_shrinks_when_idle),
		cmocka_unit_test(a_busy_connection_keeps_its_window_and_one_that_rests_does_not),
		cmocka_unit_test(an_idle_link_saves_nothing_up),
		cmocka_unit_test(each_fault_gets_its_share_of_objects_and_of_retries),
		cmocka_unit_test(jitter_follows_the_seed_and_not_the_order_or_the_signature),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
