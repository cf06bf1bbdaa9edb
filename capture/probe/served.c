#include "capture/probe/served.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/steering.h"

#define PATIENCE_NS (2 * NS_PER_S)
#define MOST_HEAD_BYTES (1 << 17)
#define OWN_OBJECTS (UINT64_C(1) << 63) /* Apart from those that the probe names. */

struct delivery {
	probe_event_fn *on_event;
	void *user;
	uint16_t origin_port;
};

static struct probe_address loopback(uint16_t port)
{
	return (struct probe_address){ { [10] = 0xff, 0xff, 127, 0, 0, 1 }, port };
}

static void deliver(const struct delivery *to, const struct steering_note *note,
		    const uint8_t *head)
{
	struct probe_socket ends = {
		loopback((uint16_t)note->client_port), loopback(to->origin_port), -1, -1, -1, -1, -1
	};
	struct probe_event event = { .object = OWN_OBJECTS | (uint64_t)note->connection,
				     .start_ns = note->start_ns,
				     .end_ns = note->start_ns,
				     .text = "",
				     .socket = &ends };
	if (note->kind == NOTE_OPENED || note->kind == NOTE_CLOSED) {
		event.kind = note->kind == NOTE_OPENED ? PROBE_CONNECTED : PROBE_CLOSED;
		to->on_event(to->user, &event);
		return;
	}
	event.kind = note->kind == NOTE_REQUEST ? PROBE_SENT : PROBE_RECEIVED;
	event.data = head;
	if ((event.bytes = note->head_bytes))
		to->on_event(to->user, &event);
	event.data = NULL;
	event.start_ns = event.end_ns = note->end_ns;
	for (int64_t left = note->body_bytes; left; left -= event.bytes) {
		event.bytes = left < PROBE_MAX_BYTES ? left : PROBE_MAX_BYTES;
		to->on_event(to->user, &event);
	}
}

static bool is_sound(const struct steering_note *note)
{
	return note->kind >= NOTE_OPENED && note->kind <= NOTE_CLOSED && note->start_ns >= 0 &&
	       note->start_ns <= note->end_ns && note->end_ns <= clock_now_ns() &&
	       note->head_bytes >= 0 && note->head_bytes <= MOST_HEAD_BYTES &&
	       note->body_bytes >= 0 && note->body_bytes < INT64_C(1) << 44;
}

bool served_read(const char *steering_path, probe_event_fn *on_event, void *user)
{
	scoped_steering struct steering *steering = steering_map(steering_path);
	if (!steering)
		return false;
	for (int64_t end_ns = clock_now_ns() + PATIENCE_NS;
	     steering->unseen_clients && clock_now_ns() < end_ns;)
		usleep(1000);
	struct delivery to = { on_event, user, steering->origin_port };
	scoped_stream FILE *file = fopen(steering_path, "re");
	scoped_free uint8_t *head = xmalloc(MOST_HEAD_BYTES);
	if (!file || fseek(file, sizeof *steering, SEEK_SET) < 0)
		return false;
	for (struct steering_note note; fread(&note, sizeof note, 1, file);) {
		if (!is_sound(&note) ||
		    fread(head, 1, (size_t)note.head_bytes, file) != (size_t)note.head_bytes)
			return false;
		deliver(&to, &note, head);
	}
	return steering->is_watched && !steering->strays && !steering->unseen_clients &&
	       !steering->lacks_notes;
}
