#include "cli/capture_choice.h"

const char *capture_choose(struct keeper_grant *grant, bool can_pick,
			   struct capture_options *capture)
{
	struct live_options *packets = &capture->packets;
	if (!grant->pcap)
		return "recording with the probe, a library loaded into the program, which needs no root";
	if (grant->flow_map_fd < 0 && !can_pick) {
		keeper_release_capture(grant);
		return "recording with the probe, since " WHY_NOT_BY_PROCESS;
	}
	packets->pcap = grant->pcap;
	packets->flow_map_fd = grant->flow_map_fd;
	packets->picking = grant->flow_map_fd >= 0 ? PICK_BY_PROCESS
			   : packets->filter	   ? PICK_BY_FILTER
						   : PICK_BY_ORIGIN;
	return "recording requests from captured packets";
}

bool capture_origins_suffice(const struct plan *plan)
{
	array_each(variant, &plan->variants) {
		scoped_settings struct case_settings settings = { 0 };
		struct error told_later; /* By testbed_check. */
		if (plan_settings(plan, variant, (struct places){ 0 }, &settings, &told_later) ==
			    0 &&
		    !settings.skip && !settings.origin)
			return false;
	}
	return true;
}
