#include "table/index/rewrite.h"

typedef struct rewriting {
    skua_index_rewrite *asked;
    skua_index_upkeep *upkeep;
    skua_arena *arena;
    skua_index_build build;
} rewriting;

/* ---- Options ---- */

static skua_status check_given(skua_ctx *cx, const rewriting *self) {
    SKUA_EACH(option, self->asked->given) {
        if (strcmp(option->name, SKUA_INDEX_READ_OPTION) == 0)
            return skua_fail(cx, SKUA_NOT_SUPPORTED, "option \"%s\" is only supported as a table's property",
                             option->name);
        if (option->value)
            SKUA_TRY(skua_index_option_check(cx, self->arena, &self->asked->table->schema, *option));
    }
    return SKUA_OK;
}

static skua_status fail_with_remedy(skua_ctx *cx, const rewriting *self) {
    skua_index_definitions unused;
    if (skua_index_definitions_of(cx, self->arena, &self->asked->table->schema, *self->upkeep->edit.options, &unused) !=
        SKUA_OK)
        skua_error_hint(cx, "An earlier call gave it. Give it another value in options => map(...), or NULL.");
    else
        skua_error_hint(cx, "Correct it with ALTER TABLE ... SET TBLPROPERTIES, or UNSET it.");
    return SKUA_FAILED;
}

static skua_status define(skua_ctx *cx, rewriting *self) {
    const skua_table *table = self->asked->table;
    const skua_index_manifest *manifest = &self->upkeep->state.manifest;
    SKUA_TRY(check_given(cx, self));
    skua_index_options kept = skua_index_options_override(self->arena, manifest->options, self->asked->given);
    self->upkeep->edit.options = skua_arena_copy(self->arena, &kept, sizeof kept);
    if (skua_index_definitions_of(cx, self->arena, &table->schema, skua_index_upkeep_options(self->upkeep, table),
                                  &self->build.definitions) != SKUA_OK)
        return fail_with_remedy(cx, self);
    if (self->build.definitions.all.count > 0 || manifest->packs.count > 0 || manifest->options.count > 0)
        return SKUA_OK;
    skua_error_set(cx, SKUA_WRONG_STATE, (skua_span){0}, "no file index is defined for this table");
    skua_error_hint(cx, "Name columns in its property 'file-index.bloom-filter.columns', 'file-index.bitmap.columns' "
                        "or 'file-index.range-bitmap.columns'. If it can only be read, set index_location and give "
                        "them in options => map(...).");
    return SKUA_FAILED;
}

/* ---- Files ---- */

static skua_status strike_off_members(skua_ctx *cx, rewriting *self, skua_pack *pack) {
    skua_index_upkeep *upkeep = self->upkeep;
    const skua_index_definition *definition = skua_index_definition_for(&self->build.definitions, pack);
    if (!pack->head || !definition)
        return SKUA_OK;
    if (skua_index_state_verify(cx, &upkeep->state, pack) != SKUA_OK) {
        SKUA_PUSH(self->arena, &upkeep->edit.dropped_packs, pack->id);
        return skua_index_error_is_damage(cx) ? SKUA_OK : SKUA_FAILED;
    }
    skua_column_meanings meanings = skua_column_meanings_of(self->asked->table, definition->field);
    SKUA_EACH(member, pack->head->members) {
        bool *is_wanted = skua_byte_map_get(&upkeep->rebuilt_files, skua_file_id_bytes(&member->file));
        if (is_wanted && skua_member_is_current(member, meanings) && member->rarity == definition->rarity)
            is_wanted[definition - self->build.definitions.all.items] = false;
    }
    return SKUA_OK;
}

static skua_status choose_files(skua_ctx *cx, rewriting *self) {
    skua_index_upkeep *upkeep = self->upkeep;
    skua_indexed_files *files = &self->build.files;
    uint32_t count = self->build.definitions.all.count, kept = 0;
    SKUA_TRY(skua_list_indexed_files(cx, self->arena, self->asked->table, files));
    upkeep->knows_live_files |= self->asked->has_no_history;
    SKUA_EACH(file, files->all) {
        skua_index_upkeep_note_live(upkeep, file->id);
        if (self->asked->among && !skua_byte_map_get(self->asked->among, skua_bytes_of(file->split->file.path)))
            continue;
        bool *is_wanted = memset(skua_arena_take(self->arena, count + 1), true, count);
        *skua_byte_map_put(self->arena, &upkeep->rebuilt_files, skua_file_id_bytes(&file->id)) = is_wanted;
        file->is_wanted = is_wanted;
        SKUA_TRY(skua_poll(cx));
    }
    SKUA_EACH(pack, upkeep->state.manifest.packs)
        SKUA_TRY(strike_off_members(cx, self, pack));
    SKUA_EACH(file, files->all)
        if (file->is_wanted && memchr(file->is_wanted, true, count))
            files->all.items[kept++] = *file;
    files->all.count = kept;
    return SKUA_OK;
}

skua_status skua_index_rewrite_run(skua_ctx *cx, skua_index_upkeep *upkeep, skua_index_rewrite *rewrite) {
    rewriting self = {rewrite, upkeep, upkeep->state.arena, {rewrite->table, upkeep->state.place}};
    self.build.progress = skua_progress_part(rewrite->progress, 0, 0.9);
    SKUA_TRY(define(cx, &self));
    SKUA_TRY(choose_files(cx, &self));
    /* With each wave, so that maintenance does not take what was built for unwanted if a later one fails. */
    self.build.options = upkeep->edit.options;
    SKUA_TRY(skua_index_build_run(cx, &self.build));
    rewrite->indexed_files = self.build.files.all.count;
    rewrite->built_indexes = self.build.built_indexes;
    rewrite->built_bytes = self.build.built_bytes;
    rewrite->damaged_packs = upkeep->edit.dropped_packs.count;
    return skua_index_upkeep_apply(cx, upkeep, rewrite->table);
}
