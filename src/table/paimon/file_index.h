/* paimon/file_index.h: Paimon's own indexes of a data file, as the file scan asks them. */
#pragma once

#include "table/paimon/paths.h"
#include "table/paimon/walk.h"

/* What one scan would ask of the indexes of one of the table's own columns. */
typedef struct skua_paimon_asked_column {
    skua_column_id id;
    const skua_paimon_column *column;
    bool has_list;  /* a test that lists values */
    bool has_range; /* any other */
    bool is_order;  /* of a top-N */
} skua_paimon_asked_column;

typedef struct skua_paimon_asking {
    SKUA_LIST(skua_paimon_asked_column) columns;
    bool opens_files; /* some schema's options give one of them an index that is worth a request */
    skua_counters *counters;
} skua_paimon_asking;

/* It has no columns if indexes are turned off. */
const skua_paimon_asking *skua_paimon_asking_of(const skua_ctx *cx, skua_arena *arena,
                                                const skua_paimon_metadata *metadata, const skua_scan_request *request,
                                                skua_index_tests tests);

/* NULL if it has none worth asking. The result keeps nothing of the entry. */
skua_file_index *skua_paimon_file_index_new(skua_arena *arena, const skua_paimon_asking *asking,
                                            const skua_paimon_file *file, const skua_paimon_place *place);
/* After its rows were chosen, and while that arena lasts: NULL, or why an index of an asked column was not used. */
const char *skua_paimon_file_index_note(const skua_file_index *index);
