#include "table/index/rewrite.h"

#include "table/index/edit.h"

static const uint64_t MOST_MERGED_BYTES = UINT64_C(4) << 30;

typedef struct rewriting {
    skua_index_edit edit;
    skua_index_rewrite *asked;
    skua_arena *arena;
    skua_index_state state;
    skua_index_options kept_options;
    skua_index_build build;
    skua_column_meanings *meanings; /* for each definition */
    skua_byte_map wanted_by_file;   /* `is_wanted` of the files that may be built for */
} rewriting;

static skua_bytes key_of(const skua_file_id *file) {
    return (skua_bytes){(const uint8_t *)file, sizeof *file};
}

static void override_options(skua_arena *arena, skua_index_options later, skua_index_options *options) {
    SKUA_EACH(option, later) {
        skua_index_option *known = NULL;
        SKUA_EACH(earlier, *options)
            known = strcmp(earlier->name, option->name) == 0 ? earlier : known;
        if (known)
            *known = *option;
        else
            SKUA_PUSH(arena, options, *option);
    }
}

static skua_status define(skua_ctx *cx, rewriting *self) {
    const skua_table *table = self->asked->table;
    skua_index_options options = {0};
    override_options(self->arena, self->state.manifest.options, &self->kept_options);
    override_options(self->arena, self->asked->given, &self->kept_options);
    override_options(self->arena, table->index_home->options, &options);
    override_options(self->arena, self->kept_options, &options);
    SKUA_TRY(skua_index_definitions_of(cx, self->arena, &table->schema, options, &self->build.definitions));
    self->meanings = SKUA_NEW_ARRAY(self->arena, skua_column_meanings, self->build.definitions.all.count);
    for (uint32_t index = 0; index < self->build.definitions.all.count; index++)
        self->meanings[index] = skua_column_meanings_of(table, self->build.definitions.all.items[index].field);
    return SKUA_OK;
}

/* The number of the definition that a member is current for, or -1. */
static int32_t definition_of(const rewriting *self, const skua_pack *pack, const skua_pack_member *member) {
    for (uint32_t index = 0; index < self->build.definitions.all.count; index++) {
        const skua_index_definition *definition = &self->build.definitions.all.items[index];
        if (definition->kind == pack->kind && definition->field_id == pack->field_id)
            return skua_member_is_current(member, self->meanings[index]) ? (int32_t)index : -1;
    }
    return -1;
}

static bool is_as_defined(const rewriting *self, int32_t definition, const skua_pack_member *member) {
    return definition >= 0 && member->rarity == self->build.definitions.all.items[definition].rarity;
}

static bool keeps(const skua_index_edit *edit, const skua_pack *pack, const skua_pack_member *member) {
    const rewriting *self = SKUA_CONTAINER(edit, const rewriting, edit);
    int32_t definition = definition_of(self, pack, member);
    return is_as_defined(self, definition, member) ||
           (definition >= 0 && !skua_byte_map_get(&self->wanted_by_file, key_of(&member->file)));
}

static skua_status note_what_is_there(skua_ctx *cx, rewriting *self) {
    SKUA_EACH(pack, self->state.manifest.packs) {
        if (skua_index_state_verify(cx, &self->state, pack) != SKUA_OK) {
            if (!skua_index_error_is_damage(cx))
                return SKUA_FAILED;
            SKUA_PUSH(self->arena, &self->edit.dropped_packs, pack->id);
            continue;
        }
        SKUA_EACH(member, pack->head->members) {
            bool *is_wanted = skua_byte_map_get(&self->wanted_by_file, key_of(&member->file));
            int32_t definition = definition_of(self, pack, member);
            if (is_wanted && is_as_defined(self, definition, member))
                is_wanted[definition] = false;
        }
    }
    self->asked->damaged_packs = self->edit.dropped_packs.count;
    return SKUA_OK;
}

static skua_status choose_files(skua_ctx *cx, rewriting *self) {
    skua_indexed_files *files = &self->build.files;
    uint32_t count = self->build.definitions.all.count, kept = 0;
    SKUA_TRY(skua_list_indexed_files(cx, self->arena, self->asked->table, files));
    SKUA_EACH(file, files->all) {
        if (self->asked->among && !skua_byte_map_get(self->asked->among, skua_bytes_of(file->split->file.path)))
            continue;
        bool *is_wanted = memset(skua_arena_take(self->arena, count + 1), true, count);
        *skua_byte_map_put(self->arena, &self->wanted_by_file, key_of(&file->id)) = is_wanted;
        file->is_wanted = is_wanted;
    }
    SKUA_TRY(note_what_is_there(cx, self));
    SKUA_EACH(file, files->all)
        if (file->is_wanted && memchr(file->is_wanted, true, count))
            files->all.items[kept++] = *file;
    files->all.count = kept;
    return SKUA_OK;
}

skua_status skua_index_rewrite_run(skua_ctx *cx, skua_arena *arena, skua_index_rewrite *rewrite) {
    skua_index_place place = skua_index_place_to_write(cx, arena, rewrite->table);
    rewriting self = {.asked = rewrite, .arena = arena};
    self.build = (skua_index_build){rewrite->table, place, .progress = skua_progress_part(rewrite->progress, 0, 0.9)};
    SKUA_TRY(skua_index_state_read(cx, arena, rewrite->table, place, &self.state));
    SKUA_TRY(define(cx, &self));
    SKUA_TRY(choose_files(cx, &self));
    SKUA_TRY(skua_index_build_run(cx, &self.build));
    rewrite->indexed_files = self.build.files.all.count;
    rewrite->built_indexes = self.build.built_indexes;
    rewrite->built_bytes = self.build.built_bytes;
    self.edit.most_embedded_bytes = self.build.definitions.most_embedded_bytes;
    self.edit.most_merged_bytes = MOST_MERGED_BYTES;
    self.edit.options = &self.kept_options;
    self.edit.keeps = keeps;
    self.edit.deletes_at_once = true;
    return skua_index_edit_apply(cx, rewrite->table, place, &self.edit);
}
