/* table/writer.h: where the rows of a statement go when they do not go to its client.
 * Whoever makes a writer also finishes it, on the calling thread, after one run or several have fed it. */
#pragma once

#include "base/query.h"
#include "vector/vector.h"

typedef struct skua_writer skua_writer;

/* Workers share a writer; each has its own `local`. None of these may wait. */
typedef struct skua_writer_ops {
    /* For one worker at a time. They are numbered from 0, below `threads`, and a later run asks for the same again. */
    SKUA_MUST skua_status (*start)(skua_ctx *cx, skua_writer *writer, uint32_t worker, void **local);
    /* Always takes the batch, which is not empty and has the program's result columns, in any form and width.
     * It sets `*parked` if it has called `skua_park` too. */
    SKUA_MUST skua_status (*write)(skua_ctx *cx, skua_arena *scratch, void *local, const skua_batch *in, bool *parked);
} skua_writer_ops;

struct skua_writer {
    const skua_writer_ops *ops;
};
