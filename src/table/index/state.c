#include "table/index/state.h"

#include "io/cached_file.h"
#include "io/temp_file.h"

enum { READ_BYTES = 2 << 20, MOST_POINTER_READS = 40 };

bool skua_index_error_is_damage(const skua_ctx *cx) {
    return cx->error.code == SKUA_DATA_CORRUPTED || cx->error.code == SKUA_UNDEFINED_FILE;
}

static skua_status read_into(skua_ctx *cx, skua_arena *arena, skua_read wanted, skua_file_contents *out) {
    SKUA_SCOPED(skua_read) read = wanted;
    read.skips_file_cache = true;
    SKUA_TRY(skua_read_now(cx, &read));
    *out = skua_read_keep(arena, &read);
    return SKUA_OK;
}

static skua_status read_manifest(skua_ctx *cx, skua_index_state *state) {
    skua_file_contents contents;
    uint64_t id;
    state->pointer = skua_index_pointer_file(state->arena, state->place);
    state->has_pointer = false;
    SKUA_TRY(read_into(cx, state->arena, (skua_read){state->pointer, SKUA_READ_WHOLE}, &contents));
    state->has_pointer = true;
    state->pointer.version = contents.version;
    state->pointer_bytes = contents.bytes;
    SKUA_TRY(skua_index_pointer_decode(cx, contents.bytes, &id));
    skua_file file = skua_index_manifest_file(state->arena, state->place, id);
    SKUA_TRY(read_into(cx, state->arena, (skua_read){file, SKUA_READ_WHOLE}, &contents));
    return skua_index_manifest_decode(cx, state->arena, id, contents.bytes, &state->manifest);
}

skua_status skua_index_state_read(skua_ctx *cx, skua_arena *arena, const skua_table *table, skua_index_place place,
                                  skua_index_state *out) {
    *out = (skua_index_state){arena, place};
    skua_index_manifest *manifest = &out->manifest;
    skua_bytes failed_pointer = {0};
    for (int reads = 1; read_manifest(cx, out) != SKUA_OK; reads++) {
        if (!skua_index_error_is_damage(cx))
            return SKUA_FAILED;
        *manifest = (skua_index_manifest){.table = table->identity};
        /* Others may have moved the pointer, and deleted its manifest, since it was read. */
        if (!out->has_pointer || cx->error.code != SKUA_UNDEFINED_FILE || reads == MOST_POINTER_READS ||
            skua_index_key_compare(out->pointer_bytes, failed_pointer) == 0)
            break;
        failed_pointer = out->pointer_bytes;
    }
    out->is_void = out->has_pointer && manifest->id == 0;
    if (strcmp(manifest->table, table->identity) == 0)
        return SKUA_OK;
    out->is_void = true;
    SKUA_EACH(pack, manifest->packs)
        SKUA_PUSH(arena, &manifest->retired_packs, pack->id);
    manifest->table = table->identity;
    manifest->packs.count = manifest->options.count = 0;
    return SKUA_OK;
}

/* It reads the file's end, so that one of another size is known for damaged. */
static skua_status read_head(skua_ctx *cx, skua_arena *arena, skua_index_place place, skua_pack *pack) {
    skua_file_contents contents;
    skua_read wanted = {skua_index_pack_file(arena, place, pack->id), SKUA_READ_TAIL, .length = pack->head_bytes};
    SKUA_TRY(read_into(cx, arena, wanted, &contents));
    if (contents.object_size != pack->size_bytes)
        return skua_index_fail_damaged(cx);
    return skua_pack_decode_head(cx, arena, pack, contents.bytes, &pack->head);
}

skua_status skua_index_state_load_head(skua_ctx *cx, skua_index_state *state, skua_pack *pack) {
    return pack->head ? SKUA_OK : read_head(cx, state->arena, state->place, pack);
}

skua_status skua_index_state_verify_head(skua_ctx *cx, skua_index_state *state, skua_pack *pack) {
    return skua_pack_is_embedded(pack) ? SKUA_OK : read_head(cx, state->arena, state->place, pack);
}

static skua_status fetch_pages(skua_ctx *cx, skua_pack_reader *self, skua_page_span span) {
    const skua_pack *pack = self->input.pack;
    uint64_t offset = skua_pack_page_offset(pack->head, span.first);
    while (span.end < pack->head->page_count && skua_pack_page_offset(pack->head, span.end) - offset < READ_BYTES)
        span.end++;
    skua_read_release(&self->read);
    self->read = (skua_read){self->file, SKUA_READ_RANGE, offset, skua_pack_page_offset(pack->head, span.end) - offset,
                             .skips_file_cache = true};
    self->span = span;
    SKUA_TRY(skua_read_now(cx, &self->read));
    return skua_pack_check_pages(cx, pack, span, self->read.bytes);
}

static skua_status read_pages(skua_ctx *cx, skua_pack_input *input, skua_page_span span, skua_bytes *out) {
    skua_pack_reader *self = SKUA_CONTAINER(input, skua_pack_reader, input);
    const skua_pack *pack = input->pack;
    uint64_t offset = skua_pack_page_offset(pack->head, span.first);
    out->size = skua_pack_page_offset(pack->head, span.end) - offset;
    if (skua_pack_is_embedded(pack)) {
        out->data = pack->held.data + offset;
        return SKUA_OK;
    }
    if (pack->spill) {
        SKUA_TRY(skua_block_ensure(cx, &self->spilled_pages, out->size));
        out->data = self->spilled_pages.data;
        return skua_temp_file_read(cx, pack->spill, pack->spill_offset + offset, out->size, self->spilled_pages.data);
    }
    self->has_failed = span.end > self->span.end && fetch_pages(cx, self, span) != SKUA_OK;
    if (self->has_failed)
        return SKUA_FAILED;
    out->data = self->read.bytes.data + (offset - self->read.offset);
    return SKUA_OK;
}

static void release_reader(void *object) {
    skua_pack_reader *self = object;
    skua_read_release(&self->read);
    skua_block_release(&self->spilled_pages);
}

skua_pack_reader *skua_pack_reader_new(skua_arena *arena, skua_index_place place, const skua_pack *pack) {
    skua_pack_reader *self = SKUA_NEW(arena, skua_pack_reader);
    self->input = (skua_pack_input){pack, .read = read_pages};
    self->file = skua_index_pack_file(arena, place, pack->id);
    skua_arena_defer(arena, release_reader, self);
    return self;
}

skua_status skua_index_state_verify(skua_ctx *cx, skua_index_state *state, skua_pack *pack) {
    if (skua_pack_is_embedded(pack))
        return SKUA_OK;
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    SKUA_TRY(read_head(cx, state->arena, state->place, pack));
    skua_pack_reader *reader = skua_pack_reader_new(&scratch, state->place, pack);
    while (reader->span.end < pack->head->page_count)
        SKUA_TRY(fetch_pages(cx, reader, (skua_page_span){reader->span.end, reader->span.end + 1}));
    return SKUA_OK;
}
