/* The table of codecs. */
#include "base/text.h"
#include "cases/native/codecs/codec.h"

extern const struct codec codec_bitshuffle, codec_blosc, codec_crc32c, codec_delta,
	codec_fletcher32, codec_gzip, codec_lz4, codec_shuffle, codec_zfpy, codec_zlib, codec_zstd;

static const struct codec *const codecs[] = {
	&codec_bitshuffle, &codec_blosc, &codec_crc32c, &codec_delta,
	&codec_fletcher32, &codec_gzip,	 &codec_lz4,	&codec_shuffle,
	&codec_zfpy,	   &codec_zlib,	 &codec_zstd,
};

static const struct codec *if_built(const struct codec *codec, struct error *err)
{
	if (codec->decode)
		return codec;
	error_format(err, EXIT_CANNOT, "this build has no %s codec; install %s and build again",
		     codec->name, codec->package);
	return NULL;
}

const struct codec *codec_by_name(const char *name, struct error *err)
{
	const char *bare = name + (text_starts_with(name, "numcodecs.") ? strlen("numcodecs.") : 0);
	for (size_t i = 0; i < ARRAY_LENGTH(codecs); i++)
		if (text_equal(bare, codecs[i]->name))
			return if_built(codecs[i], err);
	error_format(err, EXIT_BAD_INPUT,
		     "unknown codec '%s'; 'man netbench-read' lists the supported ones", name);
	return NULL;
}

const struct codec *codec_by_hdf5_id(unsigned id, struct error *err)
{
	for (size_t i = 0; id && i < ARRAY_LENGTH(codecs); i++)
		if (codecs[i]->hdf5_id == id)
			return if_built(codecs[i], err);
	error_format(err, EXIT_BAD_INPUT,
		     "unknown HDF5 filter %u; 'man netbench-read' lists the supported ones", id);
	return NULL;
}
