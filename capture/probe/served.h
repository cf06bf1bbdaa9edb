/* What a mirror's origin noted of the clients that the probe could not see, as socket events. */
#pragma once

#include "capture/probe/event.h"

/*
 * Call it once the case is gone. Returns whether these are all the connections that such clients
 * made.
 */
bool served_read(const char *steering_path, probe_event_fn *on_event, void *user);
