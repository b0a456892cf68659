/* scan/window.h: up to one batch of a row group's rows, of which fewer and fewer stay alive.
 * A column is decoded when it is first asked for, for the rows alive then, and never again: later it is only thinned.
 * A window belongs to one worker. */
#pragma once

#include "format/parquet/reader.h"
#include "table/scan/row_group.h"

typedef struct skua_window {
    skua_row_group *group;
    int64_t first_row;    /* in the group; with `group->first_row` and `alive` it gives each row's place in the file */
    skua_selection alive; /* counted from `first_row` */
    skua_vector *vectors; /* for each of the spec's columns; of the alive rows after `skua_window_fetch` */
    int64_t loading_ns;   /* only grows: the time that went into reading chunks and decompressing pages */

    skua_arena *arena;
    struct skua_window_column *columns;
    uint32_t column_count;
    skua_avro_rows *avro; /* NULL before the first Avro file */
    skua_vector *avro_vectors;
    uint64_t avro_generation;
    skua_decompressor decompressor;
    int64_t share_first_row;
    uint64_t generation; /* grows whenever `alive` changes */
    uint64_t first_generation;
    const uint32_t **kept; /* for each generation of this window, the positions that lived on into the next */
} skua_window;

/* Its buffers are released with `arena`. */
skua_window *skua_window_new(skua_arena *arena, const skua_scan_spec *spec);

/* The worker reads `group` from `first_row` on, until `skua_window_leave` says where it stopped. */
void skua_window_enter(skua_window *window, skua_row_group *group, int64_t first_row);
SKUA_MUST skua_status skua_window_leave(skua_ctx *cx, skua_window *window, int64_t end_row);

/* Moves forward, to `count` rows that are all alive. */
void skua_window_move(skua_window *window, int64_t first_row, uint32_t count);
/* After a failure: forgets what was read of this window, whose `count` rows are all alive again. */
void skua_window_start_over(skua_window *window, uint32_t count);
/* Keeps some of the alive rows; at most once for each filter and slot, and twice more for deletes. */
void skua_window_keep(skua_arena *scratch, skua_window *window, skua_selection kept);
/* Brings these of `vectors` up to date. Some row must be alive. */
SKUA_MUST skua_status skua_window_fetch(skua_ctx *cx, skua_arena *scratch, skua_window *window, skua_positions columns);
