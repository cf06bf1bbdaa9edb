#include "capture/packets/savefile.h"

#include <sys/param.h>

#include "base/clock.h"
#include "capture/parse/bounds.h"
#include "capture/parse/cursor.h"

#define PCAP_MICROSECONDS 0xa1b2c3d4
#define PCAP_NANOSECONDS 0xa1b23c4d
#define PCAPNG_BYTE_ORDER 0x1a2b3c4d
#define SECRETS_TLS 0x544c534b
#define LATEST_DATE_S (INT64_C(1) << 32) /* Keeps any difference of two times within 64 bits. */

enum {
	BLOCK_INTERFACE = 1,
	BLOCK_OLD_PACKET = 2,
	BLOCK_SIMPLE_PACKET = 3,
	BLOCK_STATISTICS = 5,
	BLOCK_PACKET = 6,
	BLOCK_SECRETS = 10,
	BLOCK_SECTION = 0x0a0d0d0a,
};
enum { INTERFACE_RESOLUTION = 9, INTERFACE_OFFSET = 14 };
enum { PACKET_DROPS = 4 };
enum { STATISTICS_DEVICE_DROPS = 5, STATISTICS_SYSTEM_DROPS = 7 };

enum outcome { PARSED, NEEDS_MORE, DAMAGED };

static uint32_t read_u32(const struct savefile *file, struct cursor *in)
{
	uint32_t value = cursor_number(in, 4);
	return file->big_endian ? value : __builtin_bswap32(value);
}

static uint16_t read_u16(const struct savefile *file, struct cursor *in)
{
	uint16_t value = (uint16_t)cursor_number(in, 2);
	return file->big_endian ? value : __builtin_bswap16(value);
}

static uint64_t read_u64(const struct savefile *file, struct cursor *in)
{
	uint64_t first = read_u32(file, in), second = read_u32(file, in);
	return file->big_endian ? first << 32 | second : second << 32 | first;
}

static int64_t date_ns(const struct savefile_interface *interface, uint64_t ticks)
{
	uint64_t rate = interface->ticks_per_s, rest = ticks % rate;
	uint64_t seconds = (ticks / rate + (uint64_t)interface->offset_s) % LATEST_DATE_S;
	return (int64_t)seconds * NS_PER_S + (int64_t)((double)rest * (1e9 / (double)rate));
}

static void emit(struct savefile *file, const struct savefile_interface *interface,
		 struct cursor frame, size_t frame_bytes)
{
	struct packet packet = {
		.time_ns = file->latest_ns,
		.link_type = interface->link_type,
		.bytes = frame.at,
		.captured_bytes = frame.left,
		.frame_bytes = frame_bytes > frame.left ? frame_bytes : frame.left,
		.interface = (uint32_t)(interface - file->interfaces.items),
	};
	file->hooks.on_packet(file->hooks.user, &packet);
}

static enum outcome read_pcap_header(struct savefile *file, struct cursor *in)
{
	uint32_t magic = cursor_number(in, 4);
	file->big_endian = magic == PCAP_MICROSECONDS || magic == PCAP_NANOSECONDS;
	if (!file->big_endian)
		magic = __builtin_bswap32(magic);
	if (!in->failed && magic != PCAP_MICROSECONDS && magic != PCAP_NANOSECONDS)
		return DAMAGED;
	cursor_take(in, 16);
	int link_type = (int)(read_u32(file, in) & 0xffff);
	if (in->failed)
		return NEEDS_MORE;
	file->format = SAVEFILE_PCAP;
	*array_push(&file->interfaces) = (struct savefile_interface){
		link_type, magic == PCAP_NANOSECONDS ? NS_PER_S : 1000000, 0, UNKNOWN
	};
	return PARSED;
}

static enum outcome read_pcap_record(struct savefile *file, struct cursor *in)
{
	const struct savefile_interface *interface = file->interfaces.items;
	uint64_t seconds = read_u32(file, in), fraction = read_u32(file, in);
	size_t captured_bytes = read_u32(file, in), frame_bytes = read_u32(file, in);
	if (captured_bytes > MOST_BLOCK_BYTES)
		return DAMAGED;
	struct cursor frame = cursor_part(in, captured_bytes);
	if (in->failed)
		return NEEDS_MORE;
	file->latest_ns = date_ns(interface, seconds * interface->ticks_per_s + fraction);
	emit(file, interface, frame, frame_bytes);
	return PARSED;
}

/* Returns its code; 0 at the end. */
static unsigned next_option(const struct savefile *file, struct cursor *in, struct cursor *value)
{
	unsigned code = read_u16(file, in);
	size_t length = read_u16(file, in);
	*value = cursor_part(in, length);
	cursor_take(in, -length % 4);
	return value->failed ? 0 : code;
}

/* A power of ten, or with the top bit set, of two. 0 if it does not fit. */
static uint64_t ticks_per_second(uint32_t resolution)
{
	uint64_t ticks = 1;
	for (uint32_t i = 0; i < (resolution & 0x7f); i++)
		if (__builtin_mul_overflow(ticks, resolution & 0x80 ? 2 : 10, &ticks))
			return 0;
	return ticks;
}

static bool read_interface(struct savefile *file, struct cursor in)
{
	struct savefile_interface interface = { read_u16(file, &in), 1000000, 0, UNKNOWN };
	struct cursor value;
	cursor_take(&in, 2);
	interface.snap_bytes = read_u32(file, &in);
	if (in.failed)
		return false;
	for (unsigned code; (code = next_option(file, &in, &value));)
		if (code == INTERFACE_RESOLUTION)
			interface.ticks_per_s = ticks_per_second(cursor_number(&value, 1));
		else if (code == INTERFACE_OFFSET)
			interface.offset_s = (int64_t)read_u64(file, &value);
	if (interface.ticks_per_s)
		*array_push(&file->interfaces) = interface;
	return interface.ticks_per_s;
}

static struct savefile_interface *find_interface(const struct savefile *file, uint32_t id)
{
	size_t index = file->section_start + id;
	return index < file->interfaces.count ? &file->interfaces.items[index] : NULL;
}

static int64_t read_drops(const struct savefile *file, struct cursor *value)
{
	return (int64_t)smaller(read_u64(file, value), INT32_MAX);
}

static bool read_packet(struct savefile *file, uint32_t type, struct cursor in)
{
	uint32_t id = type == BLOCK_PACKET ? read_u32(file, &in) : read_u16(file, &in);
	cursor_take(&in, type == BLOCK_PACKET ? 0 : 2);
	uint64_t high = read_u32(file, &in), low = read_u32(file, &in);
	size_t captured_bytes = read_u32(file, &in), frame_bytes = read_u32(file, &in);
	struct cursor frame = cursor_part(&in, captured_bytes);
	struct savefile_interface *interface = find_interface(file, id);
	if (in.failed || !interface)
		return false;
	struct cursor value;
	cursor_take(&in, -captured_bytes % 4);
	for (unsigned code; (code = next_option(file, &in, &value));)
		if (code == PACKET_DROPS)
			interface->dropped_between += read_drops(file, &value);
	file->latest_ns = date_ns(interface, high << 32 | low);
	emit(file, interface, frame, frame_bytes);
	return true;
}

/* It has no time of its own, and only the snap length tells its bytes from the padding. */
static bool read_simple_packet(struct savefile *file, struct cursor in)
{
	size_t frame_bytes = read_u32(file, &in);
	const struct savefile_interface *interface = find_interface(file, 0);
	if (in.failed || !interface)
		return false;
	size_t most_bytes =
		interface->snap_bytes ? smaller(in.left, interface->snap_bytes) : in.left;
	emit(file, interface, cursor_part(&in, smaller(most_bytes, frame_bytes)), frame_bytes);
	return true;
}

/* The counts run from the start of the capture, so an interface's last block holds. */
static void read_statistics(struct savefile *file, struct cursor in)
{
	struct savefile_interface *interface = find_interface(file, read_u32(file, &in));
	struct cursor value;
	int64_t dropped = 0;
	cursor_take(&in, 8);
	for (unsigned code; interface && (code = next_option(file, &in, &value));)
		if (code == STATISTICS_DEVICE_DROPS || code == STATISTICS_SYSTEM_DROPS) {
			dropped += read_drops(file, &value);
			interface->dropped_packets = dropped;
		}
}

static void read_secrets(struct savefile *file, struct cursor in)
{
	uint32_t kind = read_u32(file, &in);
	struct cursor lines = cursor_part(&in, read_u32(file, &in));
	if (kind == SECRETS_TLS && lines.left)
		file->hooks.on_secrets(file->hooks.user, (const char *)lines.at, lines.left);
}

static enum outcome read_block(struct savefile *file, struct cursor *in)
{
	struct cursor ahead = *in;
	uint32_t type = read_u32(file, in);
	cursor_take(&ahead, 8);
	uint32_t order = cursor_number(&ahead, 4);
	if (ahead.failed)
		return NEEDS_MORE;
	if (type == BLOCK_SECTION) {
		file->big_endian = order == PCAPNG_BYTE_ORDER;
		if (!file->big_endian && __builtin_bswap32(order) != PCAPNG_BYTE_ORDER)
			return DAMAGED;
		file->format = SAVEFILE_PCAPNG;
		file->section_start = file->interfaces.count;
	}
	size_t length = read_u32(file, in);
	if (length < 12 || length % 4 || length > MOST_BLOCK_BYTES)
		return DAMAGED;
	struct cursor body = cursor_part(in, length - 12);
	if (read_u32(file, in) != length)
		return in->failed ? NEEDS_MORE : DAMAGED;

	bool is_sound = true;
	if (type == BLOCK_PACKET || type == BLOCK_OLD_PACKET)
		is_sound = read_packet(file, type, body);
	else if (type == BLOCK_SIMPLE_PACKET)
		is_sound = read_simple_packet(file, body);
	else if (type == BLOCK_INTERFACE)
		is_sound = read_interface(file, body);
	else if (type == BLOCK_STATISTICS)
		read_statistics(file, body);
	else if (type == BLOCK_SECRETS)
		read_secrets(file, body);
	return is_sound ? PARSED : DAMAGED;
}

static enum outcome read_next(struct savefile *file, struct cursor *in)
{
	struct cursor ahead = *in;
	if (file->format == SAVEFILE_PCAP)
		return read_pcap_record(file, in);
	if (file->format == SAVEFILE_PCAPNG || cursor_number(&ahead, 4) == BLOCK_SECTION)
		return read_block(file, in);
	return read_pcap_header(file, in);
}

ssize_t savefile_parse(struct savefile *file, const uint8_t *bytes, size_t length)
{
	struct cursor in = { bytes, length, false };
	for (;;) {
		size_t consumed = length - in.left;
		enum outcome outcome = read_next(file, &in);
		if (outcome != PARSED)
			return outcome == DAMAGED ? -1 : (ssize_t)consumed;
	}
}

int64_t savefile_dropped_packets(const struct savefile *file)
{
	int64_t dropped = UNKNOWN;
	array_each(interface, &file->interfaces) {
		/* Both count the same losses. */
		int64_t own = interface->dropped_between
				      ? MAX(interface->dropped_between, interface->dropped_packets)
				      : interface->dropped_packets;
		if (own != UNKNOWN)
			dropped = (dropped == UNKNOWN ? 0 : dropped) + own;
	}
	return dropped;
}

void savefile_free(struct savefile *file)
{
	array_free(&file->interfaces);
}
