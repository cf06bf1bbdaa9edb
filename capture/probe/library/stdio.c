/*
 * fread, fscanf, getc and the rest reach the kernel without calling read or write by name. Some of
 * them are inlined, and what they ask for is not what is read. But all go through a table of
 * functions, in which we put wrappers in place of the three that make the system calls.
 *
 * glibc exports both the tables and those functions, so nothing is assumed about a table but that
 * it holds their addresses. Where it does not, stdio stays unseen, and netbench finds bytes
 * missing.
 */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "capture/probe/library/transfers.h"

static ssize_t (*real_read)(FILE *, void *, ssize_t);
static ssize_t (*real_write)(FILE *, void *, ssize_t);
static int (*real_close)(FILE *);

static ssize_t stream_read(FILE *stream, void *bytes, ssize_t length)
{
	struct transfer transfer;
	transfer_begin(&transfer, stream->_fileno, READING);
	ssize_t result = real_read(stream, bytes, length);
	return transfer_end(&transfer, result, AT_POSITION,
			    &(struct iovec){ bytes, (size_t)length }, 1);
}

static ssize_t stream_write(FILE *stream, void *bytes, ssize_t length)
{
	struct transfer transfer;
	transfer_begin(&transfer, stream->_fileno, WRITING);
	ssize_t result = real_write(stream, bytes, length);
	return transfer_end(&transfer, result, AT_POSITION,
			    &(struct iovec){ bytes, (size_t)length }, 1);
}

static int stream_close(FILE *stream)
{
	descriptors_closing((unsigned)stream->_fileno, (unsigned)stream->_fileno);
	return real_close(stream);
}

/* Stops at the library in which the loader has made `address` read-only after relocating it. */
static int find_sealed(struct dl_phdr_info *library, size_t size, void *address)
{
	(void)size;
	uintptr_t page_mask = ~(getauxval(AT_PAGESZ) - 1);
	for (int i = 0; i < library->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
		uintptr_t start = library->dlpi_addr + segment->p_vaddr;
		if (segment->p_type == PT_GNU_RELRO && (uintptr_t)address >= (start & page_mask) &&
		    (uintptr_t)address < ((start + segment->p_memsz) & page_mask))
			return 1;
	}
	return 0;
}

static void replace(void **slot, void *function)
{
	uintptr_t page_bytes = getauxval(AT_PAGESZ), page = (uintptr_t)slot & ~(page_bytes - 1);
	if (kernel(mprotect, page, page_bytes, PROT_READ | PROT_WRITE) < 0)
		return;
	*slot = function;
	if (dl_iterate_phdr(find_sealed, slot))
		kernel(mprotect, page, page_bytes, PROT_READ);
}

static void patch_table(const char *name)
{
	enum { SLOTS = 21 }; /* Its size is part of glibc's binary interface. */
	void **table = dlsym(RTLD_NEXT, name);
	/* Backwards, as close comes last: reads must not be seen unless closes are. */
	for (int i = SLOTS - 1, closes = 0; table && i >= 0; i--) {
		if (table[i] == real_close) {
			replace(&table[i], stream_close);
			closes = table[i] == stream_close;
		} else if (closes && table[i] == real_write) {
			replace(&table[i], stream_write);
		} else if (closes && table[i] == real_read) {
			replace(&table[i], stream_read);
		}
	}
}

void stdio_start(void)
{
	real_read = dlsym(RTLD_NEXT, "_IO_file_read");
	real_write = dlsym(RTLD_NEXT, "_IO_file_write");
	real_close = dlsym(RTLD_NEXT, "_IO_file_close");
	if (real_read && real_write && real_close) {
		patch_table("_IO_file_jumps");
		patch_table("_IO_wfile_jumps");
	}
	dlerror();
}
