/* Writes records to the lanes. Paths are put together in the lane, since the stack may be small. */
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "capture/probe/library/probe.h"

#define PATIENCE_NS 200000000 /* With a reader that makes no room. */
#define PAUSE_NS 100000
#define KEPT_FROM_PAYLOADS_BYTES (16 << 10) /* So that a payload's loss can still be recorded. */
#define RESIDENT_LANES 4
#define MOST_NESTED_HANDLERS 16

static PER_THREAD unsigned usual_lane;

struct draft {
	struct lane *lane;
	uint64_t head;
	struct record *record;
	char *body;
	struct thread thread;
};

static bool has_room(const struct lane *lane, uint64_t bytes)
{
	return lane->head - lane->tail <= LANE_BYTES - bytes;
}

static bool take_lane(struct draft *draft, unsigned index, uint64_t bytes)
{
	struct lane *lane = &shared->lanes[index];
	int32_t nobody = 0;
	if (lane->owner || !has_room(lane, bytes) ||
	    !atomic_compare_exchange_strong(&lane->owner, &nobody, draft->thread.tid))
		return false;
	if (!has_room(lane, bytes)) {
		lane->owner = 0;
		return false;
	}
	draft->lane = lane;
	draft->head = lane->head;
	draft->record = (struct record *)&shared->rings[index][draft->head % LANE_BYTES / 64 * 64];
	draft->body = (char *)(draft->record + 1);
	return true;
}

/*
 * A signal handler that jumps out of a record leaves its lane owned. Handlers do not nest deeply,
 * so a thread with many lanes has abandoned them, except perhaps the one that it took last.
 */
static void free_abandoned_lanes(int tid, unsigned latest)
{
	unsigned owned = 0;
	for (unsigned index = 0; index < LANE_COUNT; index++)
		owned += shared->lanes[index].owner == tid;
	for (unsigned index = 0; owned > MOST_NESTED_HANDLERS && index < LANE_COUNT; index++)
		if (index != latest && shared->lanes[index].owner == tid)
			shared->lanes[index].owner = 0;
}

static bool take_any_lane(struct draft *draft, uint64_t bytes)
{
	unsigned usual = usual_lane;
	if (take_lane(draft, usual, bytes))
		return true;
	if (shared->lanes[usual].owner == draft->thread.tid)
		free_abandoned_lanes(draft->thread.tid, usual);
	for (unsigned index = 0; index < LANE_COUNT; index++) {
		if (!take_lane(draft, index, bytes))
			continue;
		/* What a burst has filled would otherwise count as the program's memory. */
		if (usual >= RESIDENT_LANES && !has_room(&shared->lanes[usual], bytes))
			kernel(madvise, shared->rings[usual], sizeof *shared->rings, MADV_DONTNEED);
		usual_lane = index;
		return true;
	}
	return false;
}

/* Once one writer has waited in vain, none waits again until the reader has moved. */
static bool wait_for_lane(struct draft *draft, uint64_t bytes)
{
	if (shared->stalled_at == shared->progress + 1)
		return false;
	int64_t start_ns = now_ns();
	bool taken = false;
	while (!taken && shared->subjects && now_ns() - start_ns < PATIENCE_NS) {
		kernel(nanosleep, &(struct timespec){ .tv_nsec = PAUSE_NS });
		taken = take_any_lane(draft, bytes);
	}
	if (!taken)
		shared->stalled_at = shared->progress + 1;
	shared->waited_ns += now_ns() - start_ns;
	return taken;
}

static bool try_to_begin(struct draft *draft, size_t room_bytes)
{
	uint64_t bytes = record_bytes(room_bytes);
	draft->thread = this_thread();
	return take_any_lane(draft, bytes) || wait_for_lane(draft, bytes);
}

static bool begin(struct draft *draft, size_t room_bytes)
{
	if (try_to_begin(draft, room_bytes))
		return true;
	shared->lost_events++;
	return false;
}

static void publish(const struct draft *draft, struct record *record, size_t body_bytes)
{
	record->end_ns = record->end_ns ?: now_ns();
	record->start_ns = record->start_ns ?: record->end_ns;
	record->pid = record->pid ?: draft->thread.pid;
	record->tid = draft->thread.tid;
	record->body_bytes = (uint16_t)body_bytes;
	record->order = shared->order++;
	*draft->record = *record;
	atomic_store_explicit(&draft->lane->head, draft->head + record_bytes(body_bytes),
			      memory_order_release);
	atomic_store_explicit(&draft->lane->owner, 0, memory_order_release);
}

void record_event(struct record record, const void *body, size_t body_bytes)
{
	struct draft draft;
	if (!begin(&draft, body_bytes))
		return;
	if (body_bytes)
		memcpy(draft.body, body, body_bytes);
	publish(&draft, &record, body_bytes);
}

void record_text(struct record record, const char *text)
{
	record_event(record, text, strnlen(text, PATH_MAX));
}

static size_t read_link(const char *link, char *target)
{
	long length = kernel(readlinkat, AT_FDCWD, link, target, PATH_MAX);
	return (size_t)MAX(length, 0);
}

void record_link(struct record record, const char *link)
{
	struct draft draft;
	if (begin(&draft, PATH_MAX))
		publish(&draft, &record, read_link(link, draft.body));
}

static size_t read_descriptor_path(int fd, char *path)
{
	if (fd == AT_FDCWD) {
		long bytes = kernel(getcwd, path, PATH_MAX);
		return (size_t)MAX(bytes - 1, 0);
	}
	static const char folder[] = "/proc/thread-self/fd/";
	char link[sizeof folder + 10], *start = link + sizeof link - 1;
	unsigned rest = (unsigned)fd;
	*start = '\0';
	do
		*--start = (char)('0' + rest % 10);
	while (rest /= 10);
	start -= sizeof folder - 1;
	memcpy(start, folder, sizeof folder - 1);
	return read_link(start, path);
}

void record_path(struct record record, int fd, const char *path)
{
	struct draft draft;
	if (!begin(&draft, 2 * PATH_MAX + 1))
		return;
	size_t start = *path == '/' ? 0 : read_descriptor_path(fd, draft.body);
	size_t length = strnlen(path, PATH_MAX);
	if (start && length)
		draft.body[start++] = '/';
	memcpy(draft.body + start, path, length);
	publish(&draft, &record, start + length);
}

void record_payload(struct record record, const void *bytes, size_t length)
{
	struct draft draft;
	for (const char *next = bytes; next && length;) {
		size_t part = MIN(length, BODY_MAX_BYTES);
		if (!try_to_begin(&draft, part + KEPT_FROM_PAYLOADS_BYTES))
			break;
		memcpy(draft.body, next, part);
		record.bytes = (int64_t)part;
		publish(&draft, &record, part);
		next += part;
		length -= part;
	}
	record.bytes = (int64_t)length;
	if (length)
		record_event(record, NULL, 0);
}
