/* The memory that one run's probes write to, and the thread that reads it. */
#pragma once

#include "base/error.h"
#include "capture/probe/event.h"

struct probe_summary {
	struct probe_losses losses;
	int64_t read_bytes, written_bytes; /* How much of the case's rchar and wchar was seen. */
};

struct probe_reader;
/* `subjects` are those to record. on_event is never called twice at once. NULL: failed. */
struct probe_reader *probe_reader_open(unsigned subjects, probe_event_fn *on_event, void *user,
				       struct error *err);
/* The value of PROBE_VARIABLE, by which the preloaded library finds the memory. */
const char *probe_reader_setting(const struct probe_reader *reader);

/* Delivers the events of all calls that have returned, and then none until it is resumed. */
void probe_reader_pause(struct probe_reader *reader);
void probe_reader_resume(struct probe_reader *reader);
bool probe_reader_has_lost_events(const struct probe_reader *reader); /* While it is paused. */

/* Delivers what is left, and frees the reader. Probes that live on stop recording. */
struct probe_summary probe_reader_close(struct probe_reader *reader);
