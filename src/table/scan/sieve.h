/* scan/sieve.h: runs a scan's filters and runtime filters on a window, each on the rows that the others left.
 * Steps that cannot fail go first, in the order that measurement finds cheapest. The rest follow in the order written,
 * so that which rows can raise an error does not depend on timing. A sieve belongs to one worker. */
#pragma once

#include "table/scan/window.h"

typedef struct skua_sieve skua_sieve;

SKUA_MUST skua_status skua_sieve_new(skua_ctx *cx, skua_arena *arena, const skua_scan_spec *spec, skua_sieve **out);

/* Leaves out the filters that hold for all of the group. What was measured on earlier groups still counts. */
void skua_sieve_enter(skua_sieve *sieve, const skua_row_group *group);

/* Thins the window's alive rows, and adds those that runtime filters removed to `*removed_by_slots`. */
SKUA_MUST skua_status skua_sieve_run(skua_ctx *cx, skua_arena *scratch, skua_sieve *sieve, skua_window *window,
                                     uint64_t *removed_by_slots);
