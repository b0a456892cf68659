#include "table/paimon/estimate.h"

#include "base/text.h"
#include "table/paimon/paths.h"
#include "table/paimon/statistics.h"

enum { MOST_MANIFESTS = 8, MOST_FILES_OF_A_CHUNK = 256 };

typedef struct column_sample {
    double nulls;
    double counted_rows;
    skua_byte_map values; /* of a partition key */
} column_sample;

typedef struct sampler {
    skua_arena *arena;
    const skua_paimon_metadata *metadata;
    skua_column_estimate *estimates;
    column_sample *samples;
    skua_file *end_files;
} sampler;

static bool is_fit_bound(const skua_value *bound) {
    return !bound->is_null && (bound->type.id != SKUA_VARCHAR ||
                               skua_utf8_is_valid(skua_string_data(&bound->as.string), bound->as.string.length));
}

static void note_value(skua_arena *arena, const skua_value *value, column_sample *sample) {
    skua_physical physical = skua_type_physical(value->type);
    uint64_t hash = skua_index_hash(physical, &value->as);
    *skua_byte_map_put(arena, &sample->values, (skua_bytes){(const uint8_t *)&hash, sizeof hash}) = sample;
}

static void sample_column(skua_ctx *cx, sampler *self, uint32_t position, const skua_paimon_file *files,
                          uint32_t count) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_column_estimate *estimate = &self->estimates[position];
    column_sample *sample = &self->samples[position];
    bool is_key = skua_paimon_partition_key(self->metadata->schema, position) >= 0;
    skua_column_stats stats = skua_paimon_describe_files(cx, &scratch, self->metadata, position, files, count);
    for (uint32_t file = 0; file < count; file++) {
        skua_unit_column unit = skua_stats_of_unit(&stats, estimate->min.type, file);
        if (is_fit_bound(&unit.min) && (estimate->min.is_null || skua_value_compare(&unit.min, &estimate->min) < 0))
            estimate->min = skua_value_copy(self->arena, &unit.min);
        if (is_fit_bound(&unit.max) && (estimate->max.is_null || skua_value_compare(&unit.max, &estimate->max) > 0))
            estimate->max = skua_value_copy(self->arena, &unit.max);
        if (is_key && !unit.min.is_null)
            note_value(self->arena, &unit.min, sample);
        sample->nulls += (double)SKUA_MAX(unit.null_count, 0);
        sample->counted_rows += unit.null_count >= 0 ? (double)files[file].entry->row_count : 0;
    }
}

static skua_status note_end_file(skua_ctx *cx, sampler *self, const skua_paimon_entry *entry) {
    skua_paimon_place place;
    if (strcmp(skua_paimon_file_format(entry), "parquet") != 0)
        return SKUA_OK;
    SKUA_TRY(skua_paimon_place_of(cx, self->arena, self->metadata, entry, &place));
    self->end_files[self->end_files[0].path != NULL] = place.data;
    return SKUA_OK;
}

static skua_status sample_chunk(skua_ctx *cx, void *context, skua_paimon_chunk *chunk) {
    sampler *self = context;
    const skua_paimon_schema *schema = self->metadata->schema;
    uint32_t all = chunk->base.stats.unit_count, count = SKUA_MIN(all, (uint32_t)MOST_FILES_OF_A_CHUNK);
    skua_paimon_file *spread = SKUA_TAKE_ARRAY(&chunk->base.arena, skua_paimon_file, count);
    for (uint32_t at = 0; at < count; at++)
        spread[at] = chunk->files[count > 1 ? at * (all - 1) / (count - 1) : 0];
    for (uint32_t end = 0; end < SKUA_MIN(count, 2U); end++)
        SKUA_TRY(note_end_file(cx, self, spread[(size_t)end * (count - 1)].entry));
    for (uint32_t position = 0; position < schema->fields.count; position++) {
        bool is_key = skua_paimon_partition_key(schema, position) >= 0;
        if (schema->columns[position].type.kind != SKUA_PAIMON_OTHER)
            sample_column(cx, self, position, is_key ? chunk->files : spread, is_key ? all : count);
    }
    return SKUA_OK;
}

skua_status skua_paimon_estimate_columns(skua_ctx *cx, skua_arena *arena, const skua_paimon_metadata *metadata,
                                         skua_paimon_estimates *out) {
    skua_fields fields = metadata->schema->fields;
    skua_paimon_manifests all = metadata->manifests, chosen = {0};
    uint64_t count = SKUA_MIN(all.count, (uint32_t)MOST_MANIFESTS);
    for (uint64_t at = 0; at < count; at++)
        SKUA_PUSH(arena, &chosen, all.items[count > 1 ? at * (all.count - 1) / (count - 1) : 0]);
    sampler self = {arena, metadata, SKUA_TAKE_ARRAY(arena, skua_column_estimate, fields.count),
                    SKUA_NEW_ARRAY(arena, column_sample, fields.count), out->end_files};
    for (uint32_t at = 0; at < fields.count; at++) {
        skua_value unknown = skua_value_null(fields.items[at].type);
        self.estimates[at] = (skua_column_estimate){unknown, unknown, fields.items[at].required ? 0 : -1, -1, -1};
    }
    SKUA_TRY(skua_paimon_walk_all(cx, metadata, chosen, sample_chunk, &self));
    for (uint32_t at = 0; at < fields.count; at++) {
        const column_sample *sample = &self.samples[at];
        if (sample->counted_rows > 0)
            self.estimates[at].null_fraction = SKUA_MIN(sample->nulls / sample->counted_rows, 1.0);
        if (sample->values.count > 0) /* the manifests that were left out may each have as many others */
            self.estimates[at].distinct_count =
                (double)sample->values.count * (sample->values.count < count ? 1 : all.count / (double)count);
    }
    out->columns = self.estimates;
    return SKUA_OK;
}
