#include "table/index/inspect.h"

#include "table/index/state.h"
#include "table/schema.h"

typedef struct shown_pack {
    const skua_pack *pack;
    skua_column_meanings meanings;
    skua_shown_index common;
} shown_pack;
typedef SKUA_LIST(shown_pack) shown_packs;

static skua_status add_packs(skua_ctx *cx, skua_arena *arena, const skua_table *table, skua_index_place place,
                             shown_packs *packs) {
    skua_index_state state;
    if (!place.folder)
        return SKUA_OK;
    SKUA_TRY(skua_index_state_read(cx, arena, table, place, &state));
    SKUA_EACH(pack, state.manifest.packs) {
        int64_t field = skua_index_field_with_id(table, pack->field_id);
        if (field < 0)
            continue;
        if (skua_index_state_verify_head(cx, &state, pack) != SKUA_OK) {
            if (!skua_index_error_is_damage(cx))
                return SKUA_FAILED;
            continue;
        }
        const char *path = skua_pack_is_embedded(pack) ? NULL : skua_index_pack_file(arena, place, pack->id).path;
        SKUA_PUSH(arena, packs,
                  {pack,
                   skua_column_meanings_of(table, (uint32_t)field),
                   {NULL, skua_schema_name(arena, &table->schema, (uint32_t)field), pack->kind, path,
                    .pack_bytes = pack->size_bytes}});
    }
    return SKUA_OK;
}

static bool is_shown(skua_shown_indexes all, uint32_t first, const skua_shown_index *index) {
    for (uint32_t at = first; at < all.count; at++)
        if (all.items[at].kind == index->kind && strcmp(all.items[at].column_name, index->column_name) == 0)
            return true;
    return false;
}

static void show_file(skua_arena *arena, shown_packs packs, const skua_indexed_file *file, skua_shown_indexes *out) {
    uint32_t first = out->count;
    SKUA_EACH(each, packs) {
        int32_t number = skua_pack_find(each->pack->head, file->id);
        const skua_pack_member *member = number < 0 ? NULL : &each->pack->head->members.items[number];
        if (!member || !skua_member_is_current(member, each->meanings) || is_shown(*out, first, &each->common))
            continue;
        skua_shown_index index = each->common;
        index.split = file->split;
        index.size_bytes = member->size_bytes;
        SKUA_PUSH(arena, out, index);
    }
}

skua_status skua_index_show(skua_ctx *cx, skua_arena *arena, skua_table *table, skua_shown_indexes *out) {
    shown_packs packs = {0};
    skua_indexed_files files = {0};
    *out = (skua_shown_indexes){0};
    SKUA_TRY(add_packs(cx, arena, table, skua_outside_index_place(cx, arena, table), &packs));
    SKUA_TRY(add_packs(cx, arena, table, skua_own_index_place(arena, table), &packs));
    if (packs.count > 0)
        SKUA_TRY(skua_list_indexed_files(cx, arena, table, &files));
    SKUA_EACH(file, files.all) {
        show_file(arena, packs, file, out);
        SKUA_TRY(skua_poll(cx));
    }
    return SKUA_OK;
}

static skua_value text_value(skua_arena *arena, const char *text) {
    return text ? skua_valid_text(arena, text) : skua_value_null(skua_type_of(SKUA_VARCHAR));
}

static skua_value count_value(uint64_t count) {
    return skua_value_integer(skua_type_of(SKUA_BIGINT), (int64_t)count);
}

skua_status skua_index_inspect(skua_ctx *cx, skua_table *table, skua_memory_table *out) {
    static const struct {
        const char *name;
        skua_type_id type;
    } columns[] = {{"file_path", SKUA_VARCHAR},
                   {"file_size_in_bytes", SKUA_BIGINT},
                   {"record_count", SKUA_BIGINT},
                   {"column_name", SKUA_VARCHAR},
                   {"index_type", SKUA_VARCHAR},
                   {"storage_type", SKUA_VARCHAR},
                   {"index_file_path", SKUA_VARCHAR},
                   {"index_size_in_bytes", SKUA_BIGINT},
                   {"index_container_size_in_bytes", SKUA_BIGINT}};
    for (size_t at = 0; at < SKUA_COUNT_OF(columns); at++)
        SKUA_PUSH(out->arena, &out->table.schema, {columns[at].name, skua_type_of(columns[at].type), .id = -1});
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_shown_indexes all;
    SKUA_TRY(skua_index_show(cx, out->arena, table, &all));
    SKUA_EACH(index, all) {
        skua_arena_reset(&scratch);
        const skua_value row[SKUA_COUNT_OF(columns)] = {text_value(&scratch, index->split->file.path),
                                                        count_value(index->split->file.size_hint),
                                                        count_value((uint64_t)index->split->row_count),
                                                        text_value(&scratch, index->column_name),
                                                        text_value(&scratch, skua_index_kind_names[index->kind]),
                                                        text_value(&scratch, index->path ? "FILE" : "EMBEDDED"),
                                                        text_value(&scratch, index->path),
                                                        count_value(index->size_bytes),
                                                        count_value(index->pack_bytes)};
        skua_memory_table_add(out, row);
        SKUA_TRY(skua_poll(cx));
    }
    return SKUA_OK;
}
