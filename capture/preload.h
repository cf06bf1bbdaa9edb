/* How the probe gets into a case. */
#pragma once

#define PROBE_LIBRARY "libnetbench-probe.so" /* For LD_PRELOAD. Alone, it only logs TLS keys. */
#define PROBE_VARIABLE "NETBENCH_PROBE"	     /* Its shared memory: SEGMENT:TOKEN, in decimal. */
