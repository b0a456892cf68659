/* csv/options.h: what a call of read_csv or sniff_csv says about its files. Whatever it leaves open is guessed. */
#pragma once

#include "format/csv/records.h"
#include "table/files/file_set.h"
#include "table/files/text_encoding.h"
#include "table/files/text_guess.h"

typedef struct skua_csv_options {
    skua_csv_rules rules; /* without a width, and with only the syntax that is given */
    bool has_quote;
    bool has_escape;
    bool knows_quoted_nulls;
    bool knows_initial_spaces;
    bool knows_empty_rows;
    bool knows_header;
    bool has_header;
    int64_t skipped_lines; /* negative: not given */
    int64_t sample_rows;   /* negative: all */
    bool has_sample_rows;
    bool is_all_text;
    skua_encoding encoding;
    skua_text_options values;
    SKUA_LIST(const char *) names; /* of the first columns */
    skua_fields types;             /* a field without a name goes by its position */
    bool lists_every_column;
    skua_fields target;        /* as in the set of files */
    skua_fields stored_target; /* without the columns that folders give */
} skua_csv_options;

/* Ends with NULL. */
extern const char *const skua_csv_option_names[];

SKUA_MUST skua_status skua_csv_options_read(skua_ctx *cx, skua_arena *arena, const skua_table_name *call,
                                            skua_csv_options *out);
/* For a set with a target: what was left open is then not guessed, but is such that no value is lost. */
void skua_csv_options_aim(skua_arena *arena, const skua_file_set *set, skua_csv_options *options);
