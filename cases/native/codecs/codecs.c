/* The table of codecs. */
#include "base/text.h"
#include "cases/native/codecs/codec.h"

static const struct codec *const codecs[] = { NULL };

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
	if (text_starts_with(name, "numcodecs."))
		name += strlen("numcodecs.");
	for (const struct codec *const *codec = codecs; *codec; codec++) {
		if (text_equal(name, (*codec)->name))
			return if_built(*codec, err);
	}
	error_format(err, EXIT_BAD_INPUT, "unknown codec '%s'; netbench-read(1) lists those known",
		     name);
	return NULL;
}

const struct codec *codec_by_hdf5_id(unsigned id, struct error *err)
{
	for (const struct codec *const *codec = codecs; id && *codec; codec++)
		if ((*codec)->hdf5_id == id)
			return if_built(*codec, err);
	error_format(err, EXIT_BAD_INPUT,
		     "unknown HDF5 filter %u; netbench-read(1) lists those known", id);
	return NULL;
}
