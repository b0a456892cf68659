/* "$snapshots" and "$tags". */
#include "table/iceberg/inspect/tables.h"
#include "table/iceberg/values.h"
#include "table/paimon/inspect.h"

void skua_paimon_show_columns(skua_memory_table *table, const skua_paimon_shown_column *columns, size_t count) {
    for (size_t at = 0; at < count; at++)
        skua_inspect_add_column(table, columns[at].name, skua_type_of(columns[at].type));
}

skua_value skua_paimon_show_number(skua_type_id type, int64_t number) {
    skua_i128 steps = (skua_i128)number * (type == SKUA_TIMESTAMPTZ ? SKUA_MICROS_PER_MILLI : 1);
    skua_value value;
    bool is_known =
        number != SKUA_PAIMON_NO_NUMBER && skua_iceberg_value_from_integer(skua_type_of(type), steps, &value);
    return is_known ? value : skua_value_null(skua_type_of(type));
}

/* A column without a key holds the file's name. */
static skua_status show_snapshots(skua_ctx *cx, const skua_paimon_metadata *metadata, const char *kind,
                                  const skua_paimon_shown_column *columns, size_t count, skua_memory_table *out) {
    skua_arena *arena = out->arena;
    skua_paimon_listing files;
    skua_paimon_show_columns(out, columns, count);
    SKUA_TRY(skua_paimon_list(cx, arena, metadata->branch, kind, &files));
    const void **snapshots = SKUA_NEW_ARRAY(arena, const void *, files.count);
    SKUA_TRY(skua_paimon_read_all(cx, arena, kind, skua_paimon_snapshot_decode, files, snapshots));
    skua_value *row = SKUA_NEW_ARRAY(arena, skua_value, count);
    for (uint32_t file = 0; file < files.count; file++) {
        const skua_paimon_snapshot *snapshot = snapshots[file];
        if (!snapshot)
            continue;
        for (size_t at = 0; at < count; at++) {
            const char *key = columns[at].key;
            if (columns[at].type != SKUA_VARCHAR)
                row[at] = skua_paimon_show_number(columns[at].type,
                                                  skua_paimon_json_count(snapshot->root, key, SKUA_PAIMON_NO_NUMBER));
            else
                row[at] = skua_inspect_text(arena, key ? skua_json_text(arena, skua_json_get(snapshot->root, key))
                                                       : files.items[file].name);
        }
        skua_memory_table_add(out, row);
    }
    return skua_poll(cx);
}

skua_status skua_paimon_inspect_snapshots(skua_ctx *cx, const skua_paimon_inspection *source, skua_memory_table *out) {
    static const skua_paimon_shown_column columns[] = {
        {"snapshot_id", SKUA_BIGINT, "id"},
        {"schema_id", SKUA_BIGINT, "schemaId"},
        {"commit_user", SKUA_VARCHAR, "commitUser"},
        {"commit_identifier", SKUA_BIGINT, "commitIdentifier"},
        {"commit_kind", SKUA_VARCHAR, "commitKind"},
        {"commit_time", SKUA_TIMESTAMPTZ, "timeMillis"},
        {"base_manifest_list", SKUA_VARCHAR, "baseManifestList"},
        {"delta_manifest_list", SKUA_VARCHAR, "deltaManifestList"},
        {"changelog_manifest_list", SKUA_VARCHAR, "changelogManifestList"},
        {"total_record_count", SKUA_BIGINT, "totalRecordCount"},
        {"delta_record_count", SKUA_BIGINT, "deltaRecordCount"},
        {"changelog_record_count", SKUA_BIGINT, "changelogRecordCount"},
        {"watermark", SKUA_BIGINT, "watermark"},
        {"next_row_id", SKUA_BIGINT, "nextRowId"},
        {"operation", SKUA_VARCHAR, "operation"},
        {"writer_version", SKUA_VARCHAR, "writerVersion"},
    };
    return show_snapshots(cx, source->metadata, "snapshot", columns, SKUA_COUNT_OF(columns), out);
}

skua_status skua_paimon_inspect_tags(skua_ctx *cx, const skua_paimon_inspection *source, skua_memory_table *out) {
    static const skua_paimon_shown_column columns[] = {
        {"tag_name", SKUA_VARCHAR},
        {"snapshot_id", SKUA_BIGINT, "id"},
        {"schema_id", SKUA_BIGINT, "schemaId"},
        {"commit_time", SKUA_TIMESTAMPTZ, "timeMillis"},
        {"record_count", SKUA_BIGINT, "totalRecordCount"},
    };
    return show_snapshots(cx, source->metadata, "tag", columns, SKUA_COUNT_OF(columns), out);
}
