/*
 * Signs a request to S3 with AWS's Signature Version 4. libcurl can too, but the versions in
 * long-term distributions leave the session token out of the signature, and S3 refuses that.
 */
#pragma once

#include "cases/native/stores/account.h"

/* Appends the header lines to send with a request that has no body; none if the URL is malformed.
 */
void sigv4_sign(const struct account *account, const char *region, const char *method,
		const char *url, struct strlist *headers);
