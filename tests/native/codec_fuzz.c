/* Two bytes pick a codec and a type. The rest must survive encoding, and damage must be safe. */
#include <string.h>

#include "cases/native/codecs/codec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const names[] = { "bitshuffle", "crc32c",  "delta",
					     "fletcher32", "gzip",    "lz4",
					     "zstd",	   "shuffle", "zlib" };
	scoped_codec_workspace struct codec_workspace encoder = { 0 };
	scoped_codec_workspace struct codec_workspace decoder = { 0 };
	struct codec_chain chain = { 0 };
	struct error err;
	if (size < 10)
		return 0;
	struct dtype dtype = { 'i', (size_t)1 << data[1] % 4 };
	if (!codec_chain_add(&chain, names[data[0] % ARRAY_LENGTH(names)], NULL, dtype, &err))
		return 0;
	struct bytes plain = { data + 2, (size - 2) / dtype.bytes * dtype.bytes }, coded = plain;
	struct decoding decoding = { plain.length };
	if (codec_chain_encode(&chain, &encoder, &coded, &err) < 0)
		abort();
	struct bytes chunk = coded;
	if (codec_chain_decode(&chain, &decoder, decoding, &chunk, &err) < 0 ||
	    memcmp(chunk.data, plain.data, plain.length) != 0)
		abort();
	scoped_free uint8_t *damaged = memcpy(xmalloc(coded.length), coded.data, coded.length);
	damaged[data[2] % coded.length] ^= data[3];
	codec_chain_decode(&chain, &decoder, decoding, &(struct bytes){ damaged, coded.length },
			   &err);
	codec_chain_decode(&chain, &decoder, decoding, &plain, &err);
	return 0;
}
