/* What a comparison needs of one run's ledger, so that only one ledger is in memory at a time. */
#pragma once

#include "db/load.h"

struct digest { /* Of what is measured. The figures are those of insight/evidence.h. */
	const struct result *result;
	double wall_s, cpu_s;
	size_t requests;
	int64_t bytes_read;
	double in_flight_s, concurrency, receiving_s, least_wait_s;
	double file_s;
	bool has_every_file_access;
	/* A hash of the method, URL and range of each request that could be read. */
	ARRAY(uint64_t) identities;
};

/* `result` is the run without its ledger, and must outlive the digest. Free it even after an error.
 */
int digest_load(struct digest *digest, struct db *db, const struct result *result,
		struct error *err);
void digest_free(struct digest *digest);

size_t digest_shared_requests(const struct digest *a,
			      const struct digest *b); /* Those that both made. */
