#include "table/iceberg/manifest_cursor.h"

#include "table/iceberg/bundle.h"
#include "vector/hash.h"

/* A part ends with the Avro block in which it reaches so many entries. */
enum { PART_ENTRIES = 2048 };

typedef struct manifest_part {
    skua_file_batches batches; /* their `spec` is not set */
    int32_t spec_id;
    bool is_last;
    skua_manifest_place end;
} manifest_part;

/* Entries inherit from the manifest list, and are checked against it. */
typedef struct part_variant {
    uint64_t fingerprint;
    int64_t inherited[6];
    skua_manifest_place place;
} part_variant;

skua_manifest_reading skua_manifest_reading_make(const skua_iceberg_metadata *metadata, skua_metric_columns columns,
                                                 bool wants_sizes, skua_counters *counters) {
    uint64_t hash = skua_hash_word(metadata->specs_fingerprint, wants_sizes);
    SKUA_EACH(column, columns) {
        const skua_field *field = &metadata->schema.columns.items[*column];
        hash = skua_iceberg_hash_type(skua_hash_word(hash, (uint64_t)field->id), field->type);
    }
    return (skua_manifest_reading){metadata, columns, wants_sizes, counters, hash};
}

skua_status skua_manifest_cursor_open(skua_ctx *cx, const skua_manifest_reading *reading, const skua_manifest *manifest,
                                      skua_manifest_cursor *out) {
    *out = (skua_manifest_cursor){.reading = reading, .manifest = manifest};
    return skua_file_key_make(cx, SKUA_CACHE_TABLE_METADATA, &manifest->file, &out->key);
}

void skua_manifest_cursor_release(skua_manifest_cursor *cursor) {
    skua_cached_release(&cursor->part);
    skua_cached_release(&cursor->bytes);
}

skua_status skua_manifest_cursor_fetch(skua_ctx *cx, skua_manifest_cursor *cursor, const skua_file_contents **out) {
    if (!cursor->bytes.entry && cursor->key.is_local)
        skua_cache_hold(cx, NULL, (skua_bytes){0}, NULL, &cursor->bytes);
    else if (!cursor->bytes.entry)
        SKUA_TRY(skua_file_key_hold(cx, &cursor->key, skua_bytes_of("contents"), NULL, &cursor->bytes));
    skua_read wanted = {.file = cursor->manifest->file, .kind = SKUA_READ_WHOLE, .counters = cursor->reading->counters};
    SKUA_TRY(skua_cached_advance(cx, &cursor->bytes, skua_load_contents, &wanted));
    *out = cursor->bytes.value;
    return SKUA_OK;
}

static skua_status decode_part(skua_ctx *cx, const void *request, skua_load *load) {
    const skua_manifest_cursor *cursor = request;
    const skua_manifest_reading *reading = cursor->reading;
    const skua_file_contents *file = cursor->bytes.value;
    skua_metric_columns columns = cursor->manifest->holds_deletes ? (skua_metric_columns){0} : reading->columns;
    SKUA_SCOPED(skua_manifest_reader) reader = {0};
    SKUA_TRY(skua_manifest_open(cx, reading->metadata, cursor->manifest, file->bytes, columns, reading->wants_sizes,
                                &reader));
    SKUA_TRY(skua_manifest_seek(cx, &reader, cursor->place, PART_ENTRIES));
    manifest_part *part = SKUA_NEW(load->arena, manifest_part);
    do {
        skua_file_batch batch;
        SKUA_TRY(skua_manifest_read(cx, load->arena, &reader, &batch));
        batch.spec = NULL;
        SKUA_PUSH(load->arena, &part->batches, batch);
    } while (!reader.is_done && !skua_manifest_is_paused(&reader));
    part->spec_id = reader.spec->id;
    part->is_last = reader.is_done;
    part->end = skua_manifest_tell(&reader);
    load->value = part;
    return SKUA_OK;
}

/* A step must not wait, so a manifest that another query is decoding is decoded once more. Being local, it is then
 * ready at once. */
static skua_status take_batches(skua_ctx *cx, skua_arena *arena, const skua_manifest_reading *reading,
                                const skua_manifest *manifest, skua_file_batches *out) {
    SKUA_SCOPED(skua_manifest_cursor) cursor = {0};
    SKUA_TRY(skua_manifest_cursor_open(cx, reading, manifest, &cursor));
    while (!skua_manifest_cursor_is_done(&cursor)) {
        skua_pull pull;
        SKUA_TRY(skua_manifest_cursor_advance(cx, &cursor, &pull));
        if (pull == SKUA_PULL_READY) {
            SKUA_PUSH(arena, out, skua_manifest_cursor_take(&cursor, arena));
        } else {
            skua_cached_release(&cursor.part);
            cursor.key.cache = NULL;
        }
        SKUA_TRY(skua_poll(cx));
    }
    return SKUA_OK;
}

static skua_status load_bundle(skua_ctx *cx, const void *request, skua_load *load) {
    const skua_manifest_cursor *cursor = request;
    const skua_manifest *bundle = cursor->manifest;
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_file_batches batches = {0};
    for (uint32_t index = 0; index < bundle->bundled_count; index++)
        SKUA_TRY(take_batches(cx, &scratch, cursor->reading, &bundle->bundled[index], &batches));
    skua_file_batch batch = skua_bundle_batches(load->arena, batches, cursor->reading->columns.count);
    manifest_part *part = SKUA_NEW(load->arena, manifest_part);
    *part = (manifest_part){.spec_id = bundle->spec->id, .is_last = true};
    SKUA_PUSH(load->arena, &part->batches, batch);
    load->value = part;
    return SKUA_OK;
}

static part_variant variant_of(const skua_manifest_reading *reading, const skua_manifest *manifest) {
    part_variant variant = {manifest->holds_deletes ? reading->metadata->specs_fingerprint : reading->fingerprint,
                            {manifest->holds_deletes, manifest->sequence_number, manifest->first_row_id,
                             manifest->spec_id, manifest->size_bytes, manifest->entry_count}};
    for (uint32_t index = 0; index < manifest->bundled_count; index++)
        variant.fingerprint = skua_index_digest(skua_bytes_of(manifest->bundled[index].file.path), variant.fingerprint);
    return variant;
}

static skua_status hold_part(skua_ctx *cx, skua_manifest_cursor *cursor) {
    part_variant variant = variant_of(cursor->reading, cursor->manifest);
    variant.place = cursor->place;
    cursor->batches_taken = 0;
    return skua_file_key_hold(cx, &cursor->key, (skua_bytes){(const uint8_t *)&variant, sizeof variant}, NULL,
                              &cursor->part);
}

skua_status skua_manifest_cursor_advance(skua_ctx *cx, skua_manifest_cursor *cursor, skua_pull *pull) {
    const manifest_part *part = cursor->part.value;
    if (part && cursor->batches_taken == part->batches.count) {
        cursor->place = part->end;
        skua_cached_release(&cursor->part);
    }
    if (!cursor->part.entry)
        SKUA_TRY(hold_part(cx, cursor));
    const skua_file_contents *file = NULL;
    if (cursor->manifest->bundled)
        SKUA_TRY(skua_cached_advance(cx, &cursor->part, load_bundle, cursor));
    else if (!cursor->part.value)
        SKUA_TRY(skua_manifest_cursor_fetch(cx, cursor, &file));
    if (file)
        SKUA_TRY(skua_cached_advance(cx, &cursor->part, decode_part, cursor));
    *pull = cursor->part.value ? SKUA_PULL_READY : SKUA_PULL_BLOCKED;
    return SKUA_OK;
}

bool skua_manifest_is_cached(skua_ctx *cx, const skua_manifest_reading *reading, const skua_manifest *manifest) {
    SKUA_SCOPED(skua_manifest_cursor) cursor = {0};
    return skua_manifest_cursor_open(cx, reading, manifest, &cursor) == SKUA_OK && hold_part(cx, &cursor) == SKUA_OK &&
           cursor.part.value;
}

skua_file_batch skua_manifest_cursor_take(skua_manifest_cursor *cursor, skua_arena *arena) {
    const manifest_part *part = cursor->part.value;
    skua_cached_share(&cursor->part, skua_cached_new(arena));
    skua_file_batch batch = part->batches.items[cursor->batches_taken++];
    batch.spec = skua_iceberg_find_spec(cursor->reading->metadata, part->spec_id);
    return batch;
}

bool skua_manifest_cursor_is_done(const skua_manifest_cursor *cursor) {
    const manifest_part *part = cursor->part.value;
    return part && part->is_last && cursor->batches_taken == part->batches.count;
}

skua_status skua_manifest_parallelism(skua_ctx *cx, skua_manifests manifests, uint32_t immediate_limit, uint32_t *out) {
    *out = (uint32_t)SKUA_MIN((int64_t)manifests.count, SKUA_MAX(cx->query->settings.manifest_parallelism, 1));
    if (manifests.count == 0)
        return SKUA_OK;
    skua_store *store;
    SKUA_TRY(skua_store_for_path(cx, manifests.items[0].file.path, &store));
    if (store->is_immediate)
        *out = SKUA_MIN(*out, immediate_limit);
    double bytes = 1;
    SKUA_EACH(manifest, manifests)
        bytes += (double)manifest->file.size_hint;
    double fitting = (double)skua_budget_available(&cx->query->budget) / 4 / (bytes / manifests.count);
    if (fitting < *out)
        *out = SKUA_MAX((uint32_t)fitting, 1);
    return SKUA_OK;
}
