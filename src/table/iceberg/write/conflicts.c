/* Looks at what each snapshot since the change's own state has added. Removals show when the change is applied. */
#include "rows/byte_map.h"
#include "table/iceberg/document.h"
#include "table/iceberg/manifest_walk.h"
#include "table/iceberg/pruning.h"
#include "table/iceberg/write/branch.h"
#include "table/iceberg/write/change.h"
#include "table/iceberg/write/entry_reader.h"

typedef struct check {
    const skua_change *change;
    skua_arena *arena;
    skua_branch now;
    int64_t known_sequence_number; /* files up to it were there before; negative where there are no such numbers */
    skua_byte_map partitions;      /* of the touched files */
} check;

/* ---- New delete files ---- */

static bool may_delete_touched_rows(const check *self, const skua_read_entry *read) {
    const skua_entry *entry = &read->entry;
    const char *data_path = skua_entry_data_path(self->arena, entry);
    if (data_path)
        return skua_change_find_file(self->change, data_path);
    bool has_keys = entry->content == SKUA_EQUALITY_CONTENT;
    bool is_global =
        has_keys && skua_spec_is_unpartitioned(skua_iceberg_find_spec(&self->now.metadata, entry->spec_id));
    if (has_keys && self->change->data_sequence_number >= 0) /* it applies to rewritten rows that stay in its scope */
        return !is_global && self->change->changes_spec;
    /* Where its own transaction has widened a column, the keys of one partition differ. */
    bool has_other_keys = self->change->schema_id != skua_json_integer_or(self->now.schema, "schema-id", 0);
    return is_global || has_other_keys || skua_byte_map_get(&self->partitions, read->partition_key);
}

static skua_status check_deletes(skua_ctx *cx, void *context, uint32_t manifest, skua_read_entries entries) {
    const check *self = context;
    SKUA_EACH(read, entries)
        if (read->entry.status == SKUA_ENTRY_ADDED && may_delete_touched_rows(self, read))
            return skua_fail(cx, SKUA_CONFLICT, "another writer has deleted rows from the files that this one used");
    return SKUA_OK;
}

/* ---- New data files ---- */

typedef struct range_walk {
    skua_manifest_walk walk;
    const check *check;
    skua_pruner pruner;
} range_walk;

static skua_status check_batch(skua_ctx *cx, skua_arena *scratch, skua_manifest_walk *walk, uint32_t manifest,
                               const skua_file_batch *batch) {
    const range_walk *self = SKUA_CONTAINER(walk, range_walk, walk);
    bool *excluded = SKUA_NEW_ARRAY(scratch, bool, batch->count);
    if (self->pruner.is_enabled) {
        skua_evidence evidence = skua_evidence_of_files(scratch, &self->pruner, batch, true);
        skua_judge_filters(scratch, &self->pruner, &evidence, excluded, NULL);
    }
    for (uint32_t index = 0; index < batch->count; index++)
        if (!excluded[index] && batch->files[index].sequence_number > self->check->known_sequence_number)
            return skua_fail(cx, SKUA_CONFLICT, "another writer has added rows that this one may have had to see");
    return SKUA_OK;
}

/* Its own transaction may have given the statement another schema. Then any new row counts. */
static skua_scan_request request_for(skua_arena *arena, const skua_iceberg_schema *schema,
                                     const skua_read_range *range) {
    skua_scan_request request = {.filters = range->filters};
    SKUA_EACH(column, range->columns) {
        int32_t field = skua_iceberg_find_column(schema, column->field_id);
        if (field < 0 || !skua_type_equal(schema->columns.items[field].type, column->type))
            return (skua_scan_request){0};
        SKUA_PUSH(arena, &request.columns, {column->column, (uint32_t)field});
    }
    return request;
}

static skua_status check_ranges(skua_ctx *cx, skua_arena *scratch, const check *self,
                                const skua_iceberg_metadata *metadata, skua_manifests manifests) {
    SKUA_EACH(range, self->change->ranges) {
        skua_scan_request request = request_for(scratch, &metadata->schema, range);
        range_walk walk = {.check = self, .pruner = skua_pruner_make(cx, scratch, metadata, &request)};
        /* A transaction may have changed its zone since, and functions would then mean other rows. */
        if (range->zone.rules != cx->query->zone.rules || range->zone.offset_s != cx->query->zone.offset_s) {
            walk.pruner.query = NULL;
            walk.pruner.listed_conditions.count = 0;
        }
        walk.walk = (skua_manifest_walk){metadata, manifests, walk.pruner.columns, .visit = check_batch};
        SKUA_TRY(skua_manifest_walk_run(cx, &walk.walk));
    }
    return SKUA_OK;
}

/* ---- History ---- */

static skua_status check_snapshot(skua_ctx *cx, check *self, const skua_json *snapshot) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    const skua_json *operation = skua_json_get(skua_json_get(snapshot, "summary"), "operation");
    bool checks_data = self->change->ranges.count > 0 && !skua_json_is_text(operation, "replace");
    bool checks_deletes = self->change->touched.count > 0 && !skua_json_is_text(operation, "append");
    if (!checks_data && !checks_deletes)
        return SKUA_OK;
    skua_iceberg_metadata metadata;
    skua_manifests all, added[2] = {0};
    SKUA_TRY(skua_iceberg_parse_metadata(cx, &scratch, self->now.root, (skua_table_state){snapshot, self->now.schema},
                                         &metadata));
    metadata.access = self->now.metadata.access;
    SKUA_TRY(skua_iceberg_read_manifest_list(cx, &scratch, &metadata, &all));
    SKUA_EACH(manifest, all)
        if ((manifest->added_by == metadata.snapshot.id || manifest->added_by == -1) && manifest->added_files != 0)
            SKUA_PUSH(&scratch, &added[manifest->holds_deletes], *manifest);
    if (checks_deletes)
        SKUA_TRY(skua_read_entries_of(cx, &metadata, added[true], check_deletes, self));
    return checks_data && added[false].count > 0 ? check_ranges(cx, &scratch, self, &metadata, added[false]) : SKUA_OK;
}

static skua_status check_history(skua_ctx *cx, check *self, int64_t known_id) {
    const skua_json *snapshots = skua_json_get(self->now.root, "snapshots");
    int64_t id = self->now.metadata.snapshot.id;
    for (uint32_t left = skua_json_count(snapshots); id != known_id; left--) {
        const skua_json *snapshot = left > 0 ? skua_iceberg_find_by_id(snapshots, "snapshot-id", id) : NULL;
        if (!snapshot)
            return skua_fail(cx, SKUA_CONFLICT,
                             "another writer has rolled it back, replaced it or expired its history");
        SKUA_TRY(check_snapshot(cx, self, snapshot));
        id = skua_json_integer_or(snapshot, "parent-snapshot-id", SKUA_NO_SNAPSHOT);
    }
    return SKUA_OK;
}

/* ---- Schemas ---- */

static const skua_field *find_field(const skua_fields *fields, int32_t id) {
    for (uint32_t index = 0; fields && index < fields->count; index++)
        if (fields->items[index].id == id)
            return &fields->items[index];
    return NULL;
}

static bool needs_more_values(const skua_fields *known, const skua_fields *now) {
    SKUA_EACH(field, *now) {
        const skua_field *old = find_field(known, field->id);
        if (field->required && (old ? !old->required : !field->initial_default))
            return true;
        if (old && field->type.children && needs_more_values(old->type.children, field->type.children))
            return true;
    }
    return false;
}

static bool lacks_columns(const skua_iceberg_schema *known, const skua_iceberg_schema *now) {
    SKUA_EACH(field, known->top_level)
        if (skua_iceberg_find_column(now, field->id) < 0)
            return true;
    return false;
}

/* New rows outlive a dropped column, but not a replaced table. Only its history tells those apart. */
static skua_status check_rows_fit(skua_ctx *cx, check *self, const skua_branch *known) {
    const skua_iceberg_schema *old = &known->metadata.schema, *schema = &self->now.metadata.schema;
    bool has_lost = lacks_columns(old, schema);
    if (needs_more_values(&old->top_level, &schema->top_level) || (has_lost && !known->head))
        return skua_fail(cx, SKUA_CONFLICT, "another writer has given it a schema that the new rows do not fit");
    return has_lost ? check_history(cx, self, known->metadata.snapshot.id) : SKUA_OK;
}

/* ---- The whole ---- */

static bool have_same(const skua_json *a, const skua_json *b, const char *key) {
    return skua_json_integer_or(a, key, 0) == skua_json_integer_or(b, key, 0);
}

bool skua_change_has_read(const skua_change *change) {
    return change->touched.count + change->ranges.count > 0;
}

skua_status skua_change_check(skua_ctx *cx, const skua_change *change, const skua_iceberg_source *before,
                              const skua_iceberg_source *now) {
    bool has_read = skua_change_has_read(change);
    bool has_same_schema = have_same(before->root, now->root, "current-schema-id");
    const skua_json *old_ref = skua_json_get(skua_json_get(before->root, "refs"), change->branch);
    const skua_json *ref = skua_json_get(skua_json_get(now->root, "refs"), change->branch);
    /* Such rows get other ids and sequence numbers on the new state than the ones that it has copied. */
    if (change->copied_ids_end > skua_json_integer_or(before->root, "next-row-id", 0))
        return skua_fail(cx, SKUA_CONFLICT,
                         "another writer has committed while this one changed rows whose row ids were not final");
    bool is_main = strcmp(change->branch, "main") == 0;
    bool is_own = !is_main && !old_ref; /* the transaction has made it, and nobody else has written to it */
    if (!is_main && !is_own && !skua_json_is_text(skua_json_get(ref, "type"), "branch"))
        return skua_fail(cx, SKUA_CONFLICT, "another writer has dropped its branch \"%s\"", change->branch);
    if ((has_read || change->replaces_partitions || is_own) &&
        (!has_same_schema || !have_same(before->root, now->root, "format-version")))
        return skua_fail(cx, SKUA_CONFLICT, "another writer has changed its schema or its format version");
    if (is_own || (!has_read && (has_same_schema || change->added.count == 0)))
        return SKUA_OK;
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    check self = {change, &arena};
    skua_branch known;
    SKUA_TRY(skua_branch_open(cx, &arena, before, change->branch, &known));
    SKUA_TRY(skua_branch_open(cx, &arena, now, change->branch, &self.now));
    if (!has_read)
        return check_rows_fit(cx, &self, &known);
    self.known_sequence_number = known.version >= 2 ? skua_json_integer_or(known.head, "sequence-number", 0) : -1;
    SKUA_EACH(file, change->touched)
        *skua_byte_map_put(&arena, &self.partitions, file->partition_key) = &self;
    return check_history(cx, &self, known.metadata.snapshot.id);
}
