/* paimon/keys.h: values as Paimon's file indexes hold them, and what is asked of such an index. */
#pragma once

#include "base/query.h"
#include "format/paimon/java_input.h"

/* Keys order by `number`, and then by `text`. Text and binary have the number 0, and all else has no text. */
typedef struct skua_paimon_key {
    skua_i128 number;
    skua_bytes text;
} skua_paimon_key;

typedef struct skua_paimon_span {
    skua_paimon_key low;
    skua_paimon_key high;
    bool includes_low;
    bool includes_high;
} skua_paimon_span;

typedef struct skua_paimon_question {
    SKUA_LIST(skua_paimon_span) spans; /* both of their ends ascend */
    bool passes_null;
} skua_paimon_question;

/* One index of one column of a data file. Paimon gives it no checksum, so a reader finds only such damage as breaks
 * its form: that is SKUA_DATA_CORRUPTED. An unknown version is SKUA_NOT_SUPPORTED. */
typedef struct skua_paimon_index {
    skua_bytes bytes;
    skua_paimon_type type;
    int64_t row_count;
} skua_paimon_index;

/* Sets the bits, which are clear, of just the rows that pass. */
typedef skua_status skua_paimon_row_marker(skua_ctx *cx, skua_arena *scratch, const skua_paimon_index *index,
                                           const skua_paimon_question *question, uint64_t *bits);

/* Numbers in the order of SQL: the two zeros are one, and so are all NaNs, above the rest. A FLOAT is widened first. */
int64_t skua_paimon_number_of_double(double value);
double skua_paimon_double_of_number(int64_t number);

skua_paimon_key skua_paimon_key_read(skua_java_input *in, skua_paimon_type type);
int skua_paimon_key_compare(const skua_paimon_key *a, const skua_paimon_key *b);
/* Whether some key from `low` to `high` may pass; for one key, whether it does. `high` may be NULL, for no end. */
bool skua_paimon_question_meets(const skua_paimon_question *question, const skua_paimon_key *low,
                                const skua_paimon_key *high);

/* True only if every key from `low` to `high` passes. */
bool skua_paimon_question_covers(const skua_paimon_question *question, const skua_paimon_key *low,
                                 const skua_paimon_key *high);

/* For readers. */
SKUA_MUST skua_status skua_paimon_index_check(skua_ctx *cx, bool is_sound);
/* Takes the byte that states a version. */
SKUA_MUST skua_status skua_paimon_index_version(skua_ctx *cx, skua_java_input *in, int64_t newest, int64_t *out);
