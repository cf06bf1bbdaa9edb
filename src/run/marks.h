/* Lines from the marks FIFO → phases, metrics, info and checksum. No I/O. */
#pragma once

#include <limits.h>

#include "record/parts.h"

/* Past these a mark is ignored, and counted. */
#define MARKS_LINE_BYTES PIPE_BUF
#define MARKS_NAME_BYTES 256
#define MARKS_PHASES 4096
#define MARKS_SPANS 100000
#define MARKS_METRICS 1000 /* And as many of info. */

/* An ignored phase mark still ends the phase before it. The time that follows goes to this one. */
#define MARKS_OTHER_PHASES "(other phases)"

struct question {	/* The case asks for the figures of a block that has ended. */
	int64_t number; /* Names the FIFO for the answer. */
	double start_s, end_s;
	bool wants_findings, outbound_only;
};

struct marks {
	struct marks_report *report;
	const char *measure;
	int64_t zero_ns; /* Set it before the first input. */
	char line[MARKS_LINE_BYTES + 1];
	size_t line_bytes; /* More than fits, in a line that is too long. */
	/* Held apart until the end, as the report never gives back a text that is replaced. */
	struct map metrics, info;
	ARRAY(struct map_entry *) info_order;
	char *checksum, *skip_reason, *first_ignored;
	int64_t ignored;
	ARRAY(struct question) questions; /* The caller empties it after each input. */
};

/* Fills an empty report, and enters `start`. `measure` may be NULL. */
void marks_begin(struct marks *marks, struct marks_report *report, const char *measure);
/* Input may be cut anywhere. No mark is placed after `now_ns`, nor before the one before it. */
void marks_feed(struct marks *marks, const char *bytes, size_t length, int64_t now_ns);
void marks_finish(struct marks *marks,
		  int64_t now_ns); /* Takes an unfinished last line, and frees. */
