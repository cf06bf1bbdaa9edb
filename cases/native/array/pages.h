/* Large working memory, on huge pages where the kernel has them: page faults dominate big reads. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#define HUGE_PAGE_BYTES ((size_t)2 << 20)

struct pages { /* All zeros is empty. */
	uint8_t *data;
	size_t capacity;
};

/* Makes room for `bytes` in all, keeping the first `kept_bytes`. Returns 0, or -1 with err set. */
int pages_reserve(struct pages *pages, size_t bytes, size_t kept_bytes, struct error *err);
void pages_free(struct pages *pages);
#define scoped_pages __attribute__((cleanup(pages_free)))

/* For inner loops: the compiler also makes an AVX2 version, which is picked at start-up. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif
