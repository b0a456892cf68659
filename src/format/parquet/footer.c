#include "format/parquet/footer.h"

#include <inttypes.h>

enum { MAGIC_BYTES = 4, TRAILER_BYTES = 8 };
enum { TYPE_DEFINED_ORDER = 1, IEEE_754_TOTAL_ORDER = 2 };

static skua_status fail_footer(skua_ctx *cx) {
    return skua_fail(cx, SKUA_DATA_CORRUPTED, "the footer is damaged");
}

skua_status skua_parquet_footer_size(skua_ctx *cx, skua_bytes tail, uint64_t file_size, uint64_t *out) {
    if (file_size < MAGIC_BYTES + TRAILER_BYTES || tail.size < TRAILER_BYTES)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "the file is cut short or is not Parquet: it has %" PRIu64 " bytes",
                         file_size);
    const uint8_t *trailer = tail.data + tail.size - TRAILER_BYTES;
    const uint8_t *magic = trailer + TRAILER_BYTES - MAGIC_BYTES;
    if (memcmp(magic, "PARE", MAGIC_BYTES) == 0)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "encrypted files are not supported");
    if (memcmp(magic, "PAR1", MAGIC_BYTES) != 0)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "the file is cut short or is not Parquet: it does not end in PAR1");
    *out = (uint64_t)skua_load_u32(trailer) + TRAILER_BYTES;
    if (*out > file_size - MAGIC_BYTES)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "the footer is damaged: it claims to be longer than the file");
    return SKUA_OK;
}

static skua_status note_chunks(skua_ctx *cx, skua_arena *arena, skua_thrift *thrift, skua_thrift_field list,
                               const uint8_t *metadata, skua_parquet_row_group *group) {
    skua_thrift_field item;
    group->chunk_count = skua_thrift_list(thrift, list, &item);
    uint32_t *places = NULL;
    SKUA_TRY(skua_arena_alloc(cx, arena, group->chunk_count, sizeof *places, &places));
    for (uint32_t chunk = 0; chunk < group->chunk_count && skua_thrift_enter(thrift, item); chunk++) {
        places[chunk] = (uint32_t)(thrift->at - metadata);
        skua_thrift_skip(thrift, item);
    }
    group->chunk_places = places;
    return SKUA_OK;
}

static skua_status decode_row_groups(skua_ctx *cx, skua_arena *arena, skua_thrift *thrift, skua_thrift_field list,
                                     skua_parquet_footer *footer) {
    skua_thrift_field item;
    uint32_t count = skua_thrift_list(thrift, list, &item);
    SKUA_TRY(skua_arena_alloc(cx, arena, count, sizeof *footer->row_groups, &footer->row_groups));
    footer->row_group_count = count;
    footer->row_count = 0;
    for (uint32_t index = 0; index < count && !thrift->failed && skua_thrift_enter(thrift, item); index++) {
        SKUA_TRY(skua_poll(cx));
        skua_parquet_row_group *group = &footer->row_groups[index];
        *group = (skua_parquet_row_group){.first_row = footer->row_count, .row_count = -1};
        for (skua_thrift_field field = {0}; skua_thrift_next(thrift, &field);) {
            if (field.id == 1)
                SKUA_TRY(note_chunks(cx, arena, thrift, field, footer->metadata.data, group));
            else if (field.id == 3)
                group->row_count = skua_thrift_integer(thrift, field);
            else
                skua_thrift_skip(thrift, field);
        }
        if (group->row_count < 0 || group->row_count > SKUA_PARQUET_MAX_ROWS - footer->row_count)
            return fail_footer(cx);
        footer->row_count += group->row_count;
    }
    return SKUA_OK;
}

static void decode_column_orders(skua_thrift *thrift, skua_thrift_field list, skua_parquet_schema *schema) {
    skua_thrift_field item;
    uint32_t count = skua_thrift_list(thrift, list, &item);
    for (uint32_t index = 0; index < count && !thrift->failed; index++) {
        uint16_t order = skua_thrift_choice(thrift, item);
        if (count != schema->leaf_count)
            continue;
        skua_parquet_leaf *leaf = &schema->leaves[index];
        leaf->has_known_order = order == TYPE_DEFINED_ORDER
                                    ? leaf->storage != SKUA_PARQUET_INT96 && !leaf->is_unordered
                                    : order == IEEE_754_TOTAL_ORDER && skua_type_is_float(leaf->type);
    }
}

static skua_status check_row_groups(skua_ctx *cx, const skua_parquet_footer *footer, int64_t stated_rows) {
    for (uint32_t index = 0; index < footer->row_group_count; index++)
        if (footer->row_groups[index].chunk_count != footer->schema.leaf_count)
            return skua_fail(cx, SKUA_DATA_CORRUPTED, "the footer is damaged: row group %u has %u columns, not %u",
                             index, footer->row_groups[index].chunk_count, footer->schema.leaf_count);
    /* Some early writers left the file's count at zero. */
    if (stated_rows != footer->row_count && stated_rows != 0)
        return skua_fail(cx, SKUA_DATA_CORRUPTED,
                         "the footer is damaged: it states %" PRId64 " rows, but its row groups hold %" PRId64,
                         stated_rows, footer->row_count);
    return SKUA_OK;
}

skua_status skua_parquet_footer_decode(skua_ctx *cx, skua_arena *arena, skua_bytes tail, uint64_t file_size,
                                       const skua_parquet_footer **out) {
    uint64_t size = 0;
    SKUA_TRY(skua_parquet_footer_size(cx, tail, file_size, &size));
    if (size > tail.size)
        return fail_footer(cx);
    skua_parquet_footer *footer = SKUA_NEW(arena, skua_parquet_footer);
    footer->metadata = (skua_bytes){tail.data + tail.size - size, size - TRAILER_BYTES};
    footer->data_end = file_size - size;

    int64_t stated_rows = -1;
    skua_thrift thrift = skua_thrift_open(footer->metadata.data, footer->metadata.size);
    for (skua_thrift_field field = {0}; skua_thrift_next(&thrift, &field);) {
        switch (field.id) {
        case 2: SKUA_TRY(skua_parquet_schema_decode(cx, arena, &thrift, field, &footer->schema)); break;
        case 3: stated_rows = skua_thrift_integer(&thrift, field); break;
        case 4: SKUA_TRY(decode_row_groups(cx, arena, &thrift, field, footer)); break;
        case 6: footer->writer = skua_thrift_binary(&thrift, field); break;
        case 7: decode_column_orders(&thrift, field, &footer->schema); break;
        default: skua_thrift_skip(&thrift, field);
        }
    }
    if (thrift.failed || !footer->schema.first_leaves)
        return fail_footer(cx);
    SKUA_TRY(check_row_groups(cx, footer, stated_rows));
    *out = footer;
    return SKUA_OK;
}
