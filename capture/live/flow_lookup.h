/* The worker's side of the kernel's map of the run's flows. */
#pragma once

#include "capture/packets/dissector.h"

/* CASE_HAS_SOURCE and CASE_HAS_DESTINATION; 0 if the kernel does not say. */
unsigned flow_lookup_ends(int map_fd, const struct flow_ends *flow);
/* From now on the kernel passes only packets of flows that begin later. */
void flow_lookup_forget_all(int map_fd);
