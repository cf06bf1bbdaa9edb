/* Notices what the probe could not see in a run, and words it for the user. */
#pragma once

#include "capture/probe/reader.h"
#include "record/planned_run.h"
#include "record/timeline.h"

struct unseen;
struct unseen *unseen_new(const struct planned_run *run, unsigned subjects);
void unseen_free(struct unseen *unseen); /* Accepts NULL. */

void unseen_add(struct unseen *unseen, const struct probe_event *event);
/* The subjects of which some may have been missed, as far as that shows during the run. */
unsigned unseen_so_far(struct unseen *unseen);
/* Before unseen_finish: gets the connections that unseen programs made to a mirror, if any. */
void unseen_ask_mirror(struct unseen *unseen, probe_event_fn *on_event, void *user);
/* Returns the subjects of which some may have been missed. `mapped_path` may be NULL. */
unsigned unseen_finish(struct unseen *unseen, const struct probe_summary *summary,
		       const struct run_timeline *run, const char *mapped_path);
const char *unseen_remark(const struct unseen *unseen); /* NULL if there is nothing to say. */
