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
                                    ? leaf->storage != SKUA_PARQUET_INT96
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

static void decode_statistics(skua_thrift *thrift, skua_thrift_field parent, skua_parquet_stored_statistics *out) {
    skua_thrift_enter(thrift, parent);
    for (skua_thrift_field field = {0}; skua_thrift_next(thrift, &field);) {
        switch (field.id) {
        case 1: out->signed_max = skua_thrift_binary(thrift, field); break;
        case 2: out->signed_min = skua_thrift_binary(thrift, field); break;
        case 3: out->null_count = skua_thrift_integer(thrift, field); break;
        case 4: out->distinct_count = skua_thrift_integer(thrift, field); break;
        case 5: out->max = skua_thrift_binary(thrift, field); break;
        case 6: out->min = skua_thrift_binary(thrift, field); break;
        case 7: out->max_is_exact = skua_thrift_boolean(thrift, field); break;
        case 8: out->min_is_exact = skua_thrift_boolean(thrift, field); break;
        case 9: out->nan_count = skua_thrift_integer(thrift, field); break;
        default: skua_thrift_skip(thrift, field);
        }
    }
}

static void decode_size_statistics(skua_thrift *thrift, skua_thrift_field parent, skua_parquet_stored_statistics *out) {
    skua_thrift_enter(thrift, parent);
    for (skua_thrift_field field = {0}; skua_thrift_next(thrift, &field);) {
        if (field.id != 3) {
            skua_thrift_skip(thrift, field);
            continue;
        }
        skua_thrift_field item;
        uint32_t level_count = skua_thrift_list(thrift, field, &item);
        for (uint32_t level = 0; level < level_count && !thrift->failed; level++) {
            int64_t value_count = skua_thrift_integer(thrift, item);
            if (level == 0 && level_count == 2)
                out->histogram_null_count = value_count;
        }
    }
}

typedef struct chunk_layout {
    int64_t storage;
    int64_t value_count;
    int64_t size;
    int64_t data_offset;
    int64_t dictionary_offset;
} chunk_layout;

static void decode_chunk_metadata(skua_thrift *thrift, skua_thrift_field parent, chunk_layout *layout,
                                  skua_parquet_chunk_info *out) {
    skua_thrift_enter(thrift, parent);
    for (skua_thrift_field field = {0}; skua_thrift_next(thrift, &field);) {
        switch (field.id) {
        case 1: layout->storage = skua_thrift_integer(thrift, field); break;
        case 4: out->codec = skua_thrift_i32(thrift, field); break;
        case 5: layout->value_count = skua_thrift_integer(thrift, field); break;
        case 7: layout->size = skua_thrift_integer(thrift, field); break;
        case 9: layout->data_offset = skua_thrift_integer(thrift, field); break;
        case 11: layout->dictionary_offset = skua_thrift_integer(thrift, field); break;
        case 12: decode_statistics(thrift, field, &out->statistics); break;
        case 16: decode_size_statistics(thrift, field, &out->statistics); break;
        default: skua_thrift_skip(thrift, field);
        }
    }
}

static skua_status place_chunk(skua_ctx *cx, const skua_parquet_footer *footer, const chunk_layout *layout,
                               skua_parquet_chunk_info *out) {
    if (layout->storage != out->leaf->storage)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "the column chunk's type is not the schema's");
    if (out->row_count == 0)
        return SKUA_OK;
    out->entry_count = layout->value_count;
    if (layout->value_count < out->row_count ||
        (out->leaf->repetition_level == 0 && layout->value_count > out->row_count))
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "the column chunk has %" PRId64 " values for %" PRId64 " rows",
                         layout->value_count, out->row_count);
    /* Writers give a dictionary offset of 0 for "none", and some point the data offset at the dictionary. */
    bool dictionary_leads = layout->dictionary_offset > 0 && layout->dictionary_offset < layout->data_offset;
    int64_t offset = dictionary_leads ? layout->dictionary_offset : layout->data_offset;
    if (offset < MAGIC_BYTES || layout->size <= 0 || (uint64_t)offset + (uint64_t)layout->size > footer->data_end)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "the column chunk lies outside the file's data");
    out->offset = (uint64_t)offset;
    out->size = (uint64_t)layout->size;
    return SKUA_OK;
}

skua_status skua_parquet_describe_chunk(skua_ctx *cx, const skua_parquet_footer *footer, uint32_t row_group,
                                        uint32_t leaf, skua_parquet_chunk_info *out) {
    const skua_parquet_row_group *group = &footer->row_groups[row_group];
    *out = (skua_parquet_chunk_info){
        .leaf = &footer->schema.leaves[leaf],
        .row_count = group->row_count,
        .codec = -1,
        .statistics = {.null_count = -1, .histogram_null_count = -1, .nan_count = -1, .distinct_count = -1},
    };
    chunk_layout layout = {.storage = -1};
    uint32_t place = group->chunk_places[leaf];
    skua_thrift thrift = skua_thrift_open(footer->metadata.data + place, footer->metadata.size - place);
    for (skua_thrift_field field = {0}; skua_thrift_next(&thrift, &field);) {
        switch (field.id) {
        case 1:
            if (skua_thrift_binary(&thrift, field).size > 0)
                return skua_fail(cx, SKUA_NOT_SUPPORTED, "column chunks in another file are not supported");
            break;
        case 3: decode_chunk_metadata(&thrift, field, &layout, out); break;
        case 8: return skua_fail(cx, SKUA_NOT_SUPPORTED, "encrypted columns are not supported");
        default: skua_thrift_skip(&thrift, field);
        }
    }
    return thrift.failed ? fail_footer(cx) : place_chunk(cx, footer, &layout, out);
}
