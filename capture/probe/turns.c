#include "capture/probe/turns.h"

#include <string.h>

#define HELD_MAX_BYTES (4 << 20)

struct held { /* What one socket has received during a send. */
	ARRAY(struct probe_event) events;
};

static size_t cost_bytes(const struct probe_event *event)
{
	return sizeof *event + (event->data ? (size_t)event->bytes : 0);
}

static void hold(struct turns *turns, const struct probe_event *event)
{
	struct map_entry *entry = map_put(&turns->held, &event->object, sizeof event->object);
	struct held *held = entry->value = entry->value ?: xcalloc(1, sizeof *held);
	struct probe_event *copy = array_push(&held->events);
	*copy = *event;
	copy->text = "";
	if (event->data)
		copy->data =
			memcpy(xmalloc((size_t)event->bytes), event->data, (size_t)event->bytes);
	turns->held_bytes += cost_bytes(event);
	if (turns->held_bytes > HELD_MAX_BYTES)
		turns_flush(turns);
}

/* Those that had ended by `until_ns`. */
static void release(struct turns *turns, struct held *held, int64_t until_ns)
{
	size_t done = 0;
	for (; done < held->events.count && held->events.items[done].end_ns <= until_ns; done++) {
		struct probe_event *event = &held->events.items[done];
		turns->on_event(turns->user, event);
		turns->held_bytes -= cost_bytes(event);
		free((void *)event->data);
	}
	held->events.count -= done;
	if (done)
		memmove(held->events.items, held->events.items + done,
			held->events.count * sizeof *held->events.items);
}

static void release_all(struct turns *turns, struct held *held)
{
	release(turns, held, INT64_MAX);
	array_free(&held->events);
	free(held);
}

void turns_add(void *user, const struct probe_event *event)
{
	struct turns *turns = user;
	bool is_incoming = event->kind == PROBE_RECEIVED || event->kind == PROBE_END_OF_STREAM;
	struct held *held = turns->held.count && probe_is_socket_event(event)
				    ? map_get(&turns->held, &event->object, sizeof event->object)
				    : NULL;
	if ((is_incoming && event->during_send) || (held && event->kind == PROBE_WAITING)) {
		hold(turns, event);
		return;
	}
	if (held && event->kind == PROBE_SENT) { /* More of the same call may follow. */
		release(turns, held, event->start_ns);
	} else if (held) {
		release_all(turns, held);
		map_remove(&turns->held, &event->object, sizeof event->object);
	}
	turns->on_event(turns->user, event);
}

void turns_flush(struct turns *turns)
{
	for (struct map_entry *entry = NULL; (entry = map_next(&turns->held, entry));)
		release_all(turns, entry->value);
	map_free(&turns->held);
}
