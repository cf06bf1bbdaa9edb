#include "profile/library_names.h"

#include <fnmatch.h>
#include <stdio.h>

#include "base/text.h"
#include "process/python_files.h"

enum nature { ORDINARY, SELF_CONTAINED, CODEC };

/* The lists are of shell patterns, with a space between them. The first row that matches wins. */
static const struct {
	const char *name;
	enum nature nature;
	const char *files;     /* As stem_of gives them. */
	const char *functions; /* Wherever they are. */
} known[] = {
	{ "zlib", CODEC, "libz libz-ng zlib zlib_ng",
	  "inflate* deflate* zng_* longest_match* fill_window adler32* crc32_z compress_block" },
	{ "libdeflate", CODEC, "libdeflate", "libdeflate_*" },
	{ "ISA-L", CODEC, "libisal isal_zlib", "isal_* decode_huffman_code_block_stateless*" },
	{ "zstd", CODEC, "libzstd zstd _zstd libh5zstd", "ZSTD_* HUF_* FSE_* HIST_count*" },
	{ "lz4", CODEC, "liblz4 lz4 libh5lz4", "LZ4_* LZ4F_* LZ4HC_*" },
	{ "blosc", CODEC, "libblosc* blosc blosc_extension blosc2_ext libh5blosc*",
	  "blosc_* blosc2_* blosclz_*" },
	{ "bitshuffle", CODEC, "libh5bshuf", "bshuf_*" },
	{ "bzip2", CODEC, "libbz2 _bz2", "BZ2_*" },
	{ "xz", CODEC, "liblzma _lzma", "lzma_* lz_decode" },
	{ "lzf", CODEC, "liblzf", "lzf_compress lzf_decompress" },
	{ "snappy", CODEC, "libsnappy", "_ZN6snappy*" },
	{ "brotli", CODEC, "libbrotli* _brotli", "BrotliDec* BrotliEnc*" },
	{ "szip", CODEC, "libaec libsz", "" },
	{ "zfp", CODEC, "libzfp libh5zfp", "zfp_*" },
	{ "JPEG", CODEC, "libjpeg libturbojpeg", "jpeg_* jsimd_* decode_mcu*" },
	{ "JPEG 2000", CODEC, "libopenjp2", "opj_*" },
	{ "JPEG XL", CODEC, "libjxl", "" },
	{ "PNG", CODEC, "libpng*", "" },
	{ "WebP", CODEC, "libwebp", "" },
	{ "Python", ORDINARY, "python python[23]* libpython* libpypy*", "" },
	{ "HDF5", ORDINARY, "libhdf5*", "" },
	{ "netCDF", ORDINARY, "libnetcdf", "" },
	{ "OpenSSL", SELF_CONTAINED, "libssl libcrypto", "" },
	{ "GnuTLS", SELF_CONTAINED, "libgnutls libnettle libhogweed", "" },
	{ "curl", SELF_CONTAINED, "libcurl*", "" },
	{ "OpenBLAS", SELF_CONTAINED, "libopenblas* libscipy_openblas*", "" },
	{ "MKL", SELF_CONTAINED, "libmkl_*", "" },
	{ "libc", SELF_CONTAINED, "libc libm libpthread libmvec ld-musl* [[]vdso]", "" },
	{ "dynamic linker", SELF_CONTAINED, "ld ld-linux* ld64", "" },
	{ "C++ runtime", SELF_CONTAINED, "libstdc++ libc++ libgcc_s", "" },
	{ "Java", SELF_CONTAINED, "libjvm", "" },
	{ "netbench's probe", SELF_CONTAINED, "libnetbench*", "" },
};

static bool matches_any(const char *patterns, const char *text)
{
	char pattern[64];
	for (size_t length; (length = strcspn(patterns, " "));
	     patterns += length + !!patterns[length]) {
		if (*patterns != *text && *patterns != '[')
			continue;
		snprintf(pattern, sizeof pattern, "%.*s", (int)length, patterns);
		if (fnmatch(pattern, text, 0) == 0)
			return true;
	}
	return false;
}

/* "libz" of "/lib/libz-a1b2c3d4.so.1": a wheel's copy of a library has a hash in its name. */
static char *stem_of(const char *path)
{
	char *stem = xstrndup(basename(path), strcspn(basename(path), ". "));
	char *dash = strrchr(stem, '-');
	if (dash && dash[1] && !dash[1 + strspn(dash + 1, "0123456789abcdef")])
		*dash = '\0';
	return stem;
}

char *library_of_mapping(const struct mapping *mapping)
{
	const char *path = mapping->path, *installed = python_file_in_packages(path);
	scoped_free char *stem = stem_of(path);
	for (size_t i = 0; i < ARRAY_LENGTH(known); i++)
		if (matches_any(known[i].files, stem))
			return xstrdup(known[i].name);
	if (*path != '/' || text_starts_with(path, "/memfd:") || !*stem)
		return xstrdup("generated code");
	if (installed)
		return xstrndup(installed, strcspn(installed, "/."));
	return python_file_is_standard(path) ? xstrdup("Python") : take(stem);
}

const char *library_of_function(const char *function)
{
	for (size_t i = 0; function && i < ARRAY_LENGTH(known); i++)
		if (matches_any(known[i].functions, function))
			return known[i].name;
	return NULL;
}

static enum nature nature_of(const char *library)
{
	for (size_t i = 0; i < ARRAY_LENGTH(known); i++)
		if (text_equal(known[i].name, library))
			return known[i].nature;
	return ORDINARY;
}

bool library_is_codec(const char *library)
{
	return nature_of(library) == CODEC;
}

bool library_may_embed(const char *library)
{
	return nature_of(library) != SELF_CONTAINED;
}
