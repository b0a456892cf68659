/* plan/profile.h: what each node did in one run, for EXPLAIN ANALYZE. Indexed by the node's number. */
#pragma once

#include "base/counters.h"

typedef struct skua_node_profile {
    _Atomic uint64_t rows;        /* that it gave */
    _Atomic uint64_t time_ns;     /* in the node itself, summed over threads */
    _Atomic(const char *) method; /* what a join or an aggregate chose from its data: "bitmap", "array", "hash", ... */
    skua_counters counters;       /* of a scan */
} skua_node_profile;
