/*
 * The input is what a case has left in two lanes: four bytes that upset the lanes' bookkeeping, and
 * then records. They go all the way to a ledger of requests and files.
 */
#include <assert.h>
#include <string.h>
#include <sys/param.h>

#include "capture/probe/file_ledger.h"
#include "capture/probe/lanes.h"
#include "capture/probe/sockets.h"
#include "capture/probe/turns.h"

#define OPENED_NS 1000

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct ledgers {
	struct sockets *sockets;
	struct file_ledger *files;
};

static void on_event(void *user, const struct probe_event *event)
{
	const struct ledgers *ledgers = user;
	static uint8_t payload[BODY_MAX_BYTES];
	assert(event->kind < PROBE_KIND_COUNT && strlen(event->text) <= BODY_MAX_BYTES);
	assert(OPENED_NS <= event->start_ns && event->start_ns <= event->end_ns);
	assert(event->bytes >= 0 && event->bytes <= PROBE_MAX_BYTES);
	assert(event->offset >= -1 && event->offset <= PROBE_MAX_OFFSET);
	assert(event->socket || (event->kind != PROBE_CONNECTED && event->kind != PROBE_CLOSED));
	if (event->data)
		memcpy(payload, event->data, (size_t)event->bytes);
	if (probe_is_socket_event(event))
		sockets_add(ledgers->sockets, event);
	else
		file_ledger_add(ledgers->files, event);
}

static void check_ledger(const struct capture_report *report)
{
	int64_t bytes_read = 0;
	array_each(file, &report->ledger.files) {
		assert(file->distinct_bytes_read <= file->bytes_read);
		bytes_read += file->is_code ? 0 : file->bytes_read;
	}
	assert(bytes_read == report->figures.whole.file_bytes_read);
	array_each(access, &report->ledger.file_accesses)
		assert(!report->ledger.files.items[access->file].is_code);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct probe_memory memory;
	if (size < 4 || size > LANE_BYTES)
		return 0;
	struct ledgers ledgers = { sockets_new(NULL), file_ledger_new("/own", "/own/scratch") };
	struct turns turns = { on_event, &ledgers };
	struct lanes lanes = { &memory, 0, OPENED_NS, turns_add, &turns };
	size_t length = size - 4, first = MIN(length, data[0] * sizeof(struct record));
	/* The first lane's records start anywhere up to the very end of its ring. */
	uint64_t start = data[1] ? LANE_BYTES - data[1] : 0;
	memcpy(&memory.rings[0][start], data + 4, first);
	memcpy(memory.rings[LANE_COUNT - 1], data + 4 + first, length - first);
	memory.lanes[0].tail = lanes.tails[0] = start;
	memory.lanes[0].head = start + first + ((uint64_t)data[2] << data[2] % 64);
	memory.lanes[LANE_COUNT - 1].tail = 0;
	memory.lanes[LANE_COUNT - 1].head = length - first;
	memory.order = data[3];
	lanes_drain(&lanes);
	turns_flush(&turns);
	assert(lanes.tails[LANE_COUNT - 1] == length - first);

	scoped_capture_report struct capture_report report = CAPTURE_REPORT_EMPTY;
	struct run_timeline run = { .spans = &(struct span){ 0 },
				    .span_count = 1,
				    .phase_count = 1 };
	sockets_finish(ledgers.sockets, &run, false, &report);
	file_ledger_finish(ledgers.files, &run, false, &report);
	check_ledger(&report);
	sockets_free(ledgers.sockets);
	file_ledger_free(ledgers.files);
	memset(&memory.rings[0][start], 0, first);
	memset(memory.rings[LANE_COUNT - 1], 0, length - first);
	return 0;
}
