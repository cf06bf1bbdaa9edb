/*
 * The way to stderr. While messages are queued, a thread does the writing, so that a reader who
 * stalls or leaves neither holds up nor ends netbench. All calls come from the main thread.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* Past this, messages are left out, and a line says how much. */
#define MESSAGES_QUEUE_BYTES (8 << 20)

void messages_write(const char *text);
void messages_printf(const char *format, ...) PRINTF_LIKE(1);

void messages_start_queue(void);
/* Waits until all is written or the reader has left. If it stalls, `give_up` is asked at times. */
void messages_end_queue(bool (*give_up)(void));
