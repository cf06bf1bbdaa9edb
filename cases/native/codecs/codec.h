/* Codecs turn the bytes of one chunk into other bytes; a chain applies several in turn. */
#pragma once

#include "base/json.h"
#include "cases/native/array/array.h"
#include "cases/native/array/pages.h"

#define MAX_CODECS 8
#define CODEC_DEFAULT_LEVEL INT32_MIN

/* One codec with its settings. Each codec reads the few that concern it. */
struct codec_step {
	const struct codec *codec;
	struct dtype dtype;	   /* Of the items that it is given to encode. */
	size_t item_bytes;	   /* For the shuffles. */
	struct dtype stored_dtype; /* delta */
	/* Decoding needs none of these. */
	int level;
	const char *compressor; /* Inside blosc. */
	int shuffle;		/* Inside blosc: 0 none, 1 bytes, 2 bits. */
	size_t block_items;	/* bitshuffle; 0 for its default. */
	double tolerance;	/* zfp; 0 is lossless. */
	struct shape shape;	/* zfp */
};

struct codec_io {
	const uint8_t *in;
	size_t in_bytes;
	uint8_t *out;
	size_t out_bytes; /* The room there is; the codec sets it to what it wrote. */
	void **context;	  /* This thread's, for the codec to keep between chunks. */
};
typedef int codec_fn(const struct codec_step *step, struct codec_io *io, struct error *err);

struct codec {
	const char *name;    /* As numcodecs and Zarr call it. */
	unsigned hdf5_id;    /* 0 if it is no HDF5 filter. */
	const char *package; /* What to install, if it was not built and so has no `decode`. */
	bool is_checksum;    /* It decodes by only checking `in` and shortening `out_bytes`. */
	/* These two may be NULL. They take a codec's JSON configuration, or HDF5's cd_values. */
	int (*configure)(struct codec_step *step, const cJSON *configuration, struct error *err);
	int (*configure_hdf5)(struct codec_step *step, const unsigned *values, size_t count,
			      struct error *err);
	/* The most that `plain_bytes` can be encoded to. */
	size_t (*bound)(const struct codec_step *step, size_t plain_bytes);
	codec_fn *decode, *encode;
	void (*free_context)(void *context);
};

/* NULL with err set, if it is unknown (bad input) or was not built. "numcodecs." may lead a name.
 */
const struct codec *codec_by_name(const char *name, struct error *err);
const struct codec *codec_by_hdf5_id(unsigned id, struct error *err);

struct codec_chain { /* In the order of encoding, as HDF5 lists filters. All zeros is none. */
	size_t count;
	struct codec_step steps[MAX_CODECS];
};

/*
 * Each appends a step for an array of `dtype` and returns it, so that an encoder's settings can be
 * changed; or returns NULL with err set. `configuration` may be NULL, and is not kept.
 */
struct codec_step *codec_chain_add(struct codec_chain *chain, const char *name,
				   const cJSON *configuration, struct dtype dtype,
				   struct error *err);
struct codec_step *codec_chain_add_hdf5(struct codec_chain *chain, unsigned id,
					const unsigned *values, size_t value_count,
					struct dtype dtype, struct error *err);

size_t codec_chain_bound(const struct codec_chain *chain, size_t plain_bytes);

struct codec_workspace { /* One for each thread. All zeros is empty. */
	struct pages scratch[2];
	struct {
		const struct codec *codec;
		void *context;
	} contexts[MAX_CODECS];
};
void codec_workspace_free(struct codec_workspace *workspace);
#define scoped_codec_workspace __attribute__((cleanup(codec_workspace_free)))

struct bytes {
	const uint8_t *data;
	size_t length;
};

struct decoding {
	size_t plain_bytes;    /* What the chunk must come to. */
	uint32_t skipped_mask; /* Bit i: step i was not applied to this chunk. */
	bool may_be_short;     /* Pad it with zeros instead of failing. */
	uint8_t *into;	       /* Optional: where the caller would like the result. */
};

/*
 * Both replace `chunk` with the result, which lies in `into`, in the workspace until its next use,
 * or in the input itself. They return 0, or -1 with err set.
 */
int codec_chain_decode(const struct codec_chain *chain, struct codec_workspace *workspace,
		       struct decoding decoding, struct bytes *chunk, struct error *err);
int codec_chain_encode(const struct codec_chain *chain, struct codec_workspace *workspace,
		       struct bytes *chunk, struct error *err);

/* For the codecs themselves. */
#define codec_too_large(err) error_input(err, "it decompresses to more than its declared size")
#define codec_corrupt(err) error_input(err, "the data is corrupt or truncated")
static inline int codec_level(const struct codec_step *step, int usual)
{
	return step->level == CODEC_DEFAULT_LEVEL ? usual : step->level;
}
