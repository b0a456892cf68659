/* Indexes a join's right input, once it is gathered, in the way that its real size and key range allow. */
#include "exec/join/dictionaries.h"
#include "exec/join/gatherer.h"
#include "exec/join/inequalities.h"

enum { PAGES_IN_AN_ITEM = 4 };
enum { SPILLING_THE_REST, LOADING_PARTITIONS, FILLING_KEY_SETS, FILLING_ARRAY, ENCODING_TEXTS };
/* A build waits for the probe's real size if it has this many batches, and this many times the rows expected of the
 * probe and of itself. */
static const double BATCHES_WORTH_SWAPPING = 32, TIMES_THE_PROBE = 16, TIMES_ITS_ESTIMATE = 4;

static skua_key_range range_of(const skua_join *j, uint32_t key) {
    skua_key_range range = SKUA_EMPTY_KEY_RANGE;
    SKUA_EACH(local, j->build.locals) {
        skua_key_range seen = ((const skua_gatherer *)*local)->ranges[key];
        range = (skua_key_range){SKUA_MIN(range.min, seen.min), SKUA_MAX(range.max, seen.max)};
    }
    return range;
}

static skua_status need_key_set(skua_ctx *cx, skua_join *j, uint32_t key, size_t most_bytes) {
    if (j->key_sets[key] || j->spec.nulls_match[key])
        return SKUA_OK;
    SKUA_TRY(skua_key_set_new(cx, j->key_set_arena, j->table.layout->columns[key].type, range_of(j, key),
                              j->keyed_row_count, most_bytes, &j->key_sets[key]));
    /* Listed strings would point into pages that are read and dropped. */
    if (j->is_spilling && skua_physical_is_view(j->key_sets[key]->physical))
        j->key_sets[key]->listed = NULL;
    return SKUA_OK;
}

static skua_join_method choose_method(const skua_ctx *cx, const skua_join *j, size_t most_bytes) {
    if (cx->query->settings.reference_mode || j->spec.probe.keys.count != 1 ||
        !skua_key_range_is_dense(range_of(j, 0), j->keyed_row_count, most_bytes))
        return SKUA_JOIN_BY_HASH;
    if (skua_join_tests_existence(j->spec.kind) && !j->reads_build_rows)
        return SKUA_JOIN_BY_BITMAP;
    return j->is_spilling ? SKUA_JOIN_BY_HASH : SKUA_JOIN_BY_ARRAY;
}

static skua_status make_key_sets(skua_ctx *cx, skua_join *j) {
    size_t most_bytes = skua_spill_allowance(cx, 0) / 4;
    SKUA_EACH(filter, j->spec.node->join.runtime_filters) {
        if (j->spec.publishes_filters && !filter->operand)
            SKUA_TRY(need_key_set(cx, j, filter->key, most_bytes));
    }
    j->table.method = choose_method(cx, j, most_bytes);
    if (j->table.method == SKUA_JOIN_BY_HASH)
        return SKUA_OK;
    SKUA_TRY(need_key_set(cx, j, 0, most_bytes));
    j->table.keys = j->key_sets[0];
    return SKUA_OK;
}

static void add_keys(skua_arena *scratch, const skua_join *j, uint8_t *const *rows, uint32_t count) {
    const skua_row_layout *layout = j->table.layout;
    for (uint32_t key = 0; key < layout->key_count; key++) {
        if (j->key_sets[key]) {
            skua_vector keys = skua_rows_read(scratch, &layout->columns[key], rows, count);
            skua_key_set_add(j->key_sets[key], layout->columns[key].type, &keys, count);
        }
    }
}

static void index_page(skua_ctx *cx, skua_arena *scratch, skua_join *j, skua_row_page *page, bool adds_keys,
                       bool inserts) {
    skua_arena_mark mark = skua_arena_save(scratch);
    for (skua_row_cursor cursor = {.page = page}; cursor.row < page->count; skua_arena_rewind(scratch, mark)) {
        uint8_t **rows = SKUA_TAKE_ARRAY(scratch, uint8_t *, SKUA_BATCH_ROWS);
        uint32_t count = skua_row_cursor_next(&cursor, j->table.layout->row_size, SKUA_BATCH_ROWS, rows);
        if (adds_keys)
            add_keys(scratch, j, rows, count);
        if (inserts)
            skua_join_table_insert(cx, scratch, &j->table, rows, count);
    }
}

/* Rows that are not in the table */

static void release_postponed(void *object) {
    const skua_join *j = object;
    for (uint32_t index = 0; j->postponed && index <= skua_hash_cut_count(j->cut); index++)
        skua_row_pile_release(&j->postponed[index]);
}

static void postpone(skua_join *j, skua_hash_cut cut) {
    skua_arena *arena = j->build.holding.arena;
    uint32_t count = skua_hash_cut_count(cut);
    j->cut = cut;
    j->postponed = SKUA_NEW_ARRAY(arena, skua_row_pile, count + 1);
    skua_arena_defer(arena, release_postponed, j);
    skua_join_lay_out_probe(arena, j);
    SKUA_EACH(local, j->build.locals) {
        skua_gatherer *g = *local;
        for (uint32_t index = 0; index < count; index++)
            skua_row_pile_take(&j->postponed[index], g->scatter ? &g->scatter->piles[index] : &g->keyed);
        skua_row_pile_take(&j->postponed[count], &g->unkeyed);
    }
}

/* The partitions that fit are the first ones, but for any that is too large. */
static void choose_partitions(const skua_ctx *cx, skua_join *j) {
    uint32_t count = skua_hash_cut_count(j->cut);
    j->loaded = SKUA_NEW_ARRAY(j->table_arena, skua_row_pages, count);
    j->is_loaded = SKUA_NEW_ARRAY(j->table_arena, bool, count);
    size_t room_bytes = j->table.method == SKUA_JOIN_BY_BITMAP ? 0 : skua_spill_allowance(cx, 0);
    for (uint32_t index = 0; index < count; index++) {
        size_t size_bytes = skua_join_table_bytes(j, j->postponed[index].spilled);
        j->is_loaded[index] = size_bytes <= room_bytes;
        room_bytes -= j->is_loaded[index] ? size_bytes : 0;
        skua_spill_promise(j->spill, 0, j->is_loaded[index] ? size_bytes : 0);
        skua_row_pages_own(j->table_arena, &j->loaded[index]);
    }
}

static skua_status load_partition(skua_ctx *cx, skua_arena *scratch, skua_join *j, size_t index) {
    bool has_key_sets = false;
    for (uint32_t key = 0; key < j->table.layout->key_count; key++)
        has_key_sets |= j->key_sets[key] != NULL;
    bool is_loaded = j->is_loaded[index];
    for (skua_spilled_pages unread = j->postponed[index].spilled; unread.first && (is_loaded || has_key_sets);) {
        SKUA_SCOPED(skua_row_pages) read = {0};
        SKUA_TRY(skua_poll(cx));
        SKUA_TRY(skua_spill_read(cx, j->table.layout, skua_spilled_pages_pop(&unread), &cx->query->budget, &read));
        index_page(cx, scratch, j, read.first, true, false);
        if (is_loaded)
            skua_row_pages_take(&j->loaded[index], &read);
    }
    if (is_loaded) {
        skua_spill_promise(j->spill, j->postponed[index].spilled.size_bytes, 0);
        skua_row_pile_release(&j->postponed[index]);
    }
    return SKUA_OK;
}

static bool should_defer(const skua_ctx *cx, const skua_join *j) {
    skua_join_spec mirrored = j->spec;
    if (!j->spec.may_swap_sides || cx->query->settings.reference_mode || j->is_spilling ||
        (j->table.method != SKUA_JOIN_BY_HASH && !j->reads_build_rows) || !skua_join_mirror(&mirrored))
        return false;
    double rows = (double)j->keyed_row_count;
    double probe_rows = j->spec.node->inputs.items[0]->estimated_rows;
    return rows >= BATCHES_WORTH_SWAPPING * (double)skua_batch_rows(cx) && probe_rows >= 0 &&
           rows > TIMES_THE_PROBE * probe_rows &&
           rows > TIMES_ITS_ESTIMATE * j->spec.node->inputs.items[1]->estimated_rows;
}

/* The table */

static void list_pages(skua_join *j, const skua_row_pages *pages) {
    for (skua_row_page *page = pages->first; page; page = page->next)
        SKUA_PUSH(j->table_arena, &j->pages, page);
}

static void collect_pages(skua_join *j) {
    for (uint32_t index = 0; j->is_spilling && index < skua_hash_cut_count(j->cut); index++)
        list_pages(j, &j->loaded[index]);
    SKUA_EACH(local, j->build.locals) {
        list_pages(j, &((const skua_gatherer *)*local)->keyed.pages);
    }
    j->keyed_page_count = j->pages.count;
    SKUA_EACH(page, j->pages) {
        j->table_row_count += (*page)->count;
    }
    SKUA_EACH(local, j->build.locals) {
        list_pages(j, &((const skua_gatherer *)*local)->unkeyed.pages);
    }
}

static skua_status start_index(skua_ctx *cx, skua_join *j) {
    collect_pages(j);
    j->is_deferred = should_defer(cx, j);
    bool has_points = false;
    if (j->inequalities && !j->is_deferred)
        SKUA_TRY(skua_inequalities_index(cx, j, &has_points));
    if (!has_points)
        j->inequalities = NULL;
    if (j->table.method != SKUA_JOIN_BY_HASH || j->is_deferred || has_points)
        return SKUA_OK;
    return skua_join_table_allocate(cx, j->table_arena, &j->table, j->table_row_count);
}

static void publish_filters(skua_join *j) {
    for (uint32_t key = 0; key < j->spec.probe.keys.count; key++)
        if (j->key_sets[key])
            skua_key_set_finish(j->key_set_arena, j->key_sets[key]);
    SKUA_EACH(filter, j->spec.node->join.runtime_filters) {
        if (j->spec.publishes_filters && filter->operand)
            j->setup->runtime_filters[filter->id].extremes->is_complete = true;
        else if (j->spec.publishes_filters)
            j->setup->runtime_filters[filter->id].keys = j->key_sets[filter->key];
    }
}

static skua_status allocate_array(skua_ctx *cx, skua_join *j) {
    /* Where each key is there once and no build row is read, the bitmap tells all. */
    if (!j->reads_build_rows &&
        skua_validity_count(j->table.keys->bitmap.bits, j->table.keys->bitmap.span + 1) == j->keyed_row_count)
        j->table.method = SKUA_JOIN_BY_BITMAP;
    return skua_join_table_allocate(cx, j->table_arena, &j->table, j->keyed_row_count);
}

void skua_join_release_table(skua_join *j) {
    j->pages.count = 0;
    j->dictionaries = NULL;
    skua_arena_release(j->table_arena);
    SKUA_EACH(local, j->build.locals) {
        skua_gatherer_release_rows(*local);
    }
}

static const char *method_name(const skua_join *j) {
    static const char *const names[] = {
        [SKUA_JOIN_BY_HASH] = "hash", [SKUA_JOIN_BY_ARRAY] = "array", [SKUA_JOIN_BY_BITMAP] = "bitmap"};
    return j->spec.probe.keys.count > 0 ? names[j->table.method] : j->inequalities ? "range" : "nested loop";
}

static void finish(skua_join *j) {
    skua_spill_end_promises(j->spill);
    skua_node_profile *profile = skua_setup_profile(j->setup, j->spec.node);
    if (profile && !j->is_deferred && (j->table_row_count > 0 || !profile->method))
        profile->method = method_name(j);
    j->probe.has_enough = j->keyed_row_count == 0 && !skua_join_keeps_misses(j->spec.kind) && !j->spec.verdicts.bits;
    if (j->is_deferred) {
        postpone(j, (skua_hash_cut){0});
        j->pages.count = 0;
        j->table_row_count = 0;
    } else if (j->table.method == SKUA_JOIN_BY_BITMAP) {
        skua_join_release_table(j);
        j->postponed = NULL;
        j->table_row_count = j->keyed_row_count;
    }
}

static void count_rows(skua_join *j) {
    SKUA_EACH(local, j->build.locals) {
        const skua_gatherer *g = *local;
        j->keyed_row_count += g->keyed_row_count;
        j->spec.has_null_key |= g->has_null_key;
    }
    j->spec.has_keyed_row |= j->keyed_row_count > 0;
}

static bool fills_array(const skua_join *j) {
    return j->table.method == SKUA_JOIN_BY_ARRAY && !j->is_deferred;
}

static skua_status begin_phase(skua_ctx *cx, skua_sink *sink, uint32_t phase, size_t *item_count) {
    skua_join *j = SKUA_CONTAINER(sink, skua_join, build);
    *item_count = 0;
    switch (phase) {
    case SPILLING_THE_REST:
        count_rows(j);
        *item_count = j->is_spilling ? sink->locals.count : 0;
        return SKUA_OK;
    case LOADING_PARTITIONS:
        SKUA_TRY(make_key_sets(cx, j));
        if (j->is_spilling) {
            postpone(j, skua_join_spill_cut(j));
            choose_partitions(cx, j);
            *item_count = skua_hash_cut_count(j->cut);
        }
        return SKUA_OK;
    case FILLING_KEY_SETS: SKUA_TRY(start_index(cx, j)); break;
    case FILLING_ARRAY:
        publish_filters(j);
        if (fills_array(j))
            SKUA_TRY(allocate_array(cx, j));
        if (!fills_array(j))
            return SKUA_OK;
        break;
    case ENCODING_TEXTS: return skua_join_plan_dictionaries(cx, j, item_count);
    default:
        finish(j);
        *item_count = SKUA_SINK_FINISHED;
        return SKUA_OK;
    }
    *item_count = (j->keyed_page_count + PAGES_IN_AN_ITEM - 1) / PAGES_IN_AN_ITEM;
    return SKUA_OK;
}

static skua_status work_on_item(skua_ctx *cx, skua_arena *scratch, skua_sink *sink, uint32_t phase, size_t item) {
    skua_join *j = SKUA_CONTAINER(sink, skua_join, build);
    if (phase == SPILLING_THE_REST)
        return skua_gatherer_spill(cx, sink->locals.items[item]);
    if (phase == LOADING_PARTITIONS)
        return load_partition(cx, scratch, j, item);
    if (phase == ENCODING_TEXTS)
        return skua_join_encode_column(cx, scratch, j, item);
    bool adds_keys = phase == FILLING_KEY_SETS && !j->is_spilling;
    bool inserts =
        phase == FILLING_ARRAY || (j->table.method == SKUA_JOIN_BY_HASH && !j->is_deferred && !j->inequalities);
    size_t end = SKUA_MIN((item + 1) * PAGES_IN_AN_ITEM, j->keyed_page_count);
    for (size_t page = item * PAGES_IN_AN_ITEM; page < end; page++)
        index_page(cx, scratch, j, j->pages.items[page], adds_keys, inserts);
    return SKUA_OK;
}

const skua_sink_ops skua_join_build_ops = {.start = skua_gatherer_start,
                                           .consume = skua_gatherer_consume,
                                           .begin_phase = begin_phase,
                                           .work_on_item = work_on_item};
