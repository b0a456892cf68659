/* Gathers a join's right input, then indexes it in the way that its real size and key range allow. */
#include "exec/join/join.h"
#include "expr/evaluator.h"
#include "kernel/mask.h"

enum { PAGES_IN_AN_ITEM = 4 };
enum { FILLING_KEY_SETS, FILLING_ARRAY };

typedef struct gatherer {
    const skua_join *join;
    skua_arena *arena;
    skua_evaluator *evaluator;
    skua_row_pages keyed;
    skua_row_pages unkeyed;
    skua_key_range *ranges; /* for each key */
    bool has_null_key;
} gatherer;

static skua_status start(skua_ctx *cx, skua_arena *arena, skua_sink *sink, void **local) {
    const skua_join *j = SKUA_CONTAINER(sink, skua_join, build);
    gatherer *g = SKUA_NEW(arena, gatherer);
    *g = (gatherer){.join = j, .arena = arena, .ranges = SKUA_TAKE_ARRAY(arena, skua_key_range, j->probe_keys.count)};
    for (uint32_t key = 0; key < j->probe_keys.count; key++)
        g->ranges[key] = SKUA_EMPTY_KEY_RANGE;
    skua_row_pages_own(arena, &g->keyed);
    skua_row_pages_own(arena, &g->unkeyed);
    *local = g;
    return skua_evaluator_new(cx, arena, j->node->inputs.items[1]->output, j->build_columns, &g->evaluator);
}

static skua_selection rows_by_validity(skua_ctx *cx, skua_arena *scratch, const uint64_t *validity, bool is_valid,
                                       uint32_t count) {
    uint8_t *mask = skua_arena_take(scratch, count);
    SKUA_KERNELS(cx, mask)->from_bits(validity, !is_valid, count, mask);
    return skua_mask_select(cx, scratch, mask, count);
}

static const skua_vector *select_all(skua_arena *scratch, const skua_vector *vectors, uint32_t count,
                                     skua_selection rows) {
    skua_vector *selected = SKUA_TAKE_ARRAY(scratch, skua_vector, count);
    for (uint32_t index = 0; index < count; index++)
        selected[index] = skua_vector_select(scratch, &vectors[index], rows);
    return selected;
}

static skua_status store_keyed(skua_ctx *cx, gatherer *g, const skua_vector *columns, uint32_t count) {
    const skua_row_layout *layout = g->join->table.layout;
    for (uint32_t key = 0; key < layout->key_count; key++)
        if (skua_key_has_range(columns[key].physical) && !g->join->nulls_match[key])
            SKUA_KERNELS(cx, keys)->range[columns[key].physical == SKUA_I64](columns[key].values, count,
                                                                             &g->ranges[key].min, &g->ranges[key].max);
    return skua_row_pages_append(cx, &g->keyed, g->arena, layout, columns, count, NULL);
}

static skua_status consume(skua_ctx *cx, skua_arena *scratch, void *local, const skua_batch *in, bool *parked) {
    gatherer *g = local;
    const skua_row_layout *layout = g->join->table.layout;
    skua_vector *columns = SKUA_TAKE_ARRAY(scratch, skua_vector, layout->column_count);
    *parked = false;
    SKUA_TRY(skua_evaluate(cx, scratch, g->evaluator, in, columns));
    skua_rows_flatten(scratch, layout, layout->column_count, columns, in->count);
    const uint64_t *has_key = NULL;
    for (uint32_t key = 0; key < layout->key_count; key++)
        if (!g->join->nulls_match[key])
            has_key = skua_validity_and(scratch, has_key, columns[key].validity, in->count);
    if (skua_validity_count(has_key, in->count) == in->count)
        return store_keyed(cx, g, columns, in->count);

    g->has_null_key = true;
    skua_selection rows = rows_by_validity(cx, scratch, has_key, true, in->count);
    if (rows.count > 0)
        SKUA_TRY(store_keyed(cx, g, select_all(scratch, columns, layout->column_count, rows), rows.count));
    if (!skua_join_has_leftovers(g->join->node->join.kind))
        return SKUA_OK;
    rows = rows_by_validity(cx, scratch, has_key, false, in->count);
    return skua_row_pages_append(cx, &g->unkeyed, g->arena, layout,
                                 select_all(scratch, columns, layout->column_count, rows), rows.count, NULL);
}

static void list_pages(skua_join *j, const skua_row_pages *pages) {
    for (skua_row_page *page = pages->first; page; page = page->next)
        SKUA_PUSH(j->build.holding.arena, &j->pages, page);
}

static void collect_rows(skua_join *j) {
    SKUA_EACH(local, j->build.locals) {
        const gatherer *g = *local;
        list_pages(j, &g->keyed);
        j->keyed_row_count += skua_row_pages_count(&g->keyed);
        j->has_null_key |= g->has_null_key;
    }
    j->keyed_page_count = j->pages.count;
    SKUA_EACH(local, j->build.locals) {
        list_pages(j, &((const gatherer *)*local)->unkeyed);
    }
}

static skua_key_range range_of(const skua_join *j, uint32_t key) {
    skua_key_range range = SKUA_EMPTY_KEY_RANGE;
    SKUA_EACH(local, j->build.locals) {
        skua_key_range seen = ((const gatherer *)*local)->ranges[key];
        range = (skua_key_range){SKUA_MIN(range.min, seen.min), SKUA_MAX(range.max, seen.max)};
    }
    return range;
}

static skua_status need_key_set(skua_ctx *cx, skua_join *j, uint32_t key) {
    if (j->key_sets[key] || j->nulls_match[key])
        return SKUA_OK;
    return skua_key_set_new(cx, j->key_set_arena, j->table.layout->columns[key].type, range_of(j, key),
                            j->keyed_row_count, &j->key_sets[key]);
}

static skua_join_method choose_method(const skua_ctx *cx, const skua_join *j) {
    if (cx->query->settings.reference_mode || j->probe_keys.count != 1 ||
        !skua_key_range_is_dense(range_of(j, 0), j->keyed_row_count))
        return SKUA_JOIN_BY_HASH;
    return skua_join_tests_existence(j->node->join.kind) && !j->reads_build_rows ? SKUA_JOIN_BY_BITMAP
                                                                                 : SKUA_JOIN_BY_ARRAY;
}

static skua_status choose_index(skua_ctx *cx, skua_join *j) {
    collect_rows(j);
    SKUA_EACH(filter, j->node->join.runtime_filters) {
        SKUA_TRY(need_key_set(cx, j, filter->key));
    }
    j->table.method = choose_method(cx, j);
    if (j->table.method == SKUA_JOIN_BY_HASH)
        return skua_join_table_allocate(cx, j->build.holding.arena, &j->table, j->keyed_row_count);
    SKUA_TRY(need_key_set(cx, j, 0));
    j->table.keys = j->key_sets[0];
    return SKUA_OK;
}

static void publish_filters(skua_join *j) {
    for (uint32_t key = 0; key < j->probe_keys.count; key++)
        if (j->key_sets[key])
            skua_key_set_finish(j->key_set_arena, j->key_sets[key]);
    SKUA_EACH(filter, j->node->join.runtime_filters) {
        j->setup->runtime_filters[filter->id].keys = j->key_sets[filter->key];
    }
}

static skua_status allocate_array(skua_ctx *cx, skua_join *j) {
    /* Where each key is there once and no build row is read, the bitmap tells all. */
    if (!j->reads_build_rows &&
        skua_validity_count(j->table.keys->bitmap.bits, j->table.keys->bitmap.span + 1) == j->keyed_row_count)
        j->table.method = SKUA_JOIN_BY_BITMAP;
    return skua_join_table_allocate(cx, j->build.holding.arena, &j->table, j->keyed_row_count);
}

static void finish(skua_join *j) {
    static const char *const names[] = {
        [SKUA_JOIN_BY_HASH] = "hash", [SKUA_JOIN_BY_ARRAY] = "array", [SKUA_JOIN_BY_BITMAP] = "bitmap"};
    skua_node_profile *profile = skua_setup_profile(j->setup, j->node);
    if (profile)
        profile->method = j->probe_keys.count > 0 ? names[j->table.method] : "nested loop";
    j->probe.has_enough = j->keyed_row_count == 0 && !skua_join_keeps_misses(j->node->join.kind);
    if (j->table.method != SKUA_JOIN_BY_BITMAP)
        return;
    j->pages.count = 0;
    SKUA_EACH(local, j->build.locals) {
        skua_row_pages_release(&((gatherer *)*local)->keyed);
    }
}

static skua_status begin_phase(skua_ctx *cx, skua_sink *sink, uint32_t phase, size_t *item_count) {
    skua_join *j = SKUA_CONTAINER(sink, skua_join, build);
    if (phase == FILLING_KEY_SETS) {
        SKUA_TRY(choose_index(cx, j));
    } else {
        if (phase == FILLING_ARRAY)
            publish_filters(j);
        if (phase == FILLING_ARRAY && j->table.method == SKUA_JOIN_BY_ARRAY)
            SKUA_TRY(allocate_array(cx, j));
        if (phase > FILLING_ARRAY || j->table.method != SKUA_JOIN_BY_ARRAY) {
            finish(j);
            *item_count = SKUA_SINK_FINISHED;
            return SKUA_OK;
        }
    }
    *item_count = (j->keyed_page_count + PAGES_IN_AN_ITEM - 1) / PAGES_IN_AN_ITEM;
    return SKUA_OK;
}

static void index_rows(skua_ctx *cx, skua_arena *scratch, const skua_join *j, uint32_t phase, uint8_t *const *rows,
                       uint32_t count) {
    const skua_row_layout *layout = j->table.layout;
    for (uint32_t key = 0; phase == FILLING_KEY_SETS && key < layout->key_count; key++) {
        if (j->key_sets[key]) {
            skua_vector keys = skua_rows_read(scratch, &layout->columns[key], rows, count);
            skua_key_set_add(j->key_sets[key], layout->columns[key].type, &keys, count);
        }
    }
    if (phase == FILLING_ARRAY || j->table.method == SKUA_JOIN_BY_HASH)
        skua_join_table_insert(cx, scratch, &j->table, rows, count);
}

static skua_status index_pages(skua_ctx *cx, skua_arena *scratch, skua_sink *sink, uint32_t phase, size_t item) {
    const skua_join *j = SKUA_CONTAINER(sink, skua_join, build);
    uint8_t **rows = SKUA_TAKE_ARRAY(scratch, uint8_t *, SKUA_BATCH_ROWS);
    skua_arena_mark mark = skua_arena_save(scratch);
    size_t end = SKUA_MIN((item + 1) * PAGES_IN_AN_ITEM, j->keyed_page_count);
    for (size_t page = item * PAGES_IN_AN_ITEM; page < end; page++) {
        for (skua_row_cursor cursor = {.page = j->pages.items[page]}; cursor.row < cursor.page->count;) {
            uint32_t count = skua_row_cursor_next(&cursor, j->table.layout->row_size, SKUA_BATCH_ROWS, rows);
            index_rows(cx, scratch, j, phase, rows, count);
            skua_arena_rewind(scratch, mark);
        }
    }
    return SKUA_OK;
}

const skua_sink_ops skua_join_build_ops = {
    .start = start, .consume = consume, .begin_phase = begin_phase, .work_on_item = index_pages};
