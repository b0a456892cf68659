/* clustering/definition.h: which columns a table's rows are laid out by, and how. It is plain data. */
#pragma once

#include "base/query.h"
#include "vector/type.h"

enum { SKUA_MOST_CLUSTERING_KEYS = 16 };

typedef enum {
    SKUA_CLUSTER_AUTO, /* by the number of columns */
    SKUA_CLUSTER_ORDER,
    SKUA_CLUSTER_ZORDER,
    SKUA_CLUSTER_HILBERT,
    SKUA_CLUSTER_STRATEGY_COUNT
} skua_cluster_strategy;

const char *skua_cluster_strategy_name(skua_cluster_strategy strategy);
/* In any case. False if there is none of that name. */
bool skua_cluster_strategy_named(const char *name, skua_cluster_strategy *out);

/* A column as a user names it: "address.city". */
typedef struct skua_cluster_term {
    const char *path;
    bool descending;
    bool nulls_first;
} skua_cluster_term;
typedef SKUA_LIST(skua_cluster_term) skua_cluster_terms;

/* From names with commas between them. */
skua_cluster_terms skua_cluster_terms_of(skua_arena *arena, const char *names);

typedef struct skua_cluster_key {
    int32_t field_id;
    bool descending; /* only in an order, as is the next */
    bool nulls_first;
    uint32_t column; /* its number in table/schema.h; not known from a file's name */
} skua_cluster_key;

typedef struct skua_clustering {
    skua_cluster_strategy strategy; /* not AUTO. One column is always in an order */
    uint32_t key_count;
    skua_cluster_key keys[SKUA_MOST_CLUSTERING_KEYS];
} skua_clustering;

/* The last `hidden_count` of `schema` cannot be keys. */
SKUA_MUST skua_status skua_clustering_resolve(skua_ctx *cx, const skua_fields *schema, uint32_t hidden_count,
                                              skua_cluster_strategy strategy, skua_cluster_terms terms,
                                              skua_clustering *out);
bool skua_clustering_equal(const skua_clustering *a, const skua_clustering *b);
bool skua_clustering_has_field(const skua_clustering *clustering, int32_t field_id);
