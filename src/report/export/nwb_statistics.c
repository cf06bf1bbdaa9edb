#include "report/export/nwb_statistics.h"

#include "base/text.h"
#include "report/export/formats.h"

enum statistic {
	PACKETS,
	WEB_PACKETS,
	PACKETS_DOWN,
	PACKETS_UP,
	BYTES,
	BYTES_DOWN,
	BYTES_UP,
	TRANSFER_S,
	TOTAL_S,
	STATISTIC_COUNT,
};

static const char *const names[STATISTIC_COUNT] = {
	[PACKETS] = "total_transfer_in_number_of_packets",
	[WEB_PACKETS] = "total_traffic_in_number_of_web_packets",
	[PACKETS_DOWN] = "amount_downloaded_in_number_of_packets",
	[PACKETS_UP] = "amount_uploaded_in_number_of_packets",
	[BYTES] = "total_transfer_in_bytes",
	[BYTES_DOWN] = "amount_downloaded_in_bytes",
	[BYTES_UP] = "amount_uploaded_in_bytes",
	[TRANSFER_S] = "total_transfer_time_in_seconds",
	[TOTAL_S] = "network_total_time_in_seconds",
};

struct direction {
	struct endpoint from, to;
	double packets, frame_bytes;
	bool from_this_machine;
};

static void count_direction(double *values, const struct direction *direction)
{
	double packets = direction->packets;
	double bytes = direction->frame_bytes;
	values[PACKETS] += packets;
	values[BYTES] += bytes;
	if (direction->to.port == 80 || direction->to.port == 443)
		values[WEB_PACKETS] += packets;
	if (strchr(direction->from.host, ':')) /* It gives IPv6 no direction. */
		return;
	values[direction->from_this_machine ? PACKETS_UP : PACKETS_DOWN] += packets;
	values[direction->from_this_machine ? BYTES_UP : BYTES_DOWN] += bytes;
}

/* How long the connection was open while what is measured ran. */
static double measured_s(const struct result *result, const struct connection *row)
{
	if (!result->measure)
		return fmax(row->end_s - row->start_s, 0);
	int64_t phase = result_find_phase(result, result->measure);
	const struct span *end = result->spans.items + result->spans.count;
	double total_s = 0;
	array_each(span, &result->spans)
		if (span->phase == phase)
			total_s +=
				fmax(fmin(row->end_s, span + 1 < end ? span[1].start_s : INFINITY) -
					     fmax(row->start_s, span->start_s),
				     0);
	return total_s;
}

static bool is_measured(const struct result *result, const struct connection *row)
{
	return !result->measure || (!row->internal && measured_s(result, row) > 0);
}

struct shares {
	double packets_up, packets_down, bytes_up, bytes_down;
};

/*
 * Packets are stored by phase and by connection, but not by both. So a phase's are shared among the
 * connections that were open in it, which is exact unless they differ in port, family or host.
 */
static struct shares find_shares(const struct result *result)
{
	const struct figures *phase = &result->figures;
	struct shares all = { 0 };
	if (!result->measure)
		return (struct shares){ 1, 1, 1, 1 };
	array_each(row, &result->ledger.connections)
		if (is_measured(result, row)) {
			all.packets_up += (double)row->packets_up;
			all.packets_down += (double)row->packets_down;
			all.bytes_up += (double)row->wire_bytes_up;
			all.bytes_down += (double)row->wire_bytes_down;
		}
	return (struct shares){ (double)phase->packets_up / fmax(all.packets_up, 1),
				(double)phase->packets_down / fmax(all.packets_down, 1),
				(double)phase->wire_bytes_up / fmax(all.bytes_up, 1),
				(double)phase->wire_bytes_down / fmax(all.bytes_down, 1) };
}

static double share_frames(int64_t frame_bytes, int64_t wire_bytes, double of_packets,
			   double of_bytes)
{
	return (double)wire_bytes * of_bytes + (double)(frame_bytes - wire_bytes) * of_packets;
}

static void count_connection(double *values, const struct connection *row,
			     const struct shares *share)
{
	struct endpoint local = export_endpoint(row->local), peer = export_endpoint(row->peer);
	bool looped = text_equal(peer.host, local.host) || text_equal(peer.host, "127.0.0.1");
	struct direction up = { local, peer, (double)row->packets_up * share->packets_up,
				share_frames(row->frame_bytes_up, row->wire_bytes_up,
					     share->packets_up, share->bytes_up),
				true };
	struct direction down = { peer, local, (double)row->packets_down * share->packets_down,
				  share_frames(row->frame_bytes_down, row->wire_bytes_down,
					       share->packets_down, share->bytes_down),
				  looped };
	count_direction(values, &up);
	count_direction(values, &down);
}

static void count_packets(double *values, const struct result *result)
{
	struct shares shares = find_shares(result);
	array_each(row, &result->ledger.connections) {
		if (!text_equal(row->transport, "tcp") || !is_measured(result, row))
			continue;
		count_connection(values, row, &shares);
		if (shares.packets_up + shares.packets_down > 0)
			values[TRANSFER_S] += measured_s(result, row);
	}
	for (enum statistic i = 0; i < TRANSFER_S; i++)
		values[i] = round(values[i]);
}

bool nwb_statistics_add(struct buffer *json, const struct result *result)
{
	double values[STATISTIC_COUNT] = { [TOTAL_S] = result->figures.wall_s };
	bool has_packets = result->attribution && result->figures.packets_down != UNKNOWN;
	if (has_packets)
		count_packets(values, result);
	size_t known = 0;
	for (enum statistic i = 0; i < STATISTIC_COUNT; i++) {
		double value = has_packets ? values[i] : result_metric(result, names[i]);
		if (isfinite(value))
			buffer_printf(json, "%s\"%s\": %.17g", known++ ? ", " : "{", names[i],
				      value);
	}
	if (known)
		buffer_add_char(json, '}');
	return known > 0;
}
