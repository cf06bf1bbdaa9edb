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
	int64_t packets, frame_bytes;
	bool from_this_machine;
};

static void count_direction(double *values, const struct direction *direction)
{
	double packets = fmax((double)direction->packets, 0);
	double bytes = fmax((double)direction->frame_bytes, 0);
	values[PACKETS] += packets;
	values[BYTES] += bytes;
	if (direction->to.port == 80 || direction->to.port == 443)
		values[WEB_PACKETS] += packets;
	if (strchr(direction->from.host, ':')) /* It gives IPv6 no direction. */
		return;
	values[direction->from_this_machine ? PACKETS_UP : PACKETS_DOWN] += packets;
	values[direction->from_this_machine ? BYTES_UP : BYTES_DOWN] += bytes;
}

static void count_connection(double *values, const struct connection *row)
{
	struct endpoint local = export_endpoint(row->local), peer = export_endpoint(row->peer);
	bool looped = text_equal(peer.host, local.host) || text_equal(peer.host, "127.0.0.1");
	count_direction(values, &(struct direction){ local, peer, row->packets_up,
						     row->frame_bytes_up, true });
	count_direction(values, &(struct direction){ peer, local, row->packets_down,
						     row->frame_bytes_down, looped });
	values[TRANSFER_S] += fmax(row->end_s - row->start_s, 0);
}

bool nwb_statistics_add(struct buffer *json, const struct result *result)
{
	double values[STATISTIC_COUNT] = { [TOTAL_S] = result->total_s };
	array_each(connection, &result->ledger.connections)
		if (text_equal(connection->transport, "tcp"))
			count_connection(values, connection);
	bool counted = result->attribution && !text_equal(result->attribution, "probe");
	size_t known = 0;
	for (enum statistic i = 0; i < STATISTIC_COUNT; i++) {
		double value = counted ? values[i] : result_metric(result, names[i]);
		if (isfinite(value))
			buffer_printf(json, "%s\"%s\": %.17g", known++ ? ", " : "{", names[i],
				      value);
	}
	if (known)
		buffer_add_char(json, '}');
	return known > 0;
}
