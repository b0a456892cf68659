/* parquet/write/layout.h: how rows of some fields are to be stored: the columns of a file, and the sizes of its parts.
 * Its maker may adjust it. Once writing has begun it never changes, and threads may share it. */
#pragma once

#include "format/compressor.h"
#include "format/parquet/schema.h"
#include "format/parquet/write/thrift.h"

/* A scalar field at any depth. */
typedef struct skua_parquet_column {
    const skua_field *field;
    const char *name; /* "address.city", "tags.element", "prices.key" */
    SKUA_LIST(const char *) path;
    skua_parquet_storage storage;
    uint32_t stored_size; /* of a value; 0 for BYTE_ARRAY */
    uint8_t definition_level;
    uint8_t repetition_level;
    double bloom_error_rate; /* 0: no Bloom filter */
} skua_parquet_column;

typedef struct skua_parquet_layout {
    skua_fields fields;
    const char *table_name; /* NULL unless the file is for an Iceberg table */
    SKUA_LIST(skua_parquet_column) columns;

    skua_compression compression;
    bool is_v2; /* version 2 pages, with the delta and split encodings, which some readers lack */
    uint64_t group_rows;
    uint64_t group_bytes; /* as stored */
    uint32_t page_rows;
    uint32_t page_bytes;       /* of the values, before they are encoded */
    uint32_t dictionary_bytes; /* 0: no dictionaries */
    uint32_t bloom_bytes;
} skua_parquet_layout;

/* The fields must outlive it. Fails for what Parquet cannot hold. */
SKUA_MUST skua_status skua_parquet_layout_new(skua_ctx *cx, skua_arena *arena, skua_fields fields,
                                              skua_parquet_layout **out);
/* For a BINARY column whose values all have this size. */
void skua_parquet_column_fix_size(skua_parquet_column *column, uint32_t size);
/* The fewest bytes that hold every decimal of this precision. */
uint32_t skua_decimal_stored_size(uint32_t precision);

SKUA_INLINE skua_type skua_parquet_row_type(const skua_parquet_layout *layout) {
    return (skua_type){.id = SKUA_STRUCT, .children = &layout->fields};
}

/* A table's field of the type UNKNOWN holds only NULLs, and has no column. */
SKUA_INLINE bool skua_parquet_field_is_stored(const skua_field *field) {
    return field->type.id != SKUA_UNKNOWN || field->id <= 0;
}

/* A map's key always is. */
bool skua_parquet_child_is_required(skua_type type, uint32_t position);

/* Writes the list of schema elements. */
void skua_parquet_put_schema(skua_thrift_struct *parent, uint16_t id, const skua_parquet_layout *layout);
