#include "format/zstd/decoder.h"

#include "format/zstd/tables.h"

typedef struct frame {
    const skua_ctx *cx;
    skua_zstd_workspace *workspace;
    skua_sequence_run run;
    bool has_huffman_table;
    bool has_sequence_tables;
} frame;

static bool take(skua_bytes *input, size_t size, skua_bytes *out) {
    if (size > input->size)
        return false;
    *out = (skua_bytes){input->data, size};
    *input = (skua_bytes){input->data + size, input->size - size};
    return true;
}

static bool take_number(skua_bytes *input, size_t size, uint64_t *out) {
    skua_bytes bytes;
    *out = size > 0 ? skua_load_u64(input->data) << (64 - 8 * size) >> (64 - 8 * size) : 0;
    return take(input, size, &bytes);
}

/* ---- Literals ---- */

typedef struct literals {
    enum { STORED, REPEATED, CODED, CODED_AS_BEFORE } kind;
    size_t count;
    size_t stream_count;
    skua_bytes bytes;
} literals;

static bool take_literals(skua_bytes *block, literals *out) {
    static const uint8_t plain_header_sizes[] = {1, 2, 1, 3}, coded_header_sizes[] = {3, 3, 4, 5};
    unsigned format = block->data[0] >> 2 & 3;
    *out = (literals){.kind = block->data[0] & 3, .stream_count = format == 0 ? 1 : SKUA_HUFFMAN_STREAMS};
    size_t header_size = (out->kind < CODED ? plain_header_sizes : coded_header_sizes)[format];
    uint64_t header;
    if (!take_number(block, header_size, &header))
        return false;
    if (out->kind < CODED) {
        out->count = header >> (header_size == 1 ? 3 : 4);
        return take(block, out->kind == STORED ? out->count : 1, &out->bytes);
    }
    size_t width = header_size * 4 - 2;
    out->count = (header >> 4) & ((1U << width) - 1);
    return take(block, header >> (4 + width), &out->bytes);
}

static bool split_streams(skua_bytes bytes, size_t count, skua_bytes *streams) {
    skua_bytes sizes;
    if (!take(&bytes, 2 * (count - 1), &sizes))
        return false;
    for (size_t index = 0; index + 1 < count; index++)
        if (!take(&bytes, skua_load_u32(sizes.data + 2 * index) & UINT16_MAX, &streams[index]))
            return false;
    streams[count - 1] = bytes;
    return true;
}

/* A group takes a little longer to look up than one code, and their table as long to make as some thousands. */
static bool are_groups_worthwhile(const skua_huffman_table *table, size_t literal_count) {
    enum { BREAK_EVEN_PERCENT = 15, TABLE_IN_LITERALS = 12000 };
    return table->pair_percent > BREAK_EVEN_PERCENT &&
           literal_count * (table->pair_percent - BREAK_EVEN_PERCENT) > TABLE_IN_LITERALS * 100;
}

static bool decode_literals(frame *f, literals stored, uint8_t *out) {
    const skua_huffman_kernels *kernels = SKUA_KERNELS(f->cx, huffman);
    skua_huffman_table *table = &f->workspace->huffman;
    if (stored.kind == STORED)
        memcpy(out, stored.bytes.data, stored.count);
    if (stored.kind == REPEATED)
        memset(out, stored.bytes.data[0], stored.count);
    if (stored.kind < CODED)
        return true;
    if (stored.kind == CODED)
        f->has_huffman_table = skua_zstd_read_huffman_table(&stored.bytes, table);
    skua_bytes streams[SKUA_HUFFMAN_STREAMS];
    if (!f->has_huffman_table || !split_streams(stored.bytes, stored.stream_count, streams))
        return false;
    if (!table->has_groups && are_groups_worthwhile(table, stored.count))
        kernels->group(table);
    return kernels->decode(table, streams, stored.stream_count, out, stored.count);
}

/* ---- Blocks ---- */

static bool take_sequence_count(skua_bytes *block, uint32_t *out) {
    uint64_t first, rest;
    if (!take_number(block, 1, &first) || !take_number(block, first < 128 ? 0 : first < 255 ? 1 : 2, &rest))
        return false;
    *out = (uint32_t)(first < 128 ? first : first < 255 ? (first - 128) << 8 | rest : rest + 0x7F00);
    return true;
}

static bool take_sequence_tables(frame *f, skua_bytes *block) {
    enum { AS_BEFORE = 3 };
    uint64_t modes;
    if (!take_number(block, 1, &modes) || modes % 4 != 0)
        return false;
    for (skua_sequence_field field = 0; field < SKUA_SEQUENCE_FIELDS; field++) {
        unsigned mode = (modes >> (6 - 2 * field)) % 4;
        if (mode == AS_BEFORE ? !f->has_sequence_tables
                              : !skua_zstd_read_sequence_table(block, field, mode, &f->workspace->sequences))
            return false;
    }
    f->has_sequence_tables = true;
    return true;
}

static bool decode_block(frame *f, skua_bytes block) {
    skua_sequence_run *run = &f->run;
    literals stored;
    if (!take_literals(&block, &stored) || stored.count > (size_t)(run->end - run->out) ||
        !take_sequence_count(&block, &run->count))
        return false;
    if (run->count == 0) {
        run->out += stored.count;
        return block.size == 0 && decode_literals(f, stored, run->out - stored.count);
    }
    if (!decode_literals(f, stored, f->workspace->literals) || !take_sequence_tables(f, &block))
        return false;
    run->stream = block;
    run->literals = f->workspace->literals;
    if (!SKUA_KERNELS(f->cx, sequences)->run(run))
        return false;
    size_t taken = (size_t)(run->literals - f->workspace->literals), rest = stored.count - taken;
    if (taken > stored.count || run->out > run->enough)
        return taken <= stored.count;
    if (rest > (size_t)(run->end - run->out))
        return false;
    memcpy(run->out, run->literals, rest);
    run->out += rest;
    return true;
}

static bool decode_next_block(frame *f, skua_bytes *input, bool *is_last) {
    enum { STORED_BLOCK, REPEATED_BYTE, COMPRESSED_BLOCK };
    uint64_t header;
    skua_bytes block;
    if (!take_number(input, 3, &header))
        return false;
    size_t kind = header >> 1 & 3, size = header >> 3;
    *is_last = header & 1;
    if (kind > COMPRESSED_BLOCK || size > SKUA_ZSTD_BLOCK_BYTES ||
        !take(input, kind == REPEATED_BYTE ? 1 : size, &block))
        return false;
    if (kind == COMPRESSED_BLOCK)
        return decode_block(f, block);
    if (size > (size_t)(f->run.end - f->run.out))
        return false;
    if (kind == STORED_BLOCK)
        memcpy(f->run.out, block.data, size);
    else
        memset(f->run.out, block.data[0], size);
    f->run.out += size;
    return true;
}

static bool take_frame_header(skua_bytes *input, size_t size) {
    enum { ONE_SEGMENT = 0x20, DECLINED_FLAGS = 0x0F };
    uint64_t magic, flags, window, stated;
    if (!take_number(input, 4, &magic) || magic != 0xFD2FB528 || !take_number(input, 1, &flags) ||
        flags & DECLINED_FLAGS || !take_number(input, !(flags & ONE_SEGMENT), &window))
        return false;
    size_t width = flags >> 6 ? 1U << (flags >> 6) : (flags & ONE_SEGMENT) != 0;
    return take_number(input, width, &stated) && (width == 0 || stated + (width == 2 ? 256 : 0) == size);
}

size_t skua_zstd_decode(const skua_ctx *cx, skua_zstd_workspace *workspace, skua_bytes input, uint8_t *output,
                        size_t size, size_t wanted) {
    frame f = {cx,
               workspace,
               {.tables = &workspace->sequences, .first = output, .enough = output + wanted, .offsets = {1, 4, 8}}};
    f.run.out = output;
    if (!take_frame_header(&input, size))
        return 0;
    bool is_last = false;
    while (!is_last && f.run.out <= f.run.enough) {
        f.run.end = f.run.out + SKUA_MIN(size - (size_t)(f.run.out - output), SKUA_ZSTD_BLOCK_BYTES);
        if (!decode_next_block(&f, &input, &is_last))
            return 0;
    }
    bool is_sound = f.run.out > f.run.enough || (f.run.out == output + size && input.size == 0);
    return is_sound ? (size_t)(f.run.out - output) : 0;
}
