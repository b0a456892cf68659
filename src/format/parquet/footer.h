/* parquet/footer.h: decodes the footer of one Parquet file.
 * Callers guess its size and pass the whole tail, because a second object-store request costs more than spare bytes.
 * Only the place of each column chunk's description is noted; it is decoded when a query needs it, so the tail must
 * outlive the footer. The footer never changes, and threads may share it. No stored length is trusted. */
#pragma once

#include "format/parquet/schema.h"

enum { SKUA_PARQUET_TAIL_GUESS_BYTES = 64 * 1024 };
#define SKUA_PARQUET_MAX_ROWS (INT64_C(1) << 42) /* in one file */

typedef struct skua_parquet_row_group {
    int64_t first_row; /* its position in the file */
    int64_t row_count;
    const uint32_t *chunk_places; /* for each leaf, an offset into the footer's `metadata` */
    uint32_t chunk_count;
} skua_parquet_row_group;

typedef struct skua_parquet_footer {
    skua_parquet_schema schema;
    skua_parquet_row_group *row_groups;
    uint32_t row_group_count;
    int64_t row_count;
    uint64_t data_end; /* the offset at which the footer begins */
    skua_bytes metadata;
    skua_bytes writer;
} skua_parquet_footer;

/* As the writer left them: see parquet/statistics.h. Absent bytes have no `data`, and absent counts are negative. */
typedef struct skua_parquet_stored_statistics {
    skua_bytes min;
    skua_bytes max;
    skua_bytes signed_min;
    skua_bytes signed_max;
    bool min_is_exact;
    bool max_is_exact;
    int64_t null_count;
    int64_t histogram_null_count; /* the same number, from the histogram of definition levels */
    int64_t nan_count;
    int64_t distinct_count;
} skua_parquet_stored_statistics;

/* Lies within the file. It is empty where there is nothing, or where the footer's numbers make no sense. */
typedef struct skua_parquet_range {
    uint64_t offset;
    uint64_t size;
} skua_parquet_range;

typedef struct skua_parquet_chunk_info {
    const skua_parquet_leaf *leaf;
    int64_t row_count;
    int64_t entry_count;
    uint64_t offset; /* the range lies within the file */
    uint64_t size;
    int32_t codec; /* the format's number */
    skua_parquet_stored_statistics statistics;

    uint64_t dictionary_size; /* of the chunk's first page, by the footer's offsets; 0 if they do not tell */
    bool is_all_coded;        /* every data page uses the dictionary */
    skua_parquet_range column_index;
    skua_parquet_range offset_index;
    skua_parquet_range bloom_filter;
    bool bloom_filter_is_sized; /* otherwise its range runs on to the footer */
} skua_parquet_chunk_info;

/* How many of the file's last bytes `skua_parquet_footer_decode` needs; this may be more than `tail` holds. */
SKUA_MUST skua_status skua_parquet_footer_size(skua_ctx *cx, skua_bytes tail, uint64_t file_size, uint64_t *out);
SKUA_MUST skua_status skua_parquet_footer_decode(skua_ctx *cx, skua_arena *arena, skua_bytes tail, uint64_t file_size,
                                                 const skua_parquet_footer **out);

SKUA_MUST skua_status skua_parquet_describe_chunk(skua_ctx *cx, const skua_parquet_footer *footer, uint32_t row_group,
                                                  uint32_t leaf, skua_parquet_chunk_info *out);
