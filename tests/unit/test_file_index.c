/* The stored forms of file indexes, where SQL cannot reach: any mix of merges, and bytes whose checksums are sound. */
#include "support.h"

#include <stdlib.h>
#include <unistd.h>

#include "index/bitmap.h"
#include "index/builder.h"
#include "index/manifest.h"
#include "io/replace.h"

enum { FILES = 12, USUAL_RARITY = 10000 };

static skua_pack_output *new_output(test_query *test, skua_index_kind kind) {
    skua_pack_output *output = SKUA_NEW(&test->arena, skua_pack_output);
    *output = (skua_pack_output){{test_random(test), kind}, skua_buffer_for(&test->cx)};
    return output;
}

static skua_bytes head_of(const skua_pack *pack) {
    return (skua_bytes){pack->held.data + (pack->size_bytes - pack->head_bytes), pack->head_bytes};
}

static skua_pack *keep(test_query *test, skua_pack_output *output) {
    skua_pack *pack = &output->pack;
    pack->held.data = skua_arena_copy(&test->arena, pack->held.data, pack->held.size);
    skua_buffer_release(&output->bytes);
    assert_ok(&test->cx, skua_pack_decode_head(&test->cx, &test->arena, pack, head_of(pack), &pack->head));
    assert_ok(&test->cx,
              skua_pack_check_pages(&test->cx, pack, (skua_page_span){0, pack->head->page_count}, pack->held));
    return pack;
}

static int64_t value_in(skua_index_kind kind, uint64_t file, uint64_t row) {
    return (int64_t)(kind == SKUA_BLOOM_FILTER ? file << 32 | row : (row * 7919 + file) % (file * file * 40 + 1)) - 9;
}

static skua_pack *build(test_query *test, skua_index_kind kind, uint64_t file, uint64_t rows, uint32_t rarity) {
    SKUA_SCOPED(skua_arena) arena = skua_arena_for(&test->cx);
    skua_index_builder *builder =
        skua_index_builder_new(&test->cx, &arena, kind, skua_type_of(SKUA_BIGINT), skua_bloom_shape_for(rarity), rows);
    for (uint64_t row = 0; row < rows;) {
        int64_t *values = SKUA_TAKE_ARRAY(&arena, int64_t, SKUA_BATCH_ROWS);
        uint32_t count = 0;
        while (count < SKUA_BATCH_ROWS && row < rows)
            values[count++] = value_in(kind, file, row++);
        skua_vector vector = skua_vector_flat(SKUA_I64, values, NULL);
        assert_ok(&test->cx, skua_index_builder_add(&test->cx, &arena, builder, &vector, count));
    }
    skua_pack_output *output = new_output(test, kind);
    assert_ok(&test->cx, skua_index_builder_finish(&test->cx, builder, (skua_file_id){file}, 0, output));
    return keep(test, output);
}

static skua_status read_held(skua_ctx *cx, skua_pack_input *input, skua_page_span span, skua_bytes *out) {
    uint64_t offset = skua_pack_page_offset(input->pack->head, span.first);
    *out = (skua_bytes){input->pack->held.data + offset, skua_pack_page_offset(input->pack->head, span.end) - offset};
    return SKUA_OK;
}

static skua_pack *merge(test_query *test, skua_pack *const *packs, uint32_t count, uint64_t dropped_file) {
    skua_pack_inputs inputs = {0};
    skua_pack_head merged = {0};
    for (uint32_t index = 0; index < count; index++) {
        int32_t *place = SKUA_TAKE_ARRAY(&test->arena, int32_t, packs[index]->head->members.count);
        skua_pack_input input = {packs[index], place, read_held};
        SKUA_PUSH(&test->arena, &inputs, skua_arena_copy(&test->arena, &input, sizeof input));
        SKUA_EACH(member, packs[index]->head->members) {
            *place++ = member->file.low == dropped_file ? -1 : (int32_t)merged.members.count;
            if (member->file.low != dropped_file)
                SKUA_PUSH(&test->arena, &merged.members, *member);
        }
    }
    skua_pack_output *output = new_output(test, packs[0]->kind);
    assert_ok(&test->cx, (packs[0]->kind == SKUA_BLOOM_FILTER ? skua_bloom_merge : skua_bitmap_merge)(&test->cx, inputs,
                                                                                                      &merged, output));
    return keep(test, output);
}

/* Files of very different sizes, merged a few at a time; the last merge leaves the first file out. */
static skua_pack *build_and_merge(test_query *test, skua_index_kind kind, skua_pack **alone) {
    skua_pack *packs[FILES];
    for (uint32_t file = 0; file < FILES; file++) {
        uint64_t rows = 1 + test_random(test) % (UINT64_C(2) << test_random(test) % 17);
        packs[file] = alone[file] = build(test, kind, file, rows, file % 2 ? 3 : USUAL_RARITY);
    }
    for (uint32_t left = FILES; left > 2;) {
        uint32_t count = 1 + (uint32_t)(test_random(test) % SKUA_MIN(left - 1, 4U));
        left -= count - 1;
        packs[left - 1] = merge(test, &packs[left - 1], count, UINT64_MAX);
    }
    return merge(test, packs, 2, 0);
}

static skua_bytes page_of(const skua_pack *pack, uint32_t page) {
    return skua_pack_page_in(pack->head, (skua_page_span){0, pack->head->page_count}, pack->held, page);
}

static bool may_hold(const skua_pack *pack, uint64_t file, int64_t value) {
    uint64_t hash = skua_index_hash(SKUA_I64, &value);
    const skua_pack_member *member = &pack->head->members.items[skua_pack_find(pack->head, (skua_file_id){file})];
    return skua_bloom_member_may_hold(pack->head, member, page_of(pack, skua_bloom_page_of(pack->head, hash)).data,
                                      hash);
}

static void merged_filters_answer_as_they_did_alone(void **state) {
    for (int round = 0; round < 10; round++) {
        skua_pack *alone[FILES], *merged = build_and_merge(*state, SKUA_BLOOM_FILTER, alone);
        assert_int_equal(skua_pack_find(merged->head, (skua_file_id){0}), -1);
        for (uint64_t file = 1; file < FILES; file++) {
            uint64_t rows = alone[file]->head->members.items[0].row_count;
            for (uint64_t row = 0; row < rows + 3000; row++) {
                int64_t value = value_in(SKUA_BLOOM_FILTER, file, row);
                assert_int_equal(may_hold(merged, file, value), row < rows || may_hold(alone[file], file, value));
            }
        }
    }
}

static void false_positives_are_as_rare_as_asked(void **state) {
    enum { ROWS = 100000, EXPECTED = 400 };
    for (uint32_t rarity = 10; rarity <= USUAL_RARITY; rarity *= 10) {
        const skua_pack *pack = build(*state, SKUA_BLOOM_FILTER, 1, ROWS, rarity);
        uint64_t found = 0;
        for (uint64_t row = 0; row < (uint64_t)EXPECTED * rarity; row++)
            found += may_hold(pack, 1, value_in(SKUA_BLOOM_FILTER, 2, row));
        assert_in_range(found, EXPECTED / 5, EXPECTED);
    }
}

static void check_rows(const skua_bitmap_entry *entry, const skua_pack_member *member, uint64_t *bits) {
    skua_value value;
    uint32_t found = 0;
    assert_true(skua_index_key_value(entry->key, skua_type_of(SKUA_BIGINT), &value));
    assert_true(skua_entry_rows_mark(&entry->rows, bits, member->row_count));
    for (uint64_t word = entry->rows.first / 64; found < entry->rows.count; word++)
        for (; bits[word]; bits[word] &= bits[word] - 1, found++)
            assert_int_equal(value.as.i64, value_in(SKUA_BITMAP, member->file.low,
                                                    word * 64 + (uint64_t)__builtin_ctzll(bits[word])));
}

static void merged_bitmaps_have_every_row_in_the_order_of_its_value(void **state) {
    test_query *test = *state;
    uint64_t *bits = SKUA_NEW_ARRAY(&test->arena, uint64_t, (2 << 17) / 64);
    for (int round = 0; round < 5; round++) {
        skua_pack *alone[FILES], *merged = build_and_merge(test, SKUA_BITMAP, alone);
        uint64_t rows[FILES] = {0};
        skua_bytes last = {0};
        for (uint32_t page = 0; page < merged->head->page_count; page++) {
            skua_bitmap_cursor cursor;
            const skua_bitmap_entry *entry = &cursor.entry;
            for (skua_bitmap_cursor_open(merged->head, page_of(merged, page), &cursor);
                 skua_bitmap_cursor_next(&cursor);) {
                skua_page_span span = skua_bitmap_pages_between(merged->head, entry->key, &entry->key);
                assert_in_range(page, span.first, span.end - 1);
                assert_true(skua_index_key_compare(last, entry->key) <= 0);
                last = (skua_bytes){skua_arena_copy(&test->arena, entry->key.data, entry->key.size), entry->key.size};
                check_rows(entry, &merged->head->members.items[entry->member], bits);
                rows[merged->head->members.items[entry->member].file.low] += entry->rows.count;
            }
            assert_false(cursor.reader.has_failed);
        }
        for (uint32_t file = 0; file < FILES; file++)
            assert_int_equal(rows[file], file == 0 ? 0 : alone[file]->head->members.items[0].row_count);
    }
}

static void read_all_of(const skua_pack *pack) {
    enum { MOST_ROWS = 256 };
    uint64_t bits[MOST_ROWS / 64];
    SKUA_EACH(member, pack->head->members)
        for (int64_t value = 0; pack->kind == SKUA_BLOOM_FILTER && value < 10; value++) {
            uint64_t hash = skua_index_hash(SKUA_I64, &value);
            skua_bloom_member_may_hold(pack->head, member, page_of(pack, skua_bloom_page_of(pack->head, hash)).data,
                                       hash);
        }
    for (uint32_t page = 0; pack->kind != SKUA_BLOOM_FILTER && page < pack->head->page_count; page++) {
        skua_bitmap_cursor cursor;
        assert_true(page_of(pack, page).size < pack->size_bytes);
        for (skua_bitmap_cursor_open(pack->head, page_of(pack, page), &cursor); skua_bitmap_cursor_next(&cursor);) {
            assert_true(cursor.entry.member < pack->head->members.count);
            skua_entry_rows_mark(&cursor.entry.rows, bits, MOST_ROWS);
        }
    }
}

static void seal_again(uint8_t *piece, size_t size, uint64_t seed) {
    uint64_t seal = skua_index_digest((skua_bytes){piece, size - SKUA_SEAL_BYTES}, seed);
    memcpy(piece + size - SKUA_SEAL_BYTES, &seal, sizeof seal);
}

/* As a faulty writer would leave them. */
static void wrong_bytes_under_sound_checksums_are_never_followed_out_of_bounds(void **state) {
    test_query *test = *state;
    for (skua_index_kind kind = SKUA_BLOOM_FILTER; kind <= SKUA_BITMAP; kind++) {
        skua_pack *parts[] = {build(test, kind, 1, 200, 100), build(test, kind, 0, 9, 100)};
        skua_index_manifest manifest = {7, "table", .packs = {merge(test, parts, 2, UINT64_MAX), 1}};
        const skua_pack *pack = manifest.packs.items;
        SKUA_SCOPED(skua_buffer) sound = skua_buffer_for(&test->cx);
        skua_index_manifest_put(&sound, &manifest);
        size_t head_at =
            (size_t)((uint8_t *)memmem(sound.block.data, sound.size, head_of(pack).data, pack->head_bytes) -
                     sound.block.data);
        uint32_t outcomes[2] = {0};
        for (int trial = 0; trial < 20000; trial++) {
            SKUA_SCOPED(skua_arena) arena = skua_arena_for(&test->cx);
            uint8_t *bytes = skua_arena_copy(&arena, sound.block.data, sound.size);
            size_t at = trial % 2 ? head_at + test_random(test) % pack->head_bytes : test_random(test) % sound.size;
            bytes[at] = (uint8_t)test_random(test);
            seal_again(bytes + head_at, pack->head_bytes, pack->id + pack->size_bytes - pack->head_bytes);
            seal_again(bytes, sound.size, manifest.id);
            skua_index_manifest read;
            skua_status status =
                skua_index_manifest_decode(&test->cx, &arena, manifest.id, (skua_bytes){bytes, sound.size}, &read);
            outcomes[status]++;
            for (uint32_t index = 0; status == SKUA_OK && index < read.packs.count; index++)
                if (skua_pack_is_embedded(&read.packs.items[index]))
                    read_all_of(&read.packs.items[index]);
        }
        assert_true(outcomes[SKUA_OK] > 1000 && outcomes[SKUA_FAILED] > 1000);
    }
}

static void a_file_is_replaced_only_as_it_was_read(void **state) {
    skua_ctx *cx = &((test_query *)*state)->cx;
    char folder[] = "/tmp/skua-test-XXXXXX";
    skua_file file = {skua_arena_format(&((test_query *)*state)->arena, "%s/current", mkdtemp(folder))};
    const skua_bytes one = skua_bytes_of("one"), two = skua_bytes_of("two");
    assert_fails(cx, skua_store_replace(cx, file, &one, two), SKUA_CONFLICT, "another writer");
    assert_ok(cx, skua_store_replace(cx, file, NULL, one));
    assert_fails(cx, skua_store_replace(cx, file, NULL, two), SKUA_CONFLICT, "another writer");
    assert_fails(cx, skua_store_replace(cx, file, &two, two), SKUA_CONFLICT, "another writer");
    assert_ok(cx, skua_store_replace(cx, file, &one, two));
    assert_fails(cx, skua_store_replace(cx, file, &one, one), SKUA_CONFLICT, "another writer");
    assert_int_equal(unlink(file.path) + rmdir(folder), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        QUERY_TEST(merged_filters_answer_as_they_did_alone),
        QUERY_TEST(false_positives_are_as_rare_as_asked),
        QUERY_TEST(merged_bitmaps_have_every_row_in_the_order_of_its_value),
        QUERY_TEST(wrong_bytes_under_sound_checksums_are_never_followed_out_of_bounds),
        QUERY_TEST(a_file_is_replaced_only_as_it_was_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
