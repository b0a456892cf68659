/* Decodes the footer's description of one column chunk. */
#include <inttypes.h>

#include "format/parquet/footer.h"
#include "format/parquet/page.h"

enum { MAGIC_BYTES = 4 };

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
    int64_t bloom_offset;
    int64_t bloom_size;
    int64_t index_places[4]; /* the offset and size of the offset index, then those of the column index */
    uint32_t encodings;      /* a bit for each that the chunk uses for anything */
    uint32_t data_encodings; /* the same for the values of data pages, where the writer counted them */
} chunk_layout;

/* Some writers have used the ids of later fields for things of their own. Gives 0 for those. */
static int64_t optional_integer(skua_thrift *thrift, skua_thrift_field field) {
    if (field.type == SKUA_THRIFT_I32 || field.type == SKUA_THRIFT_I64)
        return skua_thrift_integer(thrift, field);
    skua_thrift_skip(thrift, field);
    return 0;
}

static uint32_t encoding_bit(int64_t encoding) {
    return UINT32_C(1) << (encoding >= 0 && encoding < 31 ? encoding : 31);
}

static uint32_t decode_encodings(skua_thrift *thrift, skua_thrift_field list) {
    uint32_t encodings = 0;
    skua_thrift_field item;
    for (uint32_t left = skua_thrift_list(thrift, list, &item); left > 0; left--)
        encodings |= encoding_bit(skua_thrift_integer(thrift, item));
    return encodings;
}

static uint32_t decode_data_encodings(skua_thrift *thrift, skua_thrift_field list) {
    uint32_t encodings = 0;
    skua_thrift_field item;
    for (uint32_t left = skua_thrift_list(thrift, list, &item); left > 0 && skua_thrift_enter(thrift, item); left--) {
        int64_t page_kind = -1;
        int64_t encoding = -1;
        for (skua_thrift_field field = {0}; skua_thrift_next(thrift, &field);) {
            if (field.id == 1)
                page_kind = skua_thrift_integer(thrift, field);
            else if (field.id == 2)
                encoding = skua_thrift_integer(thrift, field);
            else
                skua_thrift_skip(thrift, field);
        }
        if (page_kind != SKUA_PARQUET_DICTIONARY_PAGE)
            encodings |= encoding_bit(encoding);
    }
    return encodings;
}

/* In the list of all encodings, PLAIN may be the dictionary page's or a data page's, and RLE the levels' or booleans'.
 */
static bool is_all_coded(const chunk_layout *layout) {
    uint32_t coded = encoding_bit(SKUA_PARQUET_PLAIN_DICTIONARY) | encoding_bit(SKUA_PARQUET_RLE_DICTIONARY);
    uint32_t of_levels = encoding_bit(SKUA_PARQUET_RLE) | encoding_bit(SKUA_PARQUET_BIT_PACKED);
    uint32_t of_values = layout->data_encodings ? layout->data_encodings : layout->encodings & ~of_levels;
    return layout->storage != SKUA_PARQUET_BOOLEAN && of_values != 0 && (of_values & ~coded) == 0;
}

static skua_parquet_range range_within(const skua_parquet_footer *footer, int64_t offset, int64_t size) {
    bool is_sound = offset >= MAGIC_BYTES && size > 0 && (uint64_t)offset + (uint64_t)size <= footer->data_end;
    return is_sound ? (skua_parquet_range){(uint64_t)offset, (uint64_t)size} : (skua_parquet_range){0};
}

static void place_indexes(const skua_parquet_footer *footer, const chunk_layout *layout, skua_parquet_chunk_info *out) {
    out->offset_index = range_within(footer, layout->index_places[0], layout->index_places[1]);
    out->column_index = range_within(footer, layout->index_places[2], layout->index_places[3]);
    out->bloom_filter_is_sized = layout->bloom_size > 0;
    int64_t bloom_size =
        out->bloom_filter_is_sized ? layout->bloom_size : (int64_t)footer->data_end - SKUA_MAX(layout->bloom_offset, 0);
    out->bloom_filter = range_within(footer, layout->bloom_offset, bloom_size);
}

static void decode_chunk_metadata(skua_thrift *thrift, skua_thrift_field parent, chunk_layout *layout,
                                  skua_parquet_chunk_info *out) {
    skua_thrift_enter(thrift, parent);
    for (skua_thrift_field field = {0}; skua_thrift_next(thrift, &field);) {
        switch (field.id) {
        case 1: layout->storage = skua_thrift_integer(thrift, field); break;
        case 2: layout->encodings = decode_encodings(thrift, field); break;
        case 4: out->codec = skua_thrift_i32(thrift, field); break;
        case 5: layout->value_count = skua_thrift_integer(thrift, field); break;
        case 7: layout->size = skua_thrift_integer(thrift, field); break;
        case 9: layout->data_offset = skua_thrift_integer(thrift, field); break;
        case 11: layout->dictionary_offset = skua_thrift_integer(thrift, field); break;
        case 12: decode_statistics(thrift, field, &out->statistics); break;
        case 13: layout->data_encodings = decode_data_encodings(thrift, field); break;
        case 14: layout->bloom_offset = optional_integer(thrift, field); break;
        case 15: layout->bloom_size = optional_integer(thrift, field); break;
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
    if (layout->data_offset - offset < layout->size)
        out->dictionary_size = (uint64_t)(layout->data_offset - offset);
    out->is_all_coded = is_all_coded(layout);
    place_indexes(footer, layout, out);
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
        case 4:
        case 5:
        case 6:
        case 7: layout.index_places[field.id - 4] = optional_integer(&thrift, field); break;
        case 8: return skua_fail(cx, SKUA_NOT_SUPPORTED, "encrypted columns are not supported");
        default: skua_thrift_skip(&thrift, field);
        }
    }
    if (thrift.failed)
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "the footer is damaged");
    return place_chunk(cx, footer, &layout, out);
}
