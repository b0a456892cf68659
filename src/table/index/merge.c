#include "table/index/merge.h"

#include "index/bitmap.h"
#include "index/bloom.h"
#include "io/upload.h"
#include "rows/byte_map.h"

/* A head that the manifest holds costs a lookup no request, and every change its bytes. */
enum { UPLOAD_BYTES = 4 << 20, LARGEST_HELD_HEAD_BYTES = 160 * 1024 };

typedef struct pack_upload {
    skua_pack_output output;
    skua_upload *upload;
} pack_upload;

static void pack_upload_release(pack_upload *self) {
    skua_buffer_release(&self->output.bytes);
}

uint64_t skua_index_new_id(void) {
    uint64_t id = 0;
    if (!skua_random_bytes(&id, sizeof id))
        id = skua_random_seed();
    return id ? id : 1;
}

static skua_status drain(skua_ctx *cx, skua_pack_output *output) {
    if (output->bytes.size < UPLOAD_BYTES)
        return SKUA_OK;
    SKUA_TRY(
        skua_upload_write(cx, SKUA_CONTAINER(output, pack_upload, output)->upload, skua_buffer_bytes(&output->bytes)));
    output->bytes.size = 0;
    return SKUA_OK;
}

static const int32_t *place_members(skua_arena *arena, const skua_merged_pack *source, skua_byte_map *seen,
                                    skua_pack_head *merged) {
    const skua_pack_head *head = source->pack->head;
    int32_t *places = SKUA_TAKE_ARRAY(arena, int32_t, head->members.count);
    for (uint32_t number = 0; number < head->members.count; number++) {
        const skua_pack_member *member = &head->members.items[number];
        skua_bytes id = skua_file_id_bytes(&member->file);
        places[number] = source->is_kept[number] && !skua_byte_map_get(seen, id) ? (int32_t)merged->members.count : -1;
        if (places[number] < 0)
            continue;
        *skua_byte_map_put(arena, seen, id) = seen;
        SKUA_PUSH(arena, &merged->members, *member);
    }
    return places;
}

skua_status skua_merge_packs(skua_ctx *cx, skua_index_state *state, skua_merged_packs packs, uint64_t id,
                             bool is_embedded, skua_pack *out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    const skua_pack *first = packs.items[0]->pack;
    skua_pack_inputs inputs = {0};
    skua_pack_head merged = {0};
    skua_byte_map seen = {0};
    SKUA_EACH(source, packs) {
        skua_pack_input *input = &skua_pack_reader_new(&scratch, state->place, (*source)->pack)->input;
        input->places = place_members(&scratch, *source, &seen, &merged);
        SKUA_PUSH(&scratch, &inputs, input);
    }
    SKUA_SCOPED(pack_upload) self = {
        {{id, first->kind, first->field_id}, skua_buffer_for(cx), is_embedded ? NULL : drain}};
    if (!is_embedded)
        SKUA_TRY(skua_upload_open(cx, &scratch, skua_index_pack_file(&scratch, state->place, id), SKUA_WRITE_REPLACE,
                                  &self.upload));
    skua_status status =
        (first->kind == SKUA_BLOOM_FILTER ? skua_bloom_merge : skua_bitmap_merge)(cx, inputs, &merged, &self.output);
    for (uint32_t index = 0; index < packs.count; index++)
        packs.items[index]->has_failed = SKUA_CONTAINER(inputs.items[index], skua_pack_reader, input)->has_failed;
    SKUA_TRY(status);
    *out = self.output.pack;
    if (!is_embedded) {
        SKUA_TRY(skua_upload_write(cx, self.upload, out->held));
        SKUA_TRY(skua_upload_finish(cx, self.upload));
        size_t size = out->head_bytes <= LARGEST_HELD_HEAD_BYTES ? out->head_bytes : 0;
        out->held = (skua_bytes){out->held.data + (out->held.size - size), size};
    }
    uint8_t *held;
    SKUA_TRY(skua_arena_alloc(cx, state->arena, out->held.size, 1, (void *)&held));
    out->held.data = memcpy(held, out->held.data, out->held.size);
    return SKUA_OK;
}
