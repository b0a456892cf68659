/* kernel/sequences.h: decodes and carries out the sequences of one zstd block (RFC 8878). Its stream is not trusted.
 * A column makes a sequence of nearly every value, and their shapes alternate at random. So each block gets the loop
 * that has no branch for what its tables say is common. */
#pragma once

#include "kernel/isa.h"

enum { SKUA_ZSTD_BLOCK_BYTES = 128 * 1024, SKUA_ZSTD_MOST_STATES = 512, SKUA_ZSTD_LARGEST_OFFSET_CODE = 30 };
/* In the order of the format's headers. */
typedef enum { SKUA_LITERAL_LENGTHS, SKUA_OFFSETS, SKUA_MATCH_LENGTHS, SKUA_SEQUENCE_FIELDS } skua_sequence_field;

/* From the low byte up: how many bits to read for the next state; the code; and, in two bytes, what to add to those
 * bits for that state's index. An offset's code is its count of bits, and comes first. */
typedef uint32_t skua_fse_state;
/* Added to the code of a match, which for a short one gives the place of its last byte. */
enum { SKUA_MATCH_CODE_BIAS = 2 };

/* Nearly all literals and matches fit in 16 bytes; or the matches in 32; or neither. */
typedef enum { SKUA_NARROW_SEQUENCES, SKUA_WIDE_SEQUENCES, SKUA_LONG_SEQUENCES } skua_sequence_size;

typedef struct skua_sequence_tables {
    skua_fse_state states[SKUA_SEQUENCE_FIELDS * SKUA_ZSTD_MOST_STATES];
    uint8_t accuracy[SKUA_SEQUENCE_FIELDS];
    skua_sequence_size literal_size;
    skua_sequence_size match_size;
    bool has_mixed_offsets; /* neither new ones nor the latest are nearly all */
} skua_sequence_tables;

typedef struct skua_sequence_run {
    const skua_sequence_tables *tables;
    skua_bytes stream;     /* 8 readable bytes precede it */
    const uint8_t *first;  /* of the frame's output */
    const uint8_t *end;    /* of the room for this block, which is at most SKUA_ZSTD_BLOCK_BYTES */
    const uint8_t *enough; /* it may stop once it has passed this */

    /* These move on. */
    uint32_t count;
    uint8_t *out;
    const uint8_t *literals; /* as many bytes are readable as there is room, and SKUA_PADDING more */
    size_t offsets[3];
} skua_sequence_run;

typedef struct skua_sequences_kernels {
    /* False if the stream is damaged. The caller checks that it had as many literals as were taken. */
    bool (*run)(skua_sequence_run *run);
} skua_sequences_kernels;

SKUA_DECLARE_KERNELS(sequences);
