/*
 * Usage: watch SUBJECTS EVENTS_FILE COMMAND...
 * Runs a command with $WATCH_PRELOAD preloaded, and lists the events of its probes.
 */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/preload.h"
#include "capture/probe/reader.h"

#define SHOWN_BYTES 40

#define NAME(kind) [PROBE_##kind] = #kind
static const char *const names[PROBE_KIND_COUNT] = {
	NAME(LOOKUP),	NAME(QUIC),	 NAME(CONNECTING),  NAME(CONNECTED), NAME(ACCEPTED),
	NAME(ADOPTED),	NAME(SENT),	 NAME(RECEIVED),    NAME(WAITING),   NAME(END_OF_STREAM),
	NAME(BROKEN),	NAME(SHUTDOWN),	 NAME(CLOSED),	    NAME(OPENED),    NAME(NAMED),
	NAME(MISSING),	NAME(READ),	 NAME(WRITTEN),	    NAME(MAPPED),    NAME(LOADED),
	NAME(STARTED),	NAME(EXECUTING), NAME(EXEC_FAILED), NAME(SPAWNED),   NAME(IO_URING),
	NAME(ASYNC_IO),
};

/* kind pid tid object start_ms end_ms offset bytes error detail */
static void print_event(void *user, const struct probe_event *event)
{
	FILE *out = user;
	fprintf(out, "%s %d %d %" PRIx64 " %.3f %.3f %" PRId64 " %" PRId64 " %d %s",
		names[event->kind], event->pid, event->tid, event->object,
		(double)event->start_ns / 1e6, (double)event->end_ns / 1e6, event->offset,
		event->bytes, event->error, event->text);
	for (int i = 0; event->data && i < event->bytes && i < SHOWN_BYTES; i++)
		fputc(isgraph(event->data[i]) ? event->data[i] : '.', out);
	if (event->kind == PROBE_CLOSED)
		fprintf(out, "%s ", event->maybe_shared ? "shared" : "last");
	if (event->socket)
		fprintf(out, "%d %d %" PRId64 " %" PRId64, event->socket->local.port,
			event->socket->peer.port, event->socket->bytes_down,
			event->socket->unread_bytes);
	fputc('\n', out);
}

int main(int count, char **arguments)
{
	struct error err;
	FILE *out = count > 3 ? fopen(arguments[2], "we") : NULL;
	if (!out)
		return EXIT_BAD_INPUT;
	struct probe_reader *reader =
		probe_reader_open((unsigned)strtol(arguments[1], NULL, 10), print_event, out, &err);
	if (!reader)
		return error_print(&err);
	setenv(PROBE_VARIABLE, probe_reader_setting(reader), 1);
	setenv("LD_PRELOAD", getenv("WATCH_PRELOAD") ?: PROBE_LIBRARY, 1);
	int status = 0;
	pid_t pid = fork();
	if (pid == 0) {
		execvp(arguments[3], arguments + 3);
		_exit(127);
	}
	waitpid(pid, &status, 0);
	struct probe_losses losses = probe_reader_close(reader).losses;
	fprintf(out, "LOST %" PRId64 " %d\n", losses.events, losses.damaged);
	fclose(out);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
