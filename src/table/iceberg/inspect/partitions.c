/* $partitions: the live files of one snapshot, summed for each spec and partition. */
#include <stdlib.h>

#include "table/iceberg/avro_fields.h"
#include "table/iceberg/inspect/entries.h"
#include "table/iceberg/inspect/tables.h"

static const char *const total_names[] = {
    "record_count",
    "file_count",
    "total_data_file_size_in_bytes",
    "position_delete_record_count",
    "position_delete_file_count",
    "equality_delete_record_count",
    "equality_delete_file_count",
};
enum { DATA_BYTES = 2, TOTAL_COUNT = SKUA_COUNT_OF(total_names) };

typedef struct partition_sums {
    skua_value partition;
    int32_t spec_id;
    int64_t totals[TOTAL_COUNT]; /* negative if unknown */
} partition_sums;

typedef struct summer {
    skua_arena *arena;
    SKUA_LIST(partition_sums) sums;
} summer;

static int compare_partitions(const void *a, const void *b) {
    const partition_sums *left = a, *right = b;
    if (left->spec_id != right->spec_id)
        return left->spec_id < right->spec_id ? -1 : 1;
    return skua_value_compare(&left->partition, &right->partition);
}

/* False if they are of different partitions. */
static bool merge(partition_sums *into, const partition_sums *from) {
    if (compare_partitions(into, from) != 0)
        return false;
    for (size_t i = 0; i < TOTAL_COUNT; i++)
        if (into->totals[i] < 0 || from->totals[i] < 0 ||
            __builtin_add_overflow(into->totals[i], from->totals[i], &into->totals[i]))
            into->totals[i] = -1;
    return true;
}

static skua_status add_file(skua_ctx *cx, skua_arena *scratch, void *context, const skua_live_entry *entry) {
    static const size_t records_at[] = {0, 3, 5}; /* by content; the count of files follows each */
    summer *self = context;
    int64_t content = skua_code_field(&entry->fields[SKUA_ENTRY_CONTENT]);
    if ((uint64_t)content >= SKUA_COUNT_OF(records_at))
        return skua_fail(cx, SKUA_DATA_CORRUPTED, "a manifest lists a file that holds neither data nor deletes");
    partition_sums file = {entry->partition, entry->spec_id};
    file.totals[records_at[content]] = skua_count_field(&entry->fields[SKUA_ENTRY_RECORD_COUNT]);
    file.totals[records_at[content] + 1] = 1;
    file.totals[DATA_BYTES] = content == 0 ? skua_count_field(&entry->fields[SKUA_ENTRY_SIZE]) : 0;
    if (self->sums.count > 0 && merge(&self->sums.items[self->sums.count - 1], &file))
        return SKUA_OK;
    file.partition = skua_value_copy(self->arena, &file.partition);
    SKUA_PUSH(self->arena, &self->sums, file);
    return SKUA_OK;
}

static void add_row(skua_memory_table *table, const partition_sums *sums) {
    skua_value row[2 + TOTAL_COUNT] = {sums->partition, skua_inspect_count(SKUA_INT, sums->spec_id)};
    for (size_t i = 0; i < TOTAL_COUNT; i++)
        row[2 + i] = skua_inspect_count(SKUA_BIGINT, sums->totals[i]);
    skua_memory_table_add(table, sums->partition.type.children->count > 0 ? row : row + 1);
}

skua_status skua_inspect_partitions(skua_ctx *cx, const skua_inspection *source, skua_memory_table *table) {
    skua_type partition = skua_inspect_partition_type(table->arena, source->metadata);
    if (partition.children->count > 0)
        skua_inspect_add_column(table, "partition", partition);
    skua_inspect_add_column(table, "spec_id", skua_type_of(SKUA_INT));
    for (size_t i = 0; i < TOTAL_COUNT; i++)
        skua_inspect_add_column(table, total_names[i], skua_type_of(SKUA_BIGINT));
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    summer self = {&scratch};
    SKUA_TRY(skua_inspect_entries(cx, source->metadata, partition, add_file, &self));
    if (self.sums.count > 0)
        qsort(self.sums.items, self.sums.count, sizeof(partition_sums), compare_partitions);
    for (uint32_t first = 0, end = 1; first < self.sums.count; first = end++) {
        while (end < self.sums.count && merge(&self.sums.items[first], &self.sums.items[end]))
            end++;
        add_row(table, &self.sums.items[first]);
        SKUA_TRY(skua_poll(cx));
    }
    return SKUA_OK;
}
