/* csv/sniff.h: all that is known about a call's CSV files before they are scanned: for each its encoding, layout,
 * header and columns, and for all together the columns united by name.
 * It reads a sample of each file on the calling thread, a block at a time, and does not change once a scan has begun.
 * Where folders partition the files, the first and last give the columns, and others are sampled if a scan needs them.
 */
#pragma once

#include "table/files/csv/options.h"
#include "table/files/text_scan.h"

enum { SKUA_CSV_NO_FIELD = UINT32_MAX };

/* Findings. The last two are noted only where quoted NULLs are presumed. */
enum {
    SKUA_FOUND_EMPTY_ROW = SKUA_FOUND_BY_FORMAT,
    SKUA_FOUND_QUOTED_NULL = SKUA_FOUND_BY_FORMAT << 1, /* in a column of text */
    SKUA_FOUND_BARE_NULL = SKUA_FOUND_BY_FORMAT << 2
};

typedef struct skua_csv_column_info {
    const char *name;
    uint32_t field; /* in the united schema, or SKUA_CSV_NO_FIELD */
    skua_type given_type;
    bool is_required; /* this and the next are only for a target's column */
    bool has_three_places;
    skua_text_guess guess;
    const char *odd_text; /* one of a few that keep it from having another type; or NULL */
    bool is_settled;
    skua_text_column reading;
} skua_csv_column_info;

typedef struct skua_csv_file {
    skua_csv_rules rules;
    skua_text_traits traits;
    uint64_t leading_lines; /* before the table */
    bool has_title;
    bool may_start_with_title;
    bool has_rival_delimiter;
    bool has_header;
    bool has_separator_line;     /* noted only under a target */
    bool has_doubtful_first_row; /* under a target: it would do as a header and as values */
    bool ends_with_total;        /* known only if the sample reached the end */
    bool has_empty_rows;         /* in the sample */
    bool presumes_quoted_nulls;  /* because the sample quotes all its text */
    SKUA_LIST(skua_csv_column_info) columns;
    uint64_t sampled_rows;
    double row_estimate;
} skua_csv_file;

typedef struct skua_csv_table {
    skua_text_table text; /* with the stored columns and the notices, but not yet finished */
    skua_csv_options options;
    skua_csv_file *files; /* one that is not sampled has no columns */
    uint32_t evidence;    /* the readings that the files behind the schema prove */
} skua_csv_table;

SKUA_MUST skua_status skua_csv_sniff(skua_ctx *cx, skua_arena *arena, const skua_table_name *call, bool samples_all,
                                     skua_csv_table *out);
/* Samples a file that `skua_csv_sniff` left out, and fits its columns to the schema. */
SKUA_MUST skua_status skua_csv_sniff_late(skua_ctx *cx, skua_csv_table *table, uint32_t index);

/* Raises the notices of a file's sample, and those of its findings. */
void skua_csv_tell_guesses(skua_csv_table *table, uint32_t index);
void skua_csv_tell_findings(skua_text_table *text, uint32_t index, uint32_t findings);

/* One file, but for what its columns settle on. It leaves `text` ready to give the rows under the header. */
SKUA_MUST skua_status skua_csv_sample_file(skua_ctx *cx, skua_arena *arena, const skua_csv_options *options,
                                           skua_text_file *text, skua_csv_file *out);
/* The readings that a file's columns prove. */
uint32_t skua_csv_evidence(const skua_csv_file *file);
/* The readings that need no proof in such a file. */
uint32_t skua_csv_presumption(const skua_csv_file *file, const skua_csv_column_info *column);
