/* Writes the packets of a batch's runs, one run after another, to a pcapng file. */
#pragma once

#include "base/error.h"
#include "capture/packets/dissector.h"

struct saver;
/* The file gets mode 0600, and replaces only a capture. NULL: failed. */
struct saver *saver_open(const char *path, int link_type, int snap_bytes, bool with_keys,
			 struct error *err);
void saver_close(struct saver *saver); /* Accepts NULL. */

/* A failure to write shows at the end of the run. */
void saver_add_packet(struct saver *saver, const struct packet *packet, int64_t date_ns);
void saver_add_keys(struct saver *saver, const char *lines, size_t length); /* Only if asked for. */
/* Leaves the file complete, with the run's name and drops in a statistics block. */
int saver_end_run(struct saver *saver, int64_t run_id, int64_t dropped_packets, struct error *err);
