/* base/pages.h: where large blocks come from: 2 MiB-aligned regions on huge pages, cut into 64 KiB units.
 * Freed regions are kept for the next query, but never so many that the process grows past its earlier peak.
 * All but 256 MB of them go back to the system once they have been idle for ten to twenty seconds.
 * Thread-safe, with a lock for each thread's units and one for all regions. Only base/memory.c uses it. */
#pragma once

#include "base/common.h"

enum { SKUA_PAGE_UNIT_BYTES = 64 * 1024 };

/* The size that a request for `size` bytes is rounded up to. */
size_t skua_pages_size(size_t size);
/* `size` comes from `skua_pages_size`. NULL if the system refuses. */
uint8_t *skua_pages_take(size_t size, void **origin);
void skua_pages_give_back(const uint8_t *data, size_t size, void *origin);
