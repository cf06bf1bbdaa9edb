#include "capture/live/live.h"

#include <pcap/sll.h>
#include <pthread.h>

#include "base/clock.h"
#include "capture/ledger/key_follower.h"
#include "capture/live/filter.h"
#include "capture/live/flow_lookup.h"
#include "capture/live/ring.h"
#include "capture/live/saver.h"

struct live {
	struct capture_source source;
	pcap_t *pcap;
	enum picking picking;
	int flow_map_fd;
	bool headers_only;
	struct bpf_program filter; /* The user's; bf_insns is NULL without one. */
	struct keylogs keylogs;
	struct saver *saver;

	struct ring *ring;

	/* The ring's reader has these to itself between ring_start and ring_stop. */
	struct dissector *dissector;
	int64_t date_minus_monotonic_ns;

	/* The runner's thread must not wait for a block to be dissected, so it uses this box. */
	pthread_mutex_t box_lock;
	ARRAY(int64_t) new_boundaries_ns;
	struct capture_totals totals;
};

static int ip_snap_bytes(const struct live *live)
{
	return pcap_snapshot(live->pcap) - SLL2_HDR_LEN;
}

static void take_keys(void *user, const char *lines, size_t length)
{
	struct live *live = user;
	if (live->saver)
		saver_add_keys(live->saver, lines, length);
	dissector_add_keys(live->dissector, lines, length);
}

static void read_keylogs(void *user)
{
	struct live *live = user;
	keylogs_read(&live->keylogs, take_keys, live);
}

static unsigned find_case_ends(void *user, const struct flow_ends *flow)
{
	const struct live *live = user;
	return live->picking == PICK_BY_PROCESS ? flow_lookup_ends(live->flow_map_fd, flow) : 0;
}

static void take_packet(void *user, const struct pcap_pkthdr *header, const uint8_t *bytes)
{
	struct live *live = user;
	/* A socket has one filter, so where the kernel picks by process the user's comes second. */
	if (live->picking == PICK_BY_PROCESS && live->filter.bf_insns &&
	    !filter_matches(&live->filter, bytes + SLL2_HDR_LEN, header->caplen - SLL2_HDR_LEN,
			    header->len - SLL2_HDR_LEN))
		return;
	int64_t date_ns = header->ts.tv_sec * NS_PER_S + header->ts.tv_usec; /* Really ns. */
	struct packet packet = { .time_ns = date_ns - live->date_minus_monotonic_ns,
				 .link_type = DLT_LINUX_SLL2,
				 .bytes = bytes,
				 .captured_bytes = header->caplen,
				 .frame_bytes = header->len };
	if (live->saver)
		saver_add_packet(live->saver, &packet, date_ns);
	dissector_add_packet(live->dissector, &packet);
}

static void visit_box(void *user)
{
	struct live *live = user;
	pthread_mutex_lock(&live->box_lock);
	array_each(boundary_ns, &live->new_boundaries_ns)
		dissector_add_boundary(live->dissector, *boundary_ns);
	live->new_boundaries_ns.count = 0;
	live->totals = dissector_totals(live->dissector);
	pthread_mutex_unlock(&live->box_lock);
}

static int prepare_filter(struct live *live, const char *expression, struct error *err)
{
	if (filter_compile(expression, ip_snap_bytes(live), &live->filter, err) < 0)
		return -1;
	if (live->picking == PICK_BY_PROCESS)
		return 0;
	if (filter_install(pcap_fileno(live->pcap), &live->filter, err) < 0)
		return -1;
	return filter_lock(pcap_fileno(live->pcap), err);
}

static int prepare(struct live *live, const struct live_options *options, struct error *err)
{
	if ((options->filter && prepare_filter(live, options->filter, err) < 0) ||
	    keylogs_open(&live->keylogs, &options->keylog_paths, err) < 0)
		return -1;
	if (options->save_pcap &&
	    !(live->saver = saver_open(options->save_pcap, DLT_LINUX_SLL2,
				       pcap_snapshot(live->pcap), options->save_keys, err)))
		return -1;
	struct ring_reader reader = { live, take_packet, visit_box };
	return (live->ring = ring_open(live->pcap, &reader, err)) ? 0 : -1;
}

static void live_close(struct capture_source *source)
{
	struct live *live = (struct live *)source;
	ring_close(live->ring);
	dissector_free(live->dissector);
	saver_close(live->saver);
	pcap_freecode(&live->filter);
	keylogs_free(&live->keylogs);
	array_free(&live->new_boundaries_ns);
	free(live);
}

static int check_attribution(const struct capture_source *source, bool has_origin,
			     struct error *err)
{
	if (((const struct live *)source)->picking != PICK_BY_ORIGIN || has_origin)
		return 0;
	return error_system(
		err,
		"cannot tell the case's packets from other programs' packets, because " WHY_NOT_BY_PROCESS
		"; select them with a filter such as --filter 'host example.org'");
}

static int pick_origin(struct live *live, int port, struct error *err)
{
	struct bpf_program program;
	scoped_free char *expression =
		xasprintf("tcp port %d and (host 127.0.0.1 or host ::1)", port);
	if (filter_compile(expression, ip_snap_bytes(live), &program, err) < 0)
		return -1;
	int result = filter_install(pcap_fileno(live->pcap), &program, err);
	pcap_freecode(&program);
	return result;
}

/* Of a few tries, the one least likely to have been interrupted. */
static int64_t measure_date_minus_monotonic_ns(void)
{
	int64_t best_ns = 0, least_gap_ns = INT64_MAX;
	for (int attempt = 0; attempt < 3; attempt++) {
		int64_t before_ns = clock_now_ns();
		int64_t date_ns = clock_date_ns();
		int64_t gap_ns = clock_now_ns() - before_ns;
		if (gap_ns < least_gap_ns) {
			least_gap_ns = gap_ns;
			best_ns = date_ns - (before_ns + gap_ns / 2);
		}
	}
	return best_ns;
}

static int begin_run(struct capture_source *source, const struct planned_run *run,
		     struct error *err)
{
	struct live *live = (struct live *)source;
	if (check_attribution(source, run->origin_port != 0, err) < 0 ||
	    (live->picking == PICK_BY_ORIGIN && pick_origin(live, run->origin_port, err) < 0))
		return -1;
	if (live->picking == PICK_BY_PROCESS)
		flow_lookup_forget_all(live->flow_map_fd);
	keylogs_skip(&live->keylogs);

	struct dissector_hooks hooks = { live, find_case_ends, read_keylogs };
	dissector_free(live->dissector);
	live->dissector = dissector_new(&hooks, live->headers_only);
	live->date_minus_monotonic_ns = measure_date_minus_monotonic_ns();

	live->new_boundaries_ns.count = 0;
	live->totals = (struct capture_totals){ 0 };
	return ring_start(live->ring, err);
}

static void add_boundary(struct capture_source *source, int64_t monotonic_ns)
{
	struct live *live = (struct live *)source;
	pthread_mutex_lock(&live->box_lock);
	*array_push(&live->new_boundaries_ns) = monotonic_ns;
	pthread_mutex_unlock(&live->box_lock);
}

static struct capture_totals read_totals(struct capture_source *source)
{
	struct live *live = (struct live *)source;
	pthread_mutex_lock(&live->box_lock);
	struct capture_totals totals = live->totals;
	pthread_mutex_unlock(&live->box_lock);
	return totals;
}

static const char *attribution(const struct live *live)
{
	return live->picking == PICK_BY_PROCESS ? "process" : "filter";
}

static void peek(struct capture_source *source, const struct run_block *block,
		 struct capture_report *report)
{
	struct live *live = (struct live *)source;
	struct error told_by_end_run;
	report->attribution = attribution(live);
	report->dropped_packets = ring_pause(live->ring);
	dissector_peek(live->dissector, block, report);
	if (ring_resume(live->ring, &told_by_end_run) == 0)
		return;
	capture_report_free(report);
	*report = CAPTURE_REPORT_EMPTY;
}

static int end_run(struct capture_source *source, const struct run_timeline *timeline,
		   struct capture_report *report, struct error *err)
{
	struct live *live = (struct live *)source;
	/* After a failure it is not known what was missed, so the figures stay unknown. */
	if (ring_stop(live->ring, &report->dropped_packets, err) < 0)
		return -1;
	report->attribution = attribution(live);
	visit_box(live);
	dissector_finish(live->dissector, timeline, report);
	/* The kernel follows no more flows than we do, and cannot count what it then passes over.
	 */
	if (live->picking == PICK_BY_PROCESS && dissector_lost_track(live->dissector))
		report->dropped_packets = UNKNOWN;
	dissector_free(take(live->dissector));
	if (live->saver &&
	    saver_end_run(live->saver, timeline->run_id, report->dropped_packets, err) < 0)
		return -1;
	return live->picking == PICK_BY_ORIGIN ? filter_install(pcap_fileno(live->pcap), NULL, err)
					       : 0;
}

struct capture_source *live_open(const struct live_options *options, struct error *err)
{
	struct live *live = xmalloc(sizeof *live);
	*live = (struct live){
		.source = { check_attribution, begin_run, add_boundary, read_totals, end_run,
			    live_close, peek },
		.pcap = options->pcap,
		.picking = options->picking,
		.flow_map_fd = options->flow_map_fd,
		.headers_only = options->headers_only,
		.box_lock = PTHREAD_MUTEX_INITIALIZER,
	};
	if (prepare(live, options, err) == 0)
		return &live->source;
	live_close(&live->source);
	return NULL;
}
