#include "table/index/edit.h"

#include <stdlib.h>

#include "base/backoff.h"
#include "io/replace.h"
#include "io/upload.h"
#include "rows/byte_map.h"
#include "table/index/merge.h"

enum { EMBEDDED_PACK_BYTES = 256 * 1024, EMBEDDED_INDEXES_AT_LEAST = 16, CHEAP_PACK_BYTES = 16 << 20 };

typedef SKUA_LIST(uint64_t) pack_ids;

/* One try. */
typedef struct attempt {
    const skua_index_edit *edit;
    skua_arena *arena;
    skua_index_state state;
    bool merges_stored;
    pack_ids *damaged; /* it lasts through all tries */
    skua_index_manifest next;
    skua_byte_map kept;          /* the indexes that have been weighed and kept, in upkeep */
    skua_index_manifest written; /* its retired files are those that this try has written */
    bool has_changed;
    bool is_worth_repeating;
} attempt;

static bool is_among(const uint64_t *ids, uint32_t count, uint64_t id) {
    for (uint32_t index = 0; index < count; index++)
        if (ids[index] == id)
            return true;
    return false;
}

static void retire(attempt *self, const skua_pack *pack) {
    self->has_changed = true;
    if (!skua_pack_is_embedded(pack) && !pack->spill)
        SKUA_PUSH(self->arena, &self->next.retired_packs, pack->id);
}

/* Two writers may have built the same index, and one that was in doubt may have added its own twice. */
static bool is_first_of_its_kind(attempt *self, const skua_pack *pack, const skua_pack_member *member) {
    const uint64_t key[] = {member->file.low, member->file.high, pack->kind, (uint64_t)pack->field_id};
    void **seen = skua_byte_map_put(self->arena, &self->kept, (skua_bytes){(const uint8_t *)key, sizeof key});
    bool is_first = !*seen;
    *seen = self;
    return is_first;
}

static skua_merged_pack *weigh(attempt *self, const skua_pack *pack) {
    const skua_index_edit *edit = self->edit;
    bool *is_kept = SKUA_TAKE_ARRAY(self->arena, bool, pack->head->members.count);
    skua_merged_pack *weighed = SKUA_NEW(self->arena, skua_merged_pack);
    *weighed = (skua_merged_pack){pack, is_kept};
    SKUA_EACH(member, pack->head->members) {
        *is_kept = !edit->keeps || (edit->keeps(edit, pack, member) && is_first_of_its_kind(self, pack, member));
        weighed->kept_count += *is_kept;
        weighed->kept_bytes += *is_kept++ ? member->size_bytes : 0;
    }
    return weighed;
}

/* The fresh indexes matter more than merging, so the next try leaves the stored packs as they are. */
static void give_up_merging(attempt *self) {
    self->is_worth_repeating |= self->merges_stored;
    self->merges_stored = false;
}

/* ---- Merging ---- */

static skua_status merge_once(skua_ctx *cx, attempt *self, skua_merged_packs packs, bool is_embedded) {
    uint64_t id = skua_index_new_id();
    skua_pack merged;
    if (!is_embedded)
        SKUA_PUSH(self->arena, &self->written.retired_packs, id);
    skua_status status = skua_merge_packs(cx, &self->state, packs, id, is_embedded, &merged);
    SKUA_EACH(source, packs) {
        retire(self, (*source)->pack);
        self->is_worth_repeating |= (*source)->has_failed;
        if ((*source)->has_failed && skua_index_error_is_damage(cx))
            self->damaged->items[self->damaged->count++] = (*source)->pack->id;
        else if ((*source)->has_failed)
            give_up_merging(self);
    }
    if (status != SKUA_OK && cx->error.code == SKUA_OUT_OF_MEMORY)
        give_up_merging(self);
    SKUA_TRY(status);
    SKUA_PUSH(self->arena, &self->next.packs, merged);
    return SKUA_OK;
}

static skua_status merge(skua_ctx *cx, attempt *self, skua_merged_packs packs, bool is_embedded) {
    for (uint32_t first = 0, end = 0; first < packs.count; first = end) {
        for (uint32_t members = 0; end < packs.count; members += packs.items[end++]->kept_count)
            if (members + packs.items[end]->kept_count > SKUA_MOST_PACK_MEMBERS)
                break;
        SKUA_TRY(merge_once(cx, self, (skua_merged_packs){packs.items + first, end - first}, is_embedded));
    }
    return SKUA_OK;
}

static int compare_sizes(const void *left, const void *right) {
    uint64_t a = (*(skua_merged_pack *const *)left)->kept_bytes, b = (*(skua_merged_pack *const *)right)->kept_bytes;
    return (a > b) - (a < b);
}

static bool is_worth_thinning(const skua_merged_pack *weighed) {
    const skua_pack *pack = weighed->pack;
    uint32_t lost = pack->head->members.count - weighed->kept_count;
    return lost > 0 && (pack->size_bytes <= CHEAP_PACK_BYTES || lost >= pack->head->members.count / 8);
}

/* Adds to `joining`, which must be written anyway, the first of `stored`, which ascend, and deals with the others. */
static skua_status settle_group(skua_ctx *cx, attempt *self, skua_merged_packs joining, skua_merged_packs stored) {
    uint64_t size_bytes = 0;
    uint32_t joined = 0;
    SKUA_EACH(source, joining)
        size_bytes += (*source)->kept_bytes;
    for (uint32_t index = 0; index < stored.count; index++) {
        const skua_merged_pack *next = stored.items[index];
        if (size_bytes + next->kept_bytes > self->edit->most_merged_bytes)
            break;
        if (next->kept_bytes <= 2 * size_bytes)
            joined = index + 1;
        size_bytes += next->kept_bytes;
    }
    for (uint32_t index = 0; index < stored.count; index++) {
        if (index < joined)
            SKUA_PUSH(self->arena, &joining, stored.items[index]);
        else if (is_worth_thinning(stored.items[index]))
            SKUA_TRY(merge(cx, self, (skua_merged_packs){&stored.items[index], 1}, false));
        else
            SKUA_PUSH(self->arena, &self->next.packs, *stored.items[index]->pack);
    }
    return merge(cx, self, joining, false);
}

/* In groups whose files fit in one pack: a full pack of small indexes must not keep larger packs from merging. */
static skua_status settle_stored(skua_ctx *cx, attempt *self, skua_merged_packs joining, skua_merged_packs stored) {
    uint32_t members = 0, first = 0;
    SKUA_EACH(source, joining)
        members += (*source)->kept_count;
    if (stored.count == 0)
        return merge(cx, self, joining, false);
    qsort((void *)stored.items, stored.count, sizeof(skua_merged_pack *), compare_sizes);
    for (uint32_t end = 0; end < stored.count; members += stored.items[end++]->kept_count) {
        if (members + stored.items[end]->kept_count <= SKUA_MOST_PACK_MEMBERS)
            continue;
        SKUA_TRY(settle_group(cx, self, joining, (skua_merged_packs){stored.items + first, end - first}));
        joining = (skua_merged_packs){0};
        members = 0;
        first = end;
    }
    return settle_group(cx, self, joining, (skua_merged_packs){stored.items + first, stored.count - first});
}

/* ---- One kind on one column ---- */

typedef struct family {
    skua_index_kind kind;
    int32_t field_id;
    skua_merged_packs small; /* to embed */
    skua_merged_packs large; /* fresh ones to store */
    skua_merged_packs stored;
    bool has_fresh_small;
} family;
typedef SKUA_LIST(family) families;

static family *find_family(families all, const skua_pack *pack) {
    SKUA_EACH(each, all)
        if (each->kind == pack->kind && each->field_id == pack->field_id)
            return each;
    return NULL;
}

static family *add_family(skua_arena *arena, families *all, const skua_pack *pack) {
    if (!find_family(*all, pack))
        SKUA_PUSH(arena, all, {pack->kind, pack->field_id});
    return find_family(*all, pack);
}

/* Every change writes the manifest and every cold lookup reads it, so small indexes move out once they are many. */
static skua_status settle_family(skua_ctx *cx, attempt *self, family *own) {
    uint64_t size_bytes = 0, members = 0;
    bool has_lost = false;
    SKUA_EACH(source, own->small) {
        size_bytes += (*source)->kept_bytes;
        members += (*source)->kept_count;
        has_lost |= is_worth_thinning(*source);
    }
    uint64_t room = SKUA_MAX(EMBEDDED_PACK_BYTES, EMBEDDED_INDEXES_AT_LEAST * self->edit->most_embedded_bytes);
    if (own->has_fresh_small && (size_bytes > room || members > SKUA_MOST_PACK_MEMBERS / 2)) {
        SKUA_EACH(source, own->small)
            SKUA_PUSH(self->arena, &own->large, *source);
    } else if (own->has_fresh_small || has_lost) {
        SKUA_TRY(merge(cx, self, own->small, true));
    } else {
        SKUA_EACH(source, own->small)
            SKUA_PUSH(self->arena, &self->next.packs, *(*source)->pack);
    }
    return settle_stored(cx, self, own->large, own->stored);
}

static skua_status sort_in(skua_ctx *cx, attempt *self, skua_pack *pack, families *all) {
    const skua_index_edit *edit = self->edit;
    if (is_among(edit->dropped_packs.items, edit->dropped_packs.count, pack->id) ||
        is_among(self->damaged->items, self->damaged->count, pack->id)) {
        retire(self, pack);
        return SKUA_OK;
    }
    bool may_merge =
        find_family(*all, pack) && (skua_pack_is_embedded(pack) || pack->size_bytes < edit->most_merged_bytes);
    if (!(may_merge || edit->keeps) || !(self->merges_stored || skua_pack_is_embedded(pack))) {
        SKUA_PUSH(self->arena, &self->next.packs, *pack);
        return SKUA_OK;
    }
    if (skua_index_state_load_head(cx, &self->state, pack) != SKUA_OK) {
        retire(self, pack);
        if (skua_index_error_is_damage(cx))
            return SKUA_OK;
        give_up_merging(self);
        return SKUA_FAILED;
    }
    skua_merged_pack *weighed = weigh(self, pack);
    family *own = add_family(self->arena, all, pack);
    if (weighed->kept_count == 0)
        retire(self, pack);
    else
        SKUA_PUSH(self->arena, skua_pack_is_embedded(pack) ? &own->small : &own->stored, weighed);
    return SKUA_OK;
}

static bool have_same_options(skua_index_options a, skua_index_options b) {
    for (uint32_t index = 0; index < a.count && a.count == b.count; index++)
        if (strcmp(a.items[index].name, b.items[index].name) != 0 ||
            strcmp(a.items[index].value, b.items[index].value) != 0)
            return false;
    return a.count == b.count;
}

static skua_status make_manifest(skua_ctx *cx, attempt *self) {
    const skua_index_edit *edit = self->edit;
    const skua_index_manifest *now = &self->state.manifest;
    self->next = (skua_index_manifest){skua_index_new_id(), now->table, edit->options ? *edit->options : now->options,
                                       .retired_manifest = now->id};
    self->has_changed = self->state.is_void || !have_same_options(self->next.options, now->options);
    families all = {0};
    SKUA_EACH(pack, edit->fresh) {
        skua_merged_pack *weighed = weigh(self, pack);
        family *own = add_family(self->arena, &all, pack);
        bool is_small = weighed->kept_bytes <= edit->most_embedded_bytes && edit->most_embedded_bytes > 0;
        own->has_fresh_small |= is_small;
        SKUA_PUSH(self->arena, is_small ? &own->small : &own->large, weighed);
    }
    SKUA_EACH(pack, now->packs)
        SKUA_TRY(sort_in(cx, self, pack, &all));
    SKUA_EACH(own, all)
        SKUA_TRY(settle_family(cx, self, own));
    return SKUA_OK;
}

/* ---- Publishing ---- */

/* A file that stays behind is only a stray, so the statement's error, if it has one, is kept. `user` may be NULL. */
static void delete_retired(skua_ctx *cx, attempt *self, const skua_index_manifest *manifest,
                           const skua_index_manifest *user) {
    skua_index_place place = self->state.place;
    skua_index_files files = {0};
    skua_error error = cx->error;
    if (manifest->retired_manifest)
        SKUA_PUSH(self->arena, &files, skua_index_manifest_file(self->arena, place, manifest->retired_manifest));
    SKUA_EACH(id, manifest->retired_packs)
        if (!user || !skua_index_manifest_names(user, *id))
            SKUA_PUSH(self->arena, &files, skua_index_pack_file(self->arena, place, *id));
    if (skua_store_delete(cx, files.items, files.count) != SKUA_OK)
        cx->error = error;
}

static bool is_stopped(const skua_ctx *cx) {
    return cx->error.code == SKUA_CANCELLED || cx->error.code == SKUA_OUT_OF_MEMORY;
}

static skua_status write_manifest(skua_ctx *cx, attempt *self) {
    SKUA_SCOPED(skua_buffer) bytes = skua_buffer_for(cx);
    skua_index_manifest_put(&bytes, &self->next);
    SKUA_TRY(skua_buffer_check(cx, &bytes));
    self->written.retired_manifest = self->next.id;
    return skua_store_put(cx, skua_index_manifest_file(self->arena, self->state.place, self->next.id),
                          SKUA_WRITE_REPLACE, skua_buffer_bytes(&bytes));
}

/* The pointer may have been written, and others may have built on that. While it has not moved, it may yet be. */
static skua_status settle_doubt(skua_ctx *cx, const skua_table *table, attempt *self) {
    skua_error error = cx->error;
    skua_index_state now;
    if (skua_index_state_read(cx, self->arena, table, self->state.place, &now) == SKUA_OK) {
        if (skua_index_manifest_names(&now.manifest, self->next.id))
            return SKUA_OK;
        if (now.manifest.id != 0 && now.manifest.id != self->state.manifest.id)
            delete_retired(cx, self, &self->written, &now.manifest);
        self->is_worth_repeating = true;
    }
    cx->error = error;
    return SKUA_FAILED;
}

static skua_status move_pointer(skua_ctx *cx, const skua_table *table, attempt *self) {
    const skua_index_state *state = &self->state;
    SKUA_SCOPED(skua_buffer) bytes = skua_buffer_for(cx);
    skua_index_pointer_put(&bytes, self->next.id);
    SKUA_TRY(skua_buffer_check(cx, &bytes));
    if (skua_store_replace(cx, state->pointer, state->has_pointer ? &state->pointer_bytes : NULL,
                           skua_buffer_bytes(&bytes)) == SKUA_OK)
        return SKUA_OK;
    self->is_worth_repeating = cx->error.code == SKUA_CONFLICT;
    if (cx->error.code == SKUA_OUTCOME_UNKNOWN || (self->is_worth_repeating && !state->has_pointer))
        return settle_doubt(cx, table, self);
    if (!is_stopped(cx)) /* a write that was stopped may have happened */
        delete_retired(cx, self, &self->written, NULL);
    return SKUA_FAILED;
}

static skua_status try_once(skua_ctx *cx, const skua_table *table, skua_index_place place, attempt *self) {
    SKUA_TRY(skua_index_state_read(cx, self->arena, table, place, &self->state));
    if (make_manifest(cx, self) != SKUA_OK || (self->has_changed && write_manifest(cx, self) != SKUA_OK)) {
        delete_retired(cx, self, &self->written, NULL);
        return SKUA_FAILED;
    }
    if (self->has_changed)
        SKUA_TRY(move_pointer(cx, table, self));
    if (self->has_changed || self->edit->deletes_at_once)
        delete_retired(cx, self, &self->state.manifest, NULL);
    if (self->has_changed && self->edit->deletes_at_once)
        delete_retired(cx, self, &self->next, NULL);
    return SKUA_OK;
}

static skua_status fail_in_place(skua_ctx *cx, skua_index_place place) {
    if (is_stopped(cx))
        return SKUA_FAILED;
    if (cx->error.code == SKUA_OUTCOME_UNKNOWN) /* whichever it was, trying again is safe */
        cx->error.code = SKUA_IO_ERROR;
    skua_error_prefix(cx, "cannot change the indexes in \"%s\"", place.folder);
    if (cx->error.code != SKUA_CONFLICT)
        skua_error_hint(cx, "SET index_location to keep them in a folder that you can write.");
    return SKUA_FAILED;
}

skua_status skua_index_edit_apply(skua_ctx *cx, const skua_table *table, skua_index_place place,
                                  const skua_index_edit *edit) {
    enum { MOST_TRIES = 100, MOST_TRIES_THAT_MERGE = 8, MOST_DOUBTS = 8 };
    skua_backoff backoff = {MOST_TRIES - 1, .first_ms = 5, .longest_ms = 1000, .total_ms = 600000};
    uint64_t ids[MOST_TRIES];
    pack_ids damaged = {ids};
    int doubts = 0;
    for (bool merges_stored = true;;) {
        SKUA_SCOPED(skua_arena) arena = skua_arena_for(cx);
        attempt self = {edit, &arena, .merges_stored = merges_stored, .damaged = &damaged};
        if (try_once(cx, table, place, &self) == SKUA_OK)
            return SKUA_OK;
        doubts += cx->error.code == SKUA_OUTCOME_UNKNOWN;
        if (!self.is_worth_repeating || skua_backoff_is_spent(&backoff) || doubts > MOST_DOUBTS)
            return fail_in_place(cx, place);
        /* A slow change could lose every race, so it leaves the merging to a later one. */
        merges_stored = self.merges_stored && backoff.waits < MOST_TRIES_THAT_MERGE;
        skua_arena_release(&arena);
        SKUA_TRY(skua_backoff_wait(cx, &backoff));
    }
}
