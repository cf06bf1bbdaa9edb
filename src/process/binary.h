/*
 * The symbols of one mapped program or library, through libelf. Unlike libdw's, a look-up is quick
 * enough for every sample, and one binary serves all the processes that map it.
 */
#pragma once

#include "process/mappings.h"

struct binary;
/* As the process `pid` sees the file, which may be in a container. NULL if it is no ELF file. */
struct binary *binary_open(pid_t pid, const struct mapping *mapping);
void binary_close(struct binary **binary); /* Accepts NULL, and leaves NULL. */
#define scoped_binary __attribute__((cleanup(binary_close)))

/* Where an exported symbol is in the process that has this mapping of the binary; 0 if absent. */
uint64_t binary_export(const struct binary *binary, const struct mapping *mapping,
		       const char *name);
bool binary_is_stripped(const struct binary *binary); /* Only what it exports has a name. */
/* The function around an address in the mapping, or NULL. It lives as long as the binary. */
const char *binary_function(struct binary *binary, const struct mapping *mapping, uint64_t address);
