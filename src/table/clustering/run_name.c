#include "table/clustering/run_name.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/system.h"
#include "base/text.h"

enum { ID_DIGITS = 12, PART_COUNT = 3 };

skua_run_name skua_run_name_new(const skua_clustering *clustering, int64_t target_bytes) {
    return (skua_run_name){*clustering, target_bytes, skua_random_seed() >> (64 - 4 * ID_DIGITS)};
}

const char *skua_run_name_text(skua_arena *arena, const skua_run_name *name) {
    const char *text = skua_cluster_strategy_name(name->clustering.strategy);
    for (uint32_t at = 0; at < name->clustering.key_count; at++) {
        const skua_cluster_key *key = &name->clustering.keys[at];
        text = skua_arena_format(arena, "%s_%d%s%s", text, key->field_id, key->descending ? "d" : "",
                                 key->nulls_first ? "f" : "");
    }
    return skua_arena_format(arena, "-%s-%" PRId64 "-%0*" PRIx64, text, name->target_bytes, ID_DIGITS, name->id);
}

static bool take_text(const char **at, const char *text) {
    bool is_there = skua_text_starts_with(*at, text);
    *at += is_there ? strlen(text) : 0;
    return is_there;
}

static bool take_number(const char **at, int64_t most, int64_t *out) {
    const char *start = *at;
    for (*out = 0; **at >= '0' && **at <= '9'; ++*at) {
        if (*out > (most - (**at - '0')) / 10)
            return false;
        *out = *out * 10 + (**at - '0');
    }
    return *at > start;
}

static bool take_clustering(const char **at, skua_clustering *out) {
    *out = (skua_clustering){SKUA_CLUSTER_ORDER};
    while (!take_text(at, skua_cluster_strategy_name(out->strategy)))
        if (++out->strategy == SKUA_CLUSTER_STRATEGY_COUNT)
            return false;
    while (take_text(at, "_")) {
        int64_t id;
        if (out->key_count == SKUA_MOST_CLUSTERING_KEYS || !take_number(at, INT32_MAX, &id))
            return false;
        bool descending = take_text(at, "d");
        out->keys[out->key_count++] = (skua_cluster_key){(int32_t)id, descending, take_text(at, "f")};
    }
    return out->key_count > 0;
}

bool skua_run_name_of(const char *path, skua_run_name *out) {
    const char *at = path + strlen(path);
    for (int dashes = 0; dashes < PART_COUNT;) {
        if (at == path || at[-1] == '/')
            return false;
        at--;
        dashes += *at == '-';
    }
    at++;
    if (!take_clustering(&at, &out->clustering) || !take_text(&at, "-") ||
        !take_number(&at, INT64_MAX, &out->target_bytes) || out->target_bytes == 0 || !take_text(&at, "-") ||
        strspn(at, "0123456789abcdef") != ID_DIGITS || strcmp(at + ID_DIGITS, ".parquet") != 0)
        return false;
    out->id = strtoull(at, NULL, 16);
    return true;
}
