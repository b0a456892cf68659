#include "table/paimon/file_index.h"

#include "base/text.h"
#include "index/paimon/readers.h"
#include "table/paimon/casts.h"
#include "table/paimon/index_file.h"
#include "table/paimon/questions.h"

/* ---- Kinds ---- */

typedef enum { BLOOM_FILTER, BITMAP, BIT_SLICE, RANGE_BITMAP, UNKNOWN_KIND } index_kind;

static const struct {
    const char *name;
    skua_paimon_row_marker *mark;
    int for_lists; /* how well it serves; 0 for not at all */
    int for_ranges;
} kinds[] = {
    [BLOOM_FILTER] = {"bloom-filter", NULL, 1, 0},
    [BITMAP] = {"bitmap", skua_paimon_bitmap_mark, 4, 2},
    [BIT_SLICE] = {"bsi", skua_paimon_bit_slice_mark, 2, 3},
    [RANGE_BITMAP] = {"range-bitmap", skua_paimon_range_bitmap_mark, 3, 4},
};

static index_kind kind_named(const char *name) {
    index_kind kind = 0;
    while (kind < UNKNOWN_KIND && strcmp(kinds[kind].name, name) != 0)
        kind++;
    return kind;
}

/* The types for which Paimon's Java code writes it. */
static bool takes_type(index_kind kind, skua_paimon_type type) {
    bool is_decimal = type.kind == SKUA_PAIMON_DECIMAL, is_boolean = type.kind == SKUA_PAIMON_BOOLEAN;
    switch (kind) {
    case BLOOM_FILTER: return !is_decimal && !is_boolean;
    case BITMAP: return !is_decimal && !skua_paimon_is_binary(type);
    case BIT_SLICE: return skua_paimon_number_size(type) > 0 && !is_boolean && !skua_paimon_is_float(type);
    case RANGE_BITMAP:
        return !skua_paimon_is_binary(type) && !(is_decimal && type.precision > SKUA_DECIMAL_64_DIGITS) &&
               !skua_type_has_nanos(skua_paimon_sql_type(type));
    case UNKNOWN_KIND: break;
    }
    return false;
}

static int worth(index_kind kind, const skua_paimon_asked_column *asked) {
    int for_lists = asked->has_list ? kinds[kind].for_lists : 0;
    int for_ranges = asked->has_range ? kinds[kind].for_ranges : 0;
    return for_lists + 2 * for_ranges + (asked->is_order && kind == RANGE_BITMAP ? 8 : 0);
}

/* ---- What a scan asks ---- */

static skua_paimon_asked_column *ask(skua_arena *arena, const skua_paimon_schema *schema,
                                     const skua_scan_request *request, skua_column_id id, skua_paimon_asking *asking) {
    uint32_t field = skua_request_field(request, id);
    if (field >= schema->fields.count || schema->columns[field].type.kind == SKUA_PAIMON_OTHER)
        return NULL;
    SKUA_EACH(known, asking->columns)
        if (known->id == id)
            return known;
    SKUA_PUSH(arena, &asking->columns, {id, &schema->columns[field]});
    return &asking->columns.items[asking->columns.count - 1];
}

/* One of an unknown kind is opened too, so that EXPLAIN can name it. */
static bool options_offer_index(skua_arena *arena, const skua_paimon_schema *schema,
                                const skua_paimon_asked_column *asked) {
    static const char prefix[] = "file-index.", suffix[] = ".columns";
    const skua_paimon_column *then = skua_paimon_find_column(schema, asked->column->field->id);
    SKUA_EACH(option, schema->options) {
        size_t length = strlen(option->name);
        if (!then || length <= strlen(prefix) + strlen(suffix) || !skua_text_starts_with(option->name, prefix) ||
            !skua_text_ends_with(option->name, suffix))
            continue;
        index_kind kind =
            kind_named(skua_arena_text(arena, option->name + strlen(prefix), length - strlen(prefix) - strlen(suffix)));
        skua_paimon_names names = skua_paimon_option_names(arena, schema, option->name);
        SKUA_EACH(name, names)
            if (strcmp(*name, then->field->name) == 0 && (kind == UNKNOWN_KIND || worth(kind, asked) > 0))
                return true;
    }
    return false;
}

const skua_paimon_asking *skua_paimon_asking_of(const skua_ctx *cx, skua_arena *arena,
                                                const skua_paimon_metadata *metadata, const skua_scan_request *request,
                                                skua_index_tests tests) {
    skua_paimon_asking *asking = SKUA_NEW(arena, skua_paimon_asking);
    asking->counters = request->counters;
    if (!cx->query->settings.file_index_enabled ||
        skua_paimon_option_is(metadata->schema, "file-index.read.enabled", "false"))
        return asking;
    skua_test_leaves leaves = skua_index_test_leaves(arena, tests);
    SKUA_EACH(leaf, leaves) {
        skua_paimon_asked_column *asked = ask(arena, metadata->schema, request, (*leaf)->column, asking);
        if (asked)
            *(skua_range_test_is_listed(*leaf) ? &asked->has_list : &asked->has_range) = true;
    }
    const skua_filter_slot *top = skua_request_threshold_slot(request);
    skua_paimon_asked_column *order = top ? ask(arena, metadata->schema, request, top->column, asking) : NULL;
    if (order)
        order->is_order = true;
    SKUA_EACH(asked, asking->columns)
        SKUA_EACH(era, metadata->eras)
            asking->opens_files = asking->opens_files || options_offer_index(arena, era->written, asked);
    return asking;
}

/* ---- Loading ---- */

/* The index that serves one asked column best. */
typedef struct part {
    const skua_paimon_index_entry *entry; /* NULL if there is none */
    index_kind kind;
    skua_paimon_index index;
    skua_cached *pending;
} part;

typedef struct file_index {
    skua_file_index base;
    const skua_paimon_asking *asking;
    const skua_paimon_schema *written;
    int64_t row_count;
    skua_paimon_index_file file;
    part *parts; /* one for each asked column; NULL until the head is known */
    bool is_loaded;
    const char *note;
} file_index;

static void note_unused(skua_ctx *cx, skua_arena *arena, file_index *self, const skua_paimon_index_entry *entry,
                        const char *reason) {
    SKUA_COUNT(cx, self->asking->counters, indexes_unusable, 1);
    const char *note =
        entry ? skua_arena_format(arena, "its %s index of \"%s\" is not used: %s", entry->type, entry->column, reason)
              : skua_arena_format(arena, "its indexes are not used: %s", reason);
    self->note = self->note ? skua_arena_format(arena, "%s; %s", self->note, note) : note;
}

/* After a failure, which stands only if the index is not to blame. `blamed` is NULL for the whole file. */
static skua_status do_without(skua_ctx *cx, skua_arena *arena, file_index *self, part *blamed) {
    if (!skua_paimon_index_is_to_blame(cx))
        return SKUA_FAILED;
    note_unused(cx, arena, self, blamed ? blamed->entry : NULL,
                cx->error.code == SKUA_UNDEFINED_FILE ? "their file is missing" : cx->error.message);
    if (blamed)
        *blamed = (part){0};
    return SKUA_OK;
}

static void choose_part(skua_ctx *cx, skua_arena *arena, file_index *self, const skua_paimon_asked_column *asked,
                        part *out) {
    const skua_paimon_column *written = skua_paimon_find_column(self->written, asked->column->field->id);
    int best = 0;
    SKUA_EACH(entry, self->file.entries) {
        if (!written || entry->is_empty || strcmp(entry->column, written->field->name) != 0)
            continue;
        index_kind kind = kind_named(entry->type);
        if (kind == UNKNOWN_KIND) {
            note_unused(cx, arena, self, entry, "that type of index is not supported");
        } else if (!takes_type(kind, written->type)) {
            note_unused(cx, arena, self, entry, "it is not supported on that type of column");
        } else if (!skua_paimon_is_widening(written, asked->column)) {
            note_unused(cx, arena, self, entry, "the column's type has changed");
        } else if (worth(kind, asked) > best) {
            best = worth(kind, asked);
            *out = (part){entry, kind, {.type = written->type, .row_count = self->row_count}};
        }
    }
}

static skua_status load(skua_ctx *cx, skua_arena *arena, skua_file_index *base, skua_signal *wake, bool *is_loaded) {
    file_index *self = SKUA_CONTAINER(base, file_index, base);
    uint32_t count = self->asking->columns.count;
    *is_loaded = false;
    if (!self->parts) {
        bool has_failed = skua_paimon_index_file_open(cx, arena, &self->file, wake) != SKUA_OK;
        if (has_failed)
            SKUA_TRY(do_without(cx, arena, self, NULL));
        else if (!self->file.has_head)
            return SKUA_OK;
        self->parts = SKUA_NEW_ARRAY(arena, part, count);
        for (uint32_t at = 0; !has_failed && at < count; at++)
            choose_part(cx, arena, self, &self->asking->columns.items[at], &self->parts[at]);
    }
    *is_loaded = true;
    for (part *one = self->parts; one < self->parts + count; one++) {
        if (one->entry && !one->index.bytes.data &&
            skua_paimon_index_file_fetch(cx, arena, &self->file, one->entry, wake, &one->pending, &one->index.bytes) !=
                SKUA_OK)
            SKUA_TRY(do_without(cx, arena, self, one));
        *is_loaded &= !one->pending;
    }
    self->is_loaded = *is_loaded;
    return SKUA_OK;
}

static bool can_load(const skua_file_index *base) {
    const file_index *self = SKUA_CONTAINER(base, const file_index, base);
    if (self->is_loaded || !self->parts)
        return self->is_loaded || !self->file.pending || skua_cached_can_advance(self->file.pending);
    for (uint32_t at = 0; at < self->asking->columns.count; at++)
        if (self->parts[at].pending && skua_cached_can_advance(self->parts[at].pending))
            return true;
    return false;
}

/* ---- Asking ---- */

static part *part_of(const file_index *self, skua_column_id column) {
    for (uint32_t at = 0; at < self->asking->columns.count; at++)
        if (self->asking->columns.items[at].id == column && self->parts[at].entry)
            return &self->parts[at];
    return NULL;
}

static skua_status choose(skua_ctx *cx, skua_arena *arena, skua_file_index *base, const skua_range_test *leaf,
                          int64_t row_count, skua_chosen_rows *out) {
    file_index *self = SKUA_CONTAINER(base, file_index, base);
    part *one = part_of(self, leaf->column);
    if (!one)
        return SKUA_OK;
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    bool is_exact, may_pass;
    skua_paimon_question question = skua_paimon_question_of(&scratch, leaf, one->index.type, &is_exact);
    if (one->kind == BLOOM_FILTER) {
        if (skua_paimon_bloom_may_pass(cx, &one->index, &question, &may_pass) != SKUA_OK)
            return do_without(cx, arena, self, one);
        out->is_none = !may_pass;
        return SKUA_OK;
    }
    uint64_t *bits;
    SKUA_TRY(skua_row_bits_new(cx, arena, row_count, &bits));
    if (kinds[one->kind].mark(cx, &scratch, &one->index, &question, bits) != SKUA_OK)
        return do_without(cx, arena, self, one);
    uint64_t count = skua_row_bits_count(bits, row_count);
    *out = (skua_chosen_rows){count == 0, count > 0 && count < (uint64_t)row_count ? bits : NULL, is_exact};
    return SKUA_OK;
}

static skua_status keep_best(skua_ctx *cx, skua_arena *arena, skua_file_index *base, skua_column_id column,
                             skua_direction direction, uint64_t count, int64_t row_count, uint64_t *rows) {
    file_index *self = SKUA_CONTAINER(base, file_index, base);
    part *one = part_of(self, column);
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_paimon_best best = {count, direction.descending, direction.nulls_first};
    if (!one || one->kind != RANGE_BITMAP ||
        skua_paimon_range_bitmap_keep_best(cx, &scratch, &one->index, best, rows) == SKUA_OK)
        return SKUA_OK;
    return do_without(cx, arena, self, one);
}

skua_file_index *skua_paimon_file_index_new(skua_arena *arena, const skua_paimon_asking *asking,
                                            const skua_paimon_file *file, const skua_paimon_place *place) {
    static const skua_file_index_ops ops = {load, can_load, choose, keep_best};
    skua_bytes embedded = file->entry->embedded_index;
    int64_t row_count = file->entry->row_count;
    if (asking->columns.count == 0 || row_count == 0 || row_count > INT32_MAX ||
        (!embedded.data && !(place->index.path && asking->opens_files)))
        return NULL;
    if (embedded.data)
        embedded.data = skua_arena_copy(arena, embedded.data, embedded.size);
    file_index *self = SKUA_NEW(arena, file_index);
    *self = (file_index){{&ops}, asking, file->era->written, row_count, {embedded, place->index, asking->counters}};
    return &self->base;
}

const char *skua_paimon_file_index_note(const skua_file_index *index) {
    return SKUA_CONTAINER(index, const file_index, base)->note;
}
