#include "index/pack.h"

#include "index/bloom.h"

const char *const skua_index_kind_names[] = {"bloom-filter", "bitmap", "range-bitmap"};

static uint64_t seed_at(const skua_pack *pack, uint64_t offset) {
    return pack->id + offset;
}

/* ---- Writing ---- */

skua_status skua_pack_end_page(skua_ctx *cx, skua_pack_output *output) {
    skua_index_seal(&output->bytes, output->page_start, seed_at(&output->pack, output->pack.size_bytes));
    SKUA_TRY(skua_buffer_check(cx, &output->bytes));
    output->pack.size_bytes += output->bytes.size - output->page_start;
    if (output->drain)
        SKUA_TRY(output->drain(cx, output));
    output->page_start = output->bytes.size;
    return skua_poll(cx);
}

static void put_member(skua_buffer *out, skua_index_kind kind, const skua_pack_member *member) {
    skua_index_put_word(out, member->file.low);
    skua_index_put_word(out, member->file.high);
    skua_put_varint(out, member->meaning);
    skua_put_varint(out, member->row_count);
    skua_put_varint(out, member->size_bytes);
    if (kind != SKUA_BLOOM_FILTER)
        return;
    skua_put_varint(out, member->rarity);
    skua_put_varint(out, member->hash_count);
    skua_put_varint(out, member->block_count);
}

skua_status skua_pack_end(skua_ctx *cx, skua_pack_output *output, const skua_pack_head *head) {
    skua_buffer *out = &output->bytes;
    skua_pack *pack = &output->pack;
    skua_put_varint(out, SKUA_INDEX_FORMAT_VERSION);
    skua_put_varint(out, head->members.count);
    SKUA_EACH(member, head->members)
        put_member(out, pack->kind, member);
    skua_put_varint(out, head->page_count);
    for (uint32_t index = 0; pack->kind != SKUA_BLOOM_FILTER && index < head->page_count; index++) {
        const skua_pack_page *page = &head->pages[index];
        skua_put_varint(out, page[1].offset - page->offset);
        skua_put_varint(out, page[1].entries_before - page->entries_before);
        skua_put_varint(out, page[1].rows_before - page->rows_before);
        skua_index_put_counted(out, page->first_key);
    }
    skua_index_seal(out, output->page_start, seed_at(pack, pack->size_bytes));
    pack->head_bytes = out->size - output->page_start;
    pack->size_bytes += pack->head_bytes;
    pack->held = skua_buffer_bytes(out);
    return skua_buffer_check(cx, out);
}

/* ---- Reading ---- */

static skua_pack_member get_member(skua_index_reader *reader, skua_index_kind kind) {
    skua_pack_member member = {0};
    member.file.low = skua_index_get_word(reader);
    member.file.high = skua_index_get_word(reader);
    member.meaning = skua_index_get_number(reader, UINT64_MAX);
    member.row_count = skua_index_get_number(reader, INT64_MAX);
    member.size_bytes = skua_index_get_number(reader, INT64_MAX);
    if (kind != SKUA_BLOOM_FILTER)
        return member;
    member.rarity = (uint32_t)skua_index_get_number(reader, UINT32_MAX);
    member.hash_count = (uint32_t)skua_index_get_number(reader, SKUA_BLOOM_MOST_HASHES);
    member.block_count = (uint32_t)skua_index_get_number(reader, SKUA_BLOOM_MOST_BLOCKS);
    reader->has_failed |= member.block_count == 0;
    return member;
}

static skua_status get_pages(skua_ctx *cx, skua_arena *arena, skua_index_reader *reader, skua_pack_head *head) {
    head->page_count = skua_index_get_count(reader);
    SKUA_TRY(skua_arena_alloc(cx, arena, (size_t)head->page_count + 1, sizeof *head->pages, &head->pages));
    head->pages[0] = (skua_pack_page){0};
    for (skua_pack_page *page = head->pages; page < head->pages + head->page_count; page++) {
        page[1] = (skua_pack_page){page->offset + skua_index_get_number(reader, UINT32_MAX)};
        page[1].entries_before = page->entries_before + skua_index_get_number(reader, UINT32_MAX);
        page[1].rows_before = page->rows_before + skua_index_get_number(reader, UINT32_MAX);
        page->first_key = skua_index_get_counted(reader);
        reader->has_failed |= page[1].offset - page->offset <= SKUA_SEAL_BYTES;
    }
    return SKUA_OK;
}

static void hash_members(skua_arena *arena, skua_pack_head *head) {
    head->slot_mask = (4U << (31 - __builtin_clz(head->members.count | 1))) - 1;
    uint16_t *slots = SKUA_NEW_ARRAY(arena, uint16_t, head->slot_mask + 1);
    for (uint32_t number = 0; number < head->members.count; number++) {
        uint64_t slot = head->members.items[number].file.low;
        while (slots[slot & head->slot_mask])
            slot++;
        slots[slot & head->slot_mask] = (uint16_t)(number + 1);
    }
    head->slots = slots;
}

skua_status skua_pack_decode_head(skua_ctx *cx, skua_arena *arena, const skua_pack *pack, skua_bytes bytes,
                                  const skua_pack_head **out) {
    uint64_t offset = pack->size_bytes - pack->head_bytes;
    SKUA_TRY(skua_index_unseal(cx, bytes, seed_at(pack, offset), &bytes));
    skua_index_reader reader = skua_index_reader_of(bytes);
    skua_pack_head *head = SKUA_NEW(arena, skua_pack_head);
    bool is_sound = skua_index_get_number(&reader, UINT64_MAX) == SKUA_INDEX_FORMAT_VERSION;
    head->members.count = (uint32_t)skua_index_get_number(&reader, SKUA_MOST_PACK_MEMBERS);
    head->members.items = SKUA_TAKE_ARRAY(arena, skua_pack_member, head->members.count);
    SKUA_EACH(member, head->members)
        *member = get_member(&reader, pack->kind);
    if (pack->kind == SKUA_BLOOM_FILTER) {
        uint32_t page_count = (uint32_t)skua_index_get_number(&reader, SKUA_BLOOM_MOST_BLOCKS);
        is_sound = is_sound && !reader.has_failed && skua_bloom_lay_out(head, page_count);
    } else {
        SKUA_TRY(get_pages(cx, arena, &reader, head));
    }
    if (!is_sound || reader.has_failed || skua_pack_page_offset(head, head->page_count) != offset)
        return skua_index_fail_damaged(cx);
    hash_members(arena, head);
    *out = head;
    return SKUA_OK;
}

int32_t skua_pack_find(const skua_pack_head *head, skua_file_id file) {
    for (uint64_t slot = file.low;; slot++) {
        int32_t number = head->slots[slot & head->slot_mask] - 1;
        if (number < 0 || memcmp(&head->members.items[number].file, &file, sizeof file) == 0)
            return number;
    }
}

uint64_t skua_pack_page_offset(const skua_pack_head *head, uint32_t page) {
    return head->pages ? head->pages[page].offset : page * head->page_bytes;
}

static skua_bytes sealed_page(const skua_pack_head *head, skua_page_span span, skua_bytes bytes, uint32_t page) {
    uint64_t offset = skua_pack_page_offset(head, page);
    return (skua_bytes){bytes.data + (offset - skua_pack_page_offset(head, span.first)),
                        skua_pack_page_offset(head, page + 1) - offset};
}

skua_status skua_pack_check_pages(skua_ctx *cx, const skua_pack *pack, skua_page_span span, skua_bytes bytes) {
    for (uint32_t page = span.first; page < span.end; page++) {
        skua_bytes piece = sealed_page(pack->head, span, bytes, page);
        SKUA_TRY(skua_index_unseal(cx, piece, seed_at(pack, skua_pack_page_offset(pack->head, page)), &piece));
    }
    return SKUA_OK;
}

skua_bytes skua_pack_page_in(const skua_pack_head *head, skua_page_span span, skua_bytes bytes, uint32_t page) {
    skua_bytes piece = sealed_page(head, span, bytes, page);
    return (skua_bytes){piece.data, piece.size - SKUA_SEAL_BYTES};
}
