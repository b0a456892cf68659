/* index/pack.h: the indexes of one kind that many data files have on one column, in one run of bytes.
 * A pack is its *pages*, and then its *head*, which lists the files and says where each page lies. What all the files
 * have for one value lies together, so a lookup reads one page and not one for each file. A head never changes. */
#pragma once

#include "index/coding.h"
#include "index/key.h"

/* The numbers are stored. */
typedef enum { SKUA_BLOOM_FILTER, SKUA_BITMAP, SKUA_RANGE_BITMAP, SKUA_INDEX_KINDS } skua_index_kind;

/* As in the table options: "bloom-filter". */
extern const char *const skua_index_kind_names[SKUA_INDEX_KINDS];

enum { SKUA_MOST_PACK_MEMBERS = 4096 };

/* One data file's index. */
typedef struct skua_pack_member {
    skua_file_id file;
    uint64_t meaning; /* of the column as it was read: the index is stale under another */
    uint64_t row_count;
    uint64_t size_bytes; /* as it was built, alone */

    /* Of a Bloom filter. */
    uint32_t rarity; /* one lookup in so many is a false positive */
    uint32_t hash_count;
    uint32_t block_count;
    uint32_t page_offset; /* of its blocks, in every page */
} skua_pack_member;

/* Of a pack of bitmaps. */
typedef struct skua_pack_page {
    uint64_t offset;
    uint64_t entries_before;
    uint64_t rows_before;
    skua_bytes first_key;
} skua_pack_page;

typedef struct skua_pack_head {
    SKUA_LIST(skua_pack_member) members;
    uint32_t page_count;
    uint64_t page_bytes;   /* of Bloom filters, whose pages are all alike */
    skua_pack_page *pages; /* of bitmaps; one more marks the end */
    const uint16_t *slots; /* a hash table of the members' numbers, from 1 */
    uint32_t slot_mask;
} skua_pack_head;

typedef struct skua_pack {
    uint64_t id; /* random: it names the file, and seeds the checksums */
    skua_index_kind kind;
    int32_t field_id;
    uint64_t size_bytes;
    uint64_t head_bytes;
    skua_bytes held;            /* those of its last bytes that need no read: none, the head, or all */
    const skua_pack_head *head; /* NULL until it is decoded */
    /* Of one that has just been built, if its pages did not stay in memory. */
    const struct skua_temp_file *spill;
    uint64_t spill_offset;
} skua_pack;
typedef SKUA_LIST(skua_pack) skua_packs;

SKUA_INLINE bool skua_pack_is_embedded(const skua_pack *pack) {
    return pack->held.size == pack->size_bytes;
}

/* `bytes` are the pack's last `head_bytes`, and must outlive the result. */
SKUA_MUST skua_status skua_pack_decode_head(skua_ctx *cx, skua_arena *arena, const skua_pack *pack, skua_bytes bytes,
                                            const skua_pack_head **out);
/* As the key of a map. */
SKUA_INLINE skua_bytes skua_file_id_bytes(const skua_file_id *file) {
    return (skua_bytes){(const uint8_t *)file, sizeof *file};
}
/* The member's number, or -1. */
int32_t skua_pack_find(const skua_pack_head *head, skua_file_id file);

/* Neighbouring pages: those from `first` up to `end`. */
typedef struct skua_page_span {
    uint32_t first;
    uint32_t end;
} skua_page_span;

/* `page` may be the count of pages. */
uint64_t skua_pack_page_offset(const skua_pack_head *head, uint32_t page);
/* `bytes` are those of the span. */
SKUA_MUST skua_status skua_pack_check_pages(skua_ctx *cx, const skua_pack *pack, skua_page_span span, skua_bytes bytes);
/* One of a checked span's pages, without its checksum. */
skua_bytes skua_pack_page_in(const skua_pack_head *head, skua_page_span span, skua_bytes bytes, uint32_t page);

/* A pack in the making. Set `pack`'s first three, and `bytes`. */
typedef struct skua_pack_output {
    skua_pack pack;
    skua_buffer bytes;
    /* Optional: is asked after each page, and may take all of `bytes` away. The head stays there. */
    SKUA_MUST skua_status (*drain)(skua_ctx *cx, struct skua_pack_output *output);
    size_t page_start; /* in `bytes` */
} skua_pack_output;

/* The page is what was added to `bytes` since the last. */
SKUA_MUST skua_status skua_pack_end_page(skua_ctx *cx, skua_pack_output *output);
/* Adds the head, and completes `pack`, which then holds what `bytes` does. */
SKUA_MUST skua_status skua_pack_end(skua_ctx *cx, skua_pack_output *output, const skua_pack_head *head);

/* Reads a pack's pages in ascending order, for a merge. */
typedef struct skua_pack_input {
    const skua_pack *pack; /* with its head */
    const int32_t *places; /* for each member, its number in the merged pack, or -1 */
    /* The bytes of a span, checked. They last until the next call. */
    SKUA_MUST skua_status (*read)(skua_ctx *cx, struct skua_pack_input *input, skua_page_span span, skua_bytes *out);
} skua_pack_input;
typedef SKUA_LIST(skua_pack_input *) skua_pack_inputs;
