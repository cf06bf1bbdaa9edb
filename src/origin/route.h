/* Decides what a request gets: an object, a listing, a redirect or an error. */
#pragma once

#include "origin/faults.h"
#include "origin/folder.h"
#include "origin/response.h"

/* Starts and fills the response, with those faults that change its content. */
void route_request(struct folder *folder, const struct request *request, const struct fate *fate,
		   struct response *response);
