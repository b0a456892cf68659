/* iceberg/avro_fields.h: the plain fields that manifests and manifest lists share. */
#pragma once

#include "format/avro/decode.h"

/* A count, or -1 where it is null, absent or negative. */
SKUA_INLINE int64_t skua_count_field(const skua_avro_value *value) {
    return value->kind == SKUA_AVRO_LONG && value->integer >= 0 ? value->integer : -1;
}

/* A code that version 1 lacks, and that is then 0. */
SKUA_INLINE int64_t skua_code_field(const skua_avro_value *value) {
    return value->kind == SKUA_AVRO_LONG ? value->integer : 0;
}

SKUA_INLINE bool skua_field_has_bytes(const skua_avro_value *value) {
    return skua_avro_is_bytes(value) && value->bytes.size > 0;
}

/* A copy as a C string; NULL if the value cannot be a path. */
SKUA_INLINE const char *skua_path_field(skua_arena *arena, const skua_avro_value *value) {
    enum { MAX_PATH_BYTES = 16384 };
    if (!skua_field_has_bytes(value) || value->bytes.size > MAX_PATH_BYTES ||
        memchr(value->bytes.data, 0, value->bytes.size))
        return NULL;
    return skua_arena_text(arena, (const char *)value->bytes.data, value->bytes.size);
}
