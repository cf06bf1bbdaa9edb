/* Regroups items by byte or by bit, which makes numbers compress better. No two areas overlap. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Between `count` items and `item_bytes` planes of `count` bytes: all first bytes, and so on. */
void split_bytes(uint8_t *planes, const uint8_t *items, size_t count, size_t item_bytes);
void join_bytes(uint8_t *items, const uint8_t *planes, size_t count, size_t item_bytes);

/* Between `count` bytes, a multiple of 8, and 8 planes of `count` bits, the lowest bit first. */
void split_bits(uint8_t *planes, const uint8_t *bytes, size_t count);
void join_bits(uint8_t *bytes, const uint8_t *planes, size_t count);
