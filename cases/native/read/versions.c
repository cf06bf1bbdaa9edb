#include "cases/native/read/versions.h"

#include <curl/curl.h>
#include <libdeflate.h>
#ifdef HAVE_BLOSC
#include <blosc.h>
#endif
#ifdef HAVE_LZ4
#include <lz4.h>
#endif
#ifdef HAVE_ZFP
#include <zfp.h>
#endif
#ifdef HAVE_ZSTD
#include <zstd.h>
#endif

#include "base/mark.h"

void mark_library_versions(void)
{
	const curl_version_info_data *curl = curl_version_info(CURLVERSION_NOW);
	mark("info libcurl %s", curl->version);
	mark("info tls %s", curl->ssl_version ? curl->ssl_version : "none");
	mark("info libdeflate %s", LIBDEFLATE_VERSION_STRING);
#ifdef HAVE_BLOSC
	mark("info libblosc %s", blosc_get_version_string());
#endif
#ifdef HAVE_LZ4
	mark("info liblz4 %s", LZ4_versionString());
#endif
#ifdef HAVE_ZFP
	mark("info libzfp %s", ZFP_VERSION_STRING);
#endif
#ifdef HAVE_ZSTD
	mark("info libzstd %s", ZSTD_versionString());
#endif
}
