/* An entry is: how many bytes its key shares with the last one and how many follow, in a half byte each; those bytes;
 * its member; its first row, with a bit that says whether there are more; and then their count, form, size and bytes.
 */
#include "index/bitmap.h"

#include "vector/vector.h"

enum { LONG_LENGTH = 15, MOST_REST_BYTES = SKUA_ENTRY_SPAN / 8, MOST_PAGE_ROWS = 1 << 30 };

/* ---- Reading ---- */

bool skua_entry_rows_mark(const skua_entry_rows *rows, uint64_t *bits, uint64_t row_count) {
    skua_index_reader gaps = skua_index_reader_of(rows->rest);
    uint64_t row = rows->first;
    size_t next_bit = 0;
    for (uint32_t left = rows->count; row < row_count && !gaps.has_failed; row++) {
        skua_bit_set(bits, row);
        if (--left == 0)
            return true;
        if (rows->has_bits) {
            while (next_bit / 8 < rows->rest.size && !(rows->rest.data[next_bit / 8] >> next_bit % 8 & 1))
                next_bit++;
            gaps.has_failed = next_bit / 8 == rows->rest.size;
            row = rows->first + next_bit++;
        } else if (rows->rest.size > 0) {
            row += skua_index_get_number(&gaps, SKUA_ENTRY_SPAN);
        }
    }
    return false;
}

void skua_bitmap_cursor_open(const skua_pack_head *head, skua_bytes page, skua_bitmap_cursor *out) {
    out->entry = (skua_bitmap_entry){{out->key, 0}};
    out->reader = skua_index_reader_of(page);
    out->reader.has_failed = head->members.count == 0;
    out->member_count = head->members.count;
}

static size_t get_length(skua_index_reader *reader, size_t half_byte) {
    return half_byte < LONG_LENGTH ? half_byte : skua_index_get_number(reader, SKUA_MOST_KEY_BYTES);
}

bool skua_bitmap_cursor_next(skua_bitmap_cursor *cursor) {
    skua_index_reader *reader = &cursor->reader;
    skua_bitmap_entry *entry = &cursor->entry;
    if (reader->next == reader->end)
        return false;
    uint8_t lengths = *reader->next++;
    size_t shared = get_length(reader, lengths >> 4);
    skua_bytes added = skua_index_get_bytes(reader, get_length(reader, lengths & LONG_LENGTH));
    reader->has_failed |= shared > entry->key.size || shared + added.size > SKUA_MOST_KEY_BYTES;
    if (reader->has_failed)
        return false;
    memcpy(cursor->key + shared, added.data, added.size);
    entry->key.size = shared + added.size;
    entry->member = (uint32_t)skua_index_get_number(reader, cursor->member_count - 1);
    uint64_t first = skua_index_get_number(reader, UINT64_MAX);
    entry->rows = (skua_entry_rows){first >> 1, 1, .rest.data = reader->next};
    if (first & 1) {
        entry->rows.count = (uint32_t)skua_index_get_number(reader, SKUA_ENTRY_SPAN - 2) + 2;
        uint64_t form = skua_index_get_number(reader, UINT32_MAX);
        entry->rows.has_bits = form & 1;
        entry->rows.rest = skua_index_get_bytes(reader, form >> 1);
    }
    return !reader->has_failed;
}

/* How many pages begin before the key, or also with it. */
static uint32_t pages_before(const skua_pack_head *head, skua_bytes key, bool counts_equal) {
    uint32_t low = 0;
    for (uint32_t high = head->page_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (skua_index_key_compare(head->pages[middle].first_key, key) < counts_equal)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

skua_page_span skua_bitmap_pages_between(const skua_pack_head *head, skua_bytes low, const skua_bytes *high) {
    uint32_t first = pages_before(head, low, false);
    first -= first > 0;
    return (skua_page_span){first, SKUA_MAX(high ? pages_before(head, *high, true) : head->page_count, first)};
}

/* ---- Writing ---- */

static size_t bytes_in_page(const skua_bitmap_writer *writer) {
    return writer->output->bytes.size - writer->output->page_start;
}

skua_status skua_bitmap_put(skua_ctx *cx, skua_bitmap_writer *writer, const skua_bitmap_entry *entry) {
    skua_buffer *out = &writer->output->bytes;
    skua_bytes key = entry->key;
    if (bytes_in_page(writer) == 0) {
        writer->next.offset = writer->output->pack.size_bytes;
        writer->next.first_key = (skua_bytes){skua_arena_copy(writer->arena, key.data, key.size), key.size};
        SKUA_PUSH(writer->arena, &writer->pages, writer->next);
        writer->key_size = 0;
    }
    size_t shared = 0;
    while (shared < SKUA_MIN(key.size, writer->key_size) && key.data[shared] == writer->key[shared])
        shared++;
    size_t added = key.size - shared;
    skua_buffer_append_byte(out, (char)(SKUA_MIN(shared, LONG_LENGTH) << 4 | SKUA_MIN(added, LONG_LENGTH)));
    if (shared >= LONG_LENGTH)
        skua_put_varint(out, shared);
    if (added >= LONG_LENGTH)
        skua_put_varint(out, added);
    for (size_t at = shared; at < key.size; at++)
        skua_buffer_append_byte(out, (char)(writer->key[at] = key.data[at]));
    writer->key_size = key.size;
    skua_put_varint(out, entry->member);
    skua_put_varint(out, entry->rows.first << 1 | (entry->rows.count > 1));
    if (entry->rows.count > 1) {
        skua_put_varint(out, entry->rows.count - 2);
        skua_put_varint(out, entry->rows.rest.size << 1 | entry->rows.has_bits);
        skua_buffer_append(out, entry->rows.rest.data, entry->rows.rest.size);
    }
    writer->next.entries_before++;
    writer->next.rows_before += entry->rows.count;
    bool is_full = bytes_in_page(writer) >= writer->page_bytes || out->failed ||
                   writer->next.rows_before - writer->pages.items[writer->pages.count - 1].rows_before > MOST_PAGE_ROWS;
    return is_full ? skua_pack_end_page(cx, writer->output) : SKUA_OK;
}

/* It gives up at `most_bytes`. */
static size_t put_gaps(const uint16_t *distances, uint32_t count, size_t most_bytes, uint8_t *out) {
    size_t size = 0;
    for (uint32_t index = 1; index < count && size < most_bytes; index++) {
        unsigned gap = (unsigned)(distances[index] - distances[index - 1] - 1);
        for (; gap >= 0x80; gap >>= 7)
            out[size++] = (uint8_t)(gap | 0x80);
        out[size++] = (uint8_t)gap;
    }
    return size;
}

skua_status skua_bitmap_put_rows(skua_ctx *cx, skua_bitmap_writer *writer, skua_bytes key, uint64_t first,
                                 const uint16_t *distances, uint32_t count) {
    uint8_t rest[MOST_REST_BYTES + 3];
    skua_entry_rows rows = {first, count, .rest.data = rest};
    size_t bits_size = ((size_t)distances[count - 1] + 7) / 8;
    if (distances[count - 1] >= count) {
        rows.rest.size = put_gaps(distances, count, bits_size, rest);
        rows.has_bits = rows.rest.size >= bits_size;
    }
    if (rows.has_bits) {
        rows.rest.size = bits_size;
        memset(rest, 0, bits_size);
        for (uint32_t index = 1; index < count; index++)
            rest[(distances[index] - 1) / 8] |= (uint8_t)(1 << (distances[index] - 1) % 8);
    }
    return skua_bitmap_put(cx, writer, &(skua_bitmap_entry){key, 0, rows});
}

skua_status skua_bitmap_end_pages(skua_ctx *cx, skua_bitmap_writer *writer, skua_pack_head *head) {
    if (bytes_in_page(writer) > 0)
        SKUA_TRY(skua_pack_end_page(cx, writer->output));
    head->page_count = writer->pages.count;
    writer->next.offset = writer->output->pack.size_bytes;
    SKUA_PUSH(writer->arena, &writer->pages, writer->next);
    head->pages = writer->pages.items;
    return SKUA_OK;
}
