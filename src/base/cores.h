/* How many cores this process may keep busy. */
#pragma once

#include <stdint.h>

int64_t cores_usable(void); /* Its affinity mask, cut down by a container's CPU quota. */
