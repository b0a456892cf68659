#include "table/index/place.h"

#include <inttypes.h>
#include <stdlib.h>

#include "table/schema.h"

enum { ID_DIGITS = 16 };

/* ---- Folders and their files ---- */

static const char *join(skua_arena *arena, const char *folder, const char *name) {
    size_t length = strlen(folder);
    return skua_arena_format(arena, "%s%s%s", folder, length > 0 && folder[length - 1] == '/' ? "" : "/", name);
}

skua_index_place skua_own_index_place(skua_arena *arena, const skua_table *table) {
    const skua_index_home *home = table->index_home;
    return (skua_index_place){home->location ? join(arena, home->location, SKUA_INDEX_FOLDER) : NULL, home->access};
}

/* An identity is any text that a table's metadata has, so it is no part of a path. The underscore hides the folder from
 * the removal of orphans, should it lie under some table's location. */
skua_index_place skua_outside_index_place(const skua_ctx *cx, skua_arena *arena, const skua_table *table) {
    const char *location = cx->query->settings.index_location;
    if (!*location)
        return (skua_index_place){0};
    uint64_t digest = skua_index_digest(skua_bytes_of(table->identity), 0);
    return (skua_index_place){
        join(arena, location, skua_arena_format(arena, SKUA_INDEX_FOLDER "-%016" PRIx64, digest))};
}

skua_index_place skua_index_place_to_write(const skua_ctx *cx, skua_arena *arena, const skua_table *table) {
    skua_index_place outside = skua_outside_index_place(cx, arena, table);
    return outside.folder ? outside : skua_own_index_place(arena, table);
}

skua_file skua_index_pointer_file(skua_arena *arena, skua_index_place place) {
    return (skua_file){join(arena, place.folder, "current"), place.access};
}

static skua_file numbered_file(skua_arena *arena, skua_index_place place, uint64_t id, const char *ending) {
    return (skua_file){skua_arena_format(arena, "%s/%016" PRIx64 ".%s", place.folder, id, ending), place.access,
                       .is_immutable = true};
}

skua_file skua_index_manifest_file(skua_arena *arena, skua_index_place place, uint64_t id) {
    return numbered_file(arena, place, id, "manifest");
}

skua_file skua_index_pack_file(skua_arena *arena, skua_index_place place, uint64_t id) {
    return numbered_file(arena, place, id, "pack");
}

uint64_t skua_index_id_in_name(const char *name) {
    bool is_numbered = strspn(name, "0123456789abcdef") == ID_DIGITS &&
                       (strcmp(name + ID_DIGITS, ".pack") == 0 || strcmp(name + ID_DIGITS, ".manifest") == 0);
    return is_numbered ? strtoull(name, NULL, 16) : 0;
}

/* ---- Columns ---- */

int64_t skua_index_field_with_id(const skua_table *table, int32_t id) {
    const skua_field *field;
    for (uint32_t number = 0; (field = skua_schema_field(&table->schema, number)); number++)
        if (field->id == id)
            return number;
    return -1;
}

skua_column_meanings skua_column_meanings_of(const skua_table *table, uint32_t field) {
    skua_column_meanings meanings = {table->ops->column_meaning(table, field, false),
                                     table->ops->column_meaning(table, field, true)};
    const uint64_t *naming = &table->index_home->naming;
    meanings.by_all_names = skua_index_digest((skua_bytes){(const uint8_t *)naming, sizeof *naming}, meanings.by_id);
    return meanings;
}
