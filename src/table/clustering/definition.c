#include "table/clustering/definition.h"

#include "base/text.h"
#include "table/schema.h"

enum { MOST_KEYS_FOR_ZORDER = 4 };

static const char *const STRATEGY_NAMES[SKUA_CLUSTER_STRATEGY_COUNT] = {"auto", "order", "zorder", "hilbert"};

const char *skua_cluster_strategy_name(skua_cluster_strategy strategy) {
    return STRATEGY_NAMES[strategy];
}

bool skua_cluster_strategy_named(const char *name, skua_cluster_strategy *out) {
    for (skua_cluster_strategy strategy = 0; strategy < SKUA_CLUSTER_STRATEGY_COUNT; strategy++) {
        if (skua_names_match(name, STRATEGY_NAMES[strategy])) {
            *out = strategy;
            return true;
        }
    }
    return false;
}

skua_cluster_terms skua_cluster_terms_of(skua_arena *arena, const char *names) {
    skua_cluster_terms terms = {0};
    for (const char *at = names; *(at += strspn(at, ", ")); at += strcspn(at, ",")) {
        size_t length = strcspn(at, ",");
        while (at[length - 1] == ' ')
            length--;
        SKUA_PUSH(arena, &terms, {skua_arena_text(arena, at, length)});
    }
    return terms;
}

static skua_status find_column(skua_ctx *cx, const skua_fields *schema, uint32_t hidden_count, const char *path,
                               uint32_t *out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_nearest nearest = {.wanted = path};
    bool is_found = false;
    for (uint32_t number = 0; skua_schema_field(schema, number); number++) {
        if (number >= schema->count - hidden_count && number < schema->count)
            continue;
        const char *name = skua_schema_name(&scratch, schema, number);
        bool is_exact = strcmp(name, path) == 0;
        if (is_exact || (!is_found && skua_names_match(name, path))) {
            *out = number;
            is_found = true;
        }
        if (is_exact)
            break;
        skua_nearest_offer(&nearest, name);
    }
    if (is_found)
        return SKUA_OK;
    skua_error_set(cx, SKUA_UNDEFINED_COLUMN, (skua_span){0}, "column \"%s\" does not exist", path);
    skua_nearest_hint(cx, &nearest);
    return SKUA_FAILED;
}

static skua_status check_type(skua_ctx *cx, const skua_field *field, const char *path) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    if (!field->unsupported && field->type.id != SKUA_UNKNOWN && !skua_type_is_nested(field->type))
        return SKUA_OK;
    return skua_fail(cx, SKUA_NOT_SUPPORTED, "clustering by column \"%s\" of type %s is not supported", path,
                     field->unsupported ? field->unsupported : skua_type_name(&scratch, field->type));
}

skua_status skua_clustering_resolve(skua_ctx *cx, const skua_fields *schema, uint32_t hidden_count,
                                    skua_cluster_strategy strategy, skua_cluster_terms terms, skua_clustering *out) {
    if (terms.count == 0 || terms.count > SKUA_MOST_CLUSTERING_KEYS)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "a clustering has from 1 to %d columns, not %u",
                         SKUA_MOST_CLUSTERING_KEYS, terms.count);
    if (strategy == SKUA_CLUSTER_AUTO)
        strategy = terms.count <= MOST_KEYS_FOR_ZORDER ? SKUA_CLUSTER_ZORDER : SKUA_CLUSTER_HILBERT;
    *out = (skua_clustering){terms.count == 1 ? SKUA_CLUSTER_ORDER : strategy};
    SKUA_EACH(term, terms) {
        uint32_t column = 0;
        SKUA_TRY(find_column(cx, schema, hidden_count, term->path, &column));
        const skua_field *field = skua_schema_field(schema, column);
        SKUA_TRY(check_type(cx, field, term->path));
        if (skua_clustering_has_field(out, field->id))
            return skua_fail(cx, SKUA_INVALID_ARGUMENT, "column \"%s\" is named twice", term->path);
        out->keys[out->key_count++] = (skua_cluster_key){field->id, term->descending, term->nulls_first, column};
    }
    return SKUA_OK;
}

bool skua_clustering_equal(const skua_clustering *a, const skua_clustering *b) {
    if (a->strategy != b->strategy || a->key_count != b->key_count)
        return false;
    for (uint32_t at = 0; at < a->key_count; at++)
        if (a->keys[at].field_id != b->keys[at].field_id || a->keys[at].descending != b->keys[at].descending ||
            a->keys[at].nulls_first != b->keys[at].nulls_first)
            return false;
    return true;
}

bool skua_clustering_has_field(const skua_clustering *clustering, int32_t field_id) {
    for (uint32_t at = 0; at < clustering->key_count; at++)
        if (clustering->keys[at].field_id == field_id)
            return true;
    return false;
}
