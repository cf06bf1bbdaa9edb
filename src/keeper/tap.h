/* Opens the capture. */
#pragma once

#include "keeper/keeper.h"

#define USE_THE_PROBE "leave out --capture and the packet options to use the probe instead"

/*
 * Sets the grant's pcap, and its flow map unless the kernel refuses to pick packets by cgroup; the
 * handle then drops everything until it is given a filter. If the grant has no cgroup,
 * `cgroup_errno` says why. Whatever the interface, the link type is LINUX_SLL2.
 */
int tap_open(const struct keeper_request *request, bool for_root, int cgroup_errno,
	     struct keeper_grant *grant, struct error *err);
