#include <string.h>

#include "cases/native/codecs/codec.h"

static struct codec_step *add_step(struct codec_chain *chain, const struct codec *codec,
				   struct dtype dtype, struct error *err)
{
	if (!codec)
		return NULL;
	if (chain->count == MAX_CODECS) {
		error_format(err, EXIT_BAD_INPUT, "more codecs than the limit of %d", MAX_CODECS);
		return NULL;
	}
	struct codec_step *step = &chain->steps[chain->count++];
	*step = (struct codec_step){
		codec,	     dtype, dtype.bytes, dtype, CODEC_DEFAULT_LEVEL, .compressor = "lz4",
		.shuffle = 1
	};
	return step;
}

struct codec_step *codec_chain_add(struct codec_chain *chain, const char *name,
				   const cJSON *configuration, struct dtype dtype,
				   struct error *err)
{
	struct codec_step *step = add_step(chain, codec_by_name(name, err), dtype, err);
	if (step && step->codec->configure &&
	    step->codec->configure(step, configuration, err) < 0) {
		error_prepend(err, "codec %s", name);
		return NULL;
	}
	return step;
}

struct codec_step *codec_chain_add_hdf5(struct codec_chain *chain, unsigned id,
					const unsigned *values, size_t value_count,
					struct dtype dtype, struct error *err)
{
	struct codec_step *step = add_step(chain, codec_by_hdf5_id(id, err), dtype, err);
	if (step && step->codec->configure_hdf5 &&
	    step->codec->configure_hdf5(step, values, value_count, err) < 0) {
		error_prepend(err, "filter %s", step->codec->name);
		return NULL;
	}
	return step;
}

size_t codec_chain_bound(const struct codec_chain *chain, size_t plain_bytes)
{
	for (size_t i = 0; i < chain->count; i++)
		plain_bytes = chain->steps[i].codec->bound(&chain->steps[i], plain_bytes);
	return plain_bytes;
}

static void free_context(struct codec_workspace *workspace, size_t slot)
{
	if (workspace->contexts[slot].context)
		workspace->contexts[slot].codec->free_context(
			take(workspace->contexts[slot].context));
}

void codec_workspace_free(struct codec_workspace *workspace)
{
	for (size_t i = 0; i < MAX_CODECS; i++)
		free_context(workspace, i);
	pages_free(&workspace->scratch[0]);
	pages_free(&workspace->scratch[1]);
}

/* Room in whichever scratch area does not hold the chunk. */
static uint8_t *scratch_beside(struct codec_workspace *workspace, const struct bytes *chunk,
			       size_t bytes, struct error *err)
{
	struct pages *scratch = &workspace->scratch[chunk->data == workspace->scratch[0].data];
	return pages_reserve(scratch, bytes, 0, err) < 0 ? NULL : scratch->data;
}

/* With no `out`, the step is a checksum that leaves the chunk where it is. */
static int run_step(const struct codec_chain *chain, size_t slot, codec_fn *run,
		    struct codec_workspace *workspace, struct bytes *chunk, uint8_t *out,
		    size_t room, struct error *err)
{
	const struct codec_step *step = &chain->steps[slot];
	if (workspace->contexts[slot].codec != step->codec)
		free_context(workspace, slot);
	workspace->contexts[slot].codec = step->codec;
	struct codec_io io = { chunk->data, chunk->length, out, room,
			       &workspace->contexts[slot].context };
	if (run(step, &io, err) < 0)
		return error_prefix(err, "%s", step->codec->name);
	*chunk = (struct bytes){ out ? out : chunk->data, io.out_bytes };
	return 0;
}

static int fit_size(struct codec_workspace *workspace, const struct decoding *decoding,
		    struct bytes *chunk, struct error *err)
{
	size_t wanted = decoding->plain_bytes;
	if (chunk->length == wanted)
		return 0;
	if (chunk->length > wanted || !decoding->may_be_short)
		return error_input(err, "it decodes to %zu bytes, but its declared size is %zu",
				   chunk->length, wanted);
	uint8_t *padded = scratch_beside(workspace, chunk, wanted, err);
	if (!padded)
		return -1;
	memcpy(padded, chunk->data, chunk->length);
	memset(padded + chunk->length, 0, wanted - chunk->length);
	*chunk = (struct bytes){ padded, wanted };
	return 0;
}

int codec_chain_decode(const struct codec_chain *chain, struct codec_workspace *workspace,
		       struct decoding decoding, struct bytes *chunk, struct error *err)
{
	size_t slots[MAX_CODECS], rooms[MAX_CODECS + 1] = { decoding.plain_bytes }, count = 0;
	for (size_t i = 0; i < chain->count; i++) {
		if (decoding.skipped_mask >> i & 1)
			continue;
		rooms[count + 1] = chain->steps[i].codec->bound(&chain->steps[i], rooms[count]);
		slots[count++] = i;
	}
	while (count--) {
		const struct codec *codec = chain->steps[slots[count]].codec;
		uint8_t *out = count || codec->is_checksum ? NULL : decoding.into;
		if (!out && !codec->is_checksum &&
		    !(out = scratch_beside(workspace, chunk, rooms[count], err)))
			return -1;
		if (run_step(chain, slots[count], codec->decode, workspace, chunk, out,
			     rooms[count], err) < 0)
			return -1;
	}
	return fit_size(workspace, &decoding, chunk, err);
}

int codec_chain_encode(const struct codec_chain *chain, struct codec_workspace *workspace,
		       struct bytes *chunk, struct error *err)
{
	for (size_t i = 0; i < chain->count; i++) {
		const struct codec *codec = chain->steps[i].codec;
		size_t room = codec->bound(&chain->steps[i], chunk->length);
		uint8_t *out = scratch_beside(workspace, chunk, room, err);
		if (!out || run_step(chain, i, codec->encode, workspace, chunk, out, room, err) < 0)
			return -1;
	}
	return 0;
}
