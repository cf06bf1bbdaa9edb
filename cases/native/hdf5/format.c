#include <string.h>

#include "cases/native/hdf5/read.h"

#define SIGNATURE "\211HDF\r\n\032\n"
#define LEAST_USER_BLOCK_BYTES 512

/* The signature may follow a user block, whose size is a power of two. */
static bool claims_hdf5(const uint8_t *head, size_t head_bytes)
{
	for (size_t at = 0; at + strlen(SIGNATURE) <= head_bytes;
	     at = at ? 2 * at : LEAST_USER_BLOCK_BYTES)
		if (memcmp(head + at, SIGNATURE, strlen(SIGNATURE)) == 0)
			return true;
	return false;
}

const struct format format_hdf5 = { "hdf5", ".h5 .hdf5 .he5 .nwb .nc .nc4 .nxs .cxi",
				    .takes_many = true, .claims = claims_hdf5, .read = hdf5_read };
