#include "table/index/top_values.h"

#include <stdlib.h>

#include "index/bitmap.h"
#include "table/schema.h"

enum { MOST_BYTES_FROM_A_PACK = 2 << 20 };

typedef struct counted_pack {
    skua_viewed_pack *viewed;
    bool *counts; /* for each member */
    double counted_rows;
    skua_page_reads reads;
} counted_pack;

typedef struct counted_value {
    skua_value value;
    uint32_t row_count;
} counted_value;

struct skua_top_values {
    skua_arena *arena;
    skua_index_view *view;
    skua_threshold *threshold;
    skua_type type;
    uint64_t wanted_rows;
    SKUA_LIST(counted_pack) packs;
    SKUA_LIST(counted_value) values;
};

static bool holds_enough(const skua_pack_head *head, skua_page_span span, double row_count) {
    const skua_pack_page *first = &head->pages[span.first], *end = &head->pages[span.end];
    return (double)(end->rows_before - first->rows_before) >= row_count ||
           end->offset - first->offset >= MOST_BYTES_FROM_A_PACK;
}

static skua_page_span span_from(const skua_pack_head *head, uint32_t first, double row_count) {
    skua_page_span span = {first, first};
    while (span.end < head->page_count && !holds_enough(head, span, row_count))
        span.end++;
    return span;
}

/* NULLs lie in the first pages. The more of a pack's rows do not count, the more of it is needed. */
static void plan_reads(skua_top_values *self, counted_pack *pack) {
    const skua_pack_head *head = pack->viewed->pack.head;
    skua_direction direction = self->threshold->direction;
    double row_count =
        2 * (double)self->wanted_rows * (double)head->pages[head->page_count].rows_before / pack->counted_rows;
    skua_page_span nulls = {0}, values = {head->page_count, head->page_count};
    if (direction.nulls_first && head->pages[0].first_key.size == 0)
        nulls = span_from(head, 0, row_count);
    if (direction.descending) {
        while (values.first > 0 && !holds_enough(head, values, row_count))
            values.first--;
    } else {
        values = span_from(head, skua_bitmap_pages_between(head, (skua_bytes){(const uint8_t *)"", 1}, NULL).first,
                           row_count);
        values.end += head->pages[values.first].first_key.size == 0 && values.end < head->page_count;
    }
    values.first = SKUA_MAX(values.first, nulls.end);
    if (nulls.first < nulls.end)
        SKUA_PUSH(self->arena, &pack->reads, {nulls});
    if (values.first < values.end)
        SKUA_PUSH(self->arena, &pack->reads, {values});
}

/* A file may be in several packs, and counts in one. */
static void count_file(skua_top_values *self, const skua_index_query *query) {
    SKUA_EACH(pack, self->packs) {
        int32_t member = skua_viewed_member(pack->viewed, query->file);
        if (member < 0)
            continue;
        pack->counts[member] = true;
        pack->counted_rows += (double)query->row_count;
        return;
    }
}

skua_top_values *skua_top_values_new(skua_arena *arena, skua_index_view *view, const skua_scan_request *request,
                                     const skua_index_query *queries, uint32_t count) {
    const skua_filter_slot *slot = skua_request_threshold_slot(request);
    uint32_t field = skua_request_field(request, slot->column);
    skua_top_values *self = SKUA_NEW(arena, skua_top_values);
    *self = (skua_top_values){arena, view, slot->filter->threshold,
                              skua_schema_field(&view->table->schema, field)->type, request->top_rows};
    SKUA_EACH(viewed, view->packs)
        if ((*viewed)->field == field && (*viewed)->pack.kind != SKUA_BLOOM_FILTER && !(*viewed)->is_unusable)
            SKUA_PUSH(arena, &self->packs, {*viewed, SKUA_NEW_ARRAY(arena, bool, (*viewed)->pack.head->members.count)});
    for (uint32_t index = 0; index < count; index++)
        if (queries[index].all_rows_count)
            count_file(self, &queries[index]);
    SKUA_EACH(pack, self->packs)
        if (pack->counted_rows > 0 && pack->viewed->pack.head->page_count > 0)
            plan_reads(self, pack);
    return self;
}

static void gather_values(skua_top_values *self, const counted_pack *pack, const skua_page_read *read) {
    const skua_pack_head *head = pack->viewed->pack.head;
    for (uint32_t page = read->span.first; page < read->span.end; page++) {
        skua_bitmap_cursor cursor;
        skua_bitmap_cursor_open(head, skua_pack_page_in(head, read->span, read->bytes, page), &cursor);
        for (skua_value value; skua_bitmap_cursor_next(&cursor);)
            if (pack->counts[cursor.entry.member] && skua_index_key_value(cursor.entry.key, self->type, &value))
                SKUA_PUSH(self->arena, &self->values, {skua_value_copy(self->arena, &value), cursor.entry.rows.count});
    }
}

static int compare_values(const void *a, const void *b, void *direction) {
    return skua_direction_compare(*(const skua_direction *)direction, &((const counted_value *)a)->value,
                                  &((const counted_value *)b)->value);
}

skua_status skua_top_values_run(skua_ctx *cx, skua_top_values *self, bool *is_done) {
    *is_done = true;
    SKUA_EACH(pack, self->packs) {
        bool is_read;
        SKUA_TRY(skua_index_view_read(cx, self->view, pack->viewed, pack->reads, &is_read));
        *is_done &= is_read;
    }
    if (!*is_done)
        return SKUA_OK;
    SKUA_EACH(pack, self->packs) {
        for (uint32_t index = 0; !pack->viewed->is_unusable && index < pack->reads.count; index++)
            gather_values(self, pack, &pack->reads.items[index]);
        SKUA_TRY(skua_poll(cx));
    }
    if (self->values.count > 1)
        qsort_r(self->values.items, self->values.count, sizeof(counted_value), compare_values,
                &self->threshold->direction);
    uint64_t row_count = 0;
    SKUA_EACH(counted, self->values) {
        row_count += counted->row_count;
        if (row_count < self->wanted_rows)
            continue;
        skua_threshold_tighten(self->threshold, &counted->value, false);
        break;
    }
    return SKUA_OK;
}
