/* zstd/decoder.h: decodes one zstd frame whose size is known, as Parquet's pages are (RFC 8878).
 * It declines what pages do not have: dictionaries, checksums, several frames, and damage. Those are for the library.
 */
#pragma once

#include "kernel/huffman.h"
#include "kernel/sequences.h"

/* It needs no start, and keeps nothing between frames. */
typedef struct skua_zstd_workspace {
    skua_sequence_tables sequences;
    skua_huffman_table huffman;
    uint8_t literals[SKUA_ZSTD_BLOCK_BYTES + SKUA_PADDING];
} skua_zstd_workspace;

/* Writes at least the first `wanted` of the frame's `size` bytes, and gives how many. 0 if it declines.
 * SKUA_PADDING readable bytes follow the input. */
size_t skua_zstd_decode(const skua_ctx *cx, skua_zstd_workspace *workspace, skua_bytes input, uint8_t *output,
                        size_t size, size_t wanted);
