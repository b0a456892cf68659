#include "table/index/upkeep.h"

#include "base/text.h"
#include "io/local_path.h"
#include "io/upload.h"

static const uint64_t MOST_MERGED_BYTES = UINT64_C(4) << 30;

/* On the indexes of one kind and column. */
typedef struct skua_index_verdict {
    skua_index_kind kind;
    int32_t field_id;
    bool is_wanted;
    skua_column_meanings meanings;
    const skua_index_definition *definition; /* may be NULL */
} verdict;

/* ---- The folder's files ---- */

static skua_status list_place(skua_ctx *cx, skua_arena *arena, skua_index_place place, skua_objects *out) {
    if (skua_store_list(cx, arena, (skua_folder){place.folder, place.access}, out) == SKUA_OK)
        return SKUA_OK;
    *out = (skua_objects){0};
    return cx->error.code == SKUA_UNDEFINED_FILE ? SKUA_OK : SKUA_FAILED;
}

/* Drafts are those of local writes that were killed. */
static bool is_own_file(const skua_object *object, uint64_t *id) {
    *id = skua_index_id_in_name(object->name);
    return !object->is_folder && (*id || skua_text_starts_with(object->name, ".skua-"));
}

static skua_file file_of(skua_arena *arena, skua_index_place place, const skua_object *object) {
    return (skua_file){skua_arena_format(arena, "%s/%s", place.folder, object->name), place.access};
}

skua_index_files skua_index_upkeep_strays(const skua_index_upkeep *upkeep, int64_t older_than_us) {
    const skua_index_state *state = &upkeep->state;
    skua_index_files strays = {0};
    uint64_t id;
    SKUA_EACH(object, upkeep->listed)
        if (is_own_file(object, &id) && object->modified_wall_us != 0 && object->modified_wall_us < older_than_us &&
            !skua_index_manifest_names(&state->manifest, id))
            SKUA_PUSH(state->arena, &strays, file_of(state->arena, state->place, object));
    return strays;
}

skua_status skua_index_place_purge(skua_ctx *cx, skua_index_place place) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
    skua_index_files files = {0};
    skua_objects listed;
    uint64_t id;
    SKUA_TRY(list_place(cx, &arena, place, &listed));
    if (listed.count > 0)
        SKUA_PUSH(&arena, &files, skua_index_pointer_file(&arena, place));
    SKUA_EACH(object, listed)
        if (is_own_file(object, &id))
            SKUA_PUSH(&arena, &files, file_of(&arena, place, object));
    SKUA_TRY(skua_store_delete(cx, files.items, files.count));
    if (skua_local_path(place.folder))
        skua_folder_prune(skua_local_path(place.folder));
    return SKUA_OK;
}

/* ---- Beginning ---- */

static skua_status note_pack(skua_ctx *cx, skua_index_upkeep *self, skua_pack *pack) {
    skua_arena *arena = self->state.arena;
    if (skua_index_state_load_head(cx, &self->state, pack) != SKUA_OK) {
        SKUA_PUSH(arena, &self->edit.dropped_packs, pack->id);
        return skua_index_error_is_damage(cx) ? SKUA_OK : SKUA_FAILED;
    }
    SKUA_EACH(member, pack->head->members) {
        void **is_live = skua_byte_map_put(arena, &self->is_live, skua_file_id_bytes(&member->file));
        if (!*is_live)
            *is_live = SKUA_NEW(arena, bool);
    }
    return skua_poll(cx);
}

skua_status skua_index_upkeep_begin(skua_ctx *cx, skua_arena *arena, const skua_table *table, skua_index_place place,
                                    skua_index_upkeep *out) {
    *out = (skua_index_upkeep){{arena, place}};
    /* A folder that cannot be listed is only not swept. */
    if (list_place(cx, arena, place, &out->listed) == SKUA_OK && out->listed.count == 0)
        return SKUA_OK;
    SKUA_TRY(skua_poll(cx));
    SKUA_TRY(skua_index_state_read(cx, arena, table, place, &out->state));
    SKUA_EACH(pack, out->state.manifest.packs)
        SKUA_TRY(note_pack(cx, out, pack));
    return SKUA_OK;
}

void skua_index_upkeep_note_live(skua_index_upkeep *upkeep, skua_file_id file) {
    bool *is_live = skua_byte_map_get(&upkeep->is_live, skua_file_id_bytes(&file));
    if (is_live)
        *is_live = true;
}

/* ---- Judging ---- */

skua_index_options skua_index_upkeep_options(const skua_index_upkeep *upkeep, const skua_table *table) {
    const skua_index_options *kept = upkeep->edit.options ? upkeep->edit.options : &upkeep->state.manifest.options;
    return skua_index_options_override(upkeep->state.arena, table->index_home->options, *kept);
}

static const verdict *find_verdict(const skua_index_upkeep *self, const skua_pack *pack) {
    SKUA_EACH(each, self->verdicts)
        if (each->kind == pack->kind && each->field_id == pack->field_id)
            return each;
    return NULL;
}

static bool keeps(const skua_index_edit *edit, const skua_pack *pack, const skua_pack_member *member) {
    const skua_index_upkeep *self = SKUA_CONTAINER(edit, const skua_index_upkeep, edit);
    const verdict *given = find_verdict(self, pack);
    const bool *is_live = skua_byte_map_get(&self->is_live, skua_file_id_bytes(&member->file));
    if (!given || !is_live)
        return true;
    if (!given->is_wanted || (self->knows_live_files && !*is_live) || !skua_member_is_current(member, given->meanings))
        return false;
    return !given->definition || member->rarity == given->definition->rarity ||
           !skua_byte_map_get(&self->rebuilt_files, skua_file_id_bytes(&member->file));
}

skua_status skua_index_upkeep_apply(skua_ctx *cx, skua_index_upkeep *upkeep, const skua_table *table) {
    skua_arena *arena = upkeep->state.arena;
    skua_index_definitions definitions;
    bool is_sure = skua_index_definitions_of(cx, arena, &table->schema, skua_index_upkeep_options(upkeep, table),
                                             &definitions) == SKUA_OK;
    SKUA_EACH(pack, upkeep->state.manifest.packs) {
        if (find_verdict(upkeep, pack))
            continue;
        verdict given = {pack->kind, pack->field_id, .definition = skua_index_definition_for(&definitions, pack)};
        int64_t field = skua_index_field_with_id(table, pack->field_id);
        given.is_wanted = field >= 0 && (given.definition || !is_sure);
        if (given.is_wanted)
            given.meanings = skua_column_meanings_of(table, (uint32_t)field);
        SKUA_PUSH(arena, &upkeep->verdicts, given);
    }
    upkeep->edit.most_embedded_bytes = definitions.most_embedded_bytes;
    upkeep->edit.most_merged_bytes = MOST_MERGED_BYTES;
    upkeep->edit.keeps = keeps;
    upkeep->edit.deletes_at_once = true;
    return skua_index_edit_apply(cx, table, upkeep->state.place, &upkeep->edit);
}
