/* The probe's socket events in, a ledger out, by the parsers that read packets. One serves one run.
 */
#pragma once

#include "capture/ledger/key_follower.h"
#include "capture/probe/event.h"
#include "capture/source.h"

struct sockets;
/* Before the case starts. The key logs stay the caller's, and are read as keys are needed; they may
 * be NULL. */
struct sockets *sockets_new(struct keylogs *keylogs);
void sockets_free(struct sockets *sockets); /* Accepts NULL. */

void sockets_add(struct sockets *sockets, const struct probe_event *event); /* A socket event. */
struct capture_totals sockets_totals(const struct sockets *sockets);	    /* So far. */
/* As a capture source's peek. `missed_some` is as for sockets_finish. */
void sockets_peek(struct sockets *sockets, const struct run_block *block, bool missed_some,
		  struct capture_report *report);

/*
 * Ends all streams, and fills an empty report. `missed_some` says that events were lost or that a
 * program went unseen: the figures are then no more than lower bounds, and unknown rather than 0.
 * After this, only free is allowed.
 */
void sockets_finish(struct sockets *sockets, const struct run_timeline *run, bool missed_some,
		    struct capture_report *report);
/*
 * In place of sockets_finish, where packets have filled the report: adds what they cannot tell,
 * which is the look-ups, and when and why a connect failed.
 */
void sockets_amend(struct sockets *sockets, const struct run_timeline *run,
		   struct capture_report *report);
