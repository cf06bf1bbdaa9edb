/* Decides what a request gets: an object, a listing, a redirect or an error. */
#pragma once

#include "origin/faults.h"
#include "origin/folder.h"
#include "origin/response.h"

/* Answers a request that gets no source's content, for a fault or for its method; else false. */
bool route_turn_away(const struct request *request, const struct fate *fate,
		     struct response *response);
/* Starts and fills the response, with those faults that change its content. */
void route_request(struct folder *folder, const struct request *request, const struct fate *fate,
		   struct response *response);
