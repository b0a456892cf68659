#include "table/files/text_scan.h"

#include "base/system.h"

enum { LIKELY_COMPRESSION_RATIO = 4, MOST_WORKERS = 1024, MOST_RANGES_AHEAD = 64 };

/* A file that has been opened and has not ended. */
typedef struct open_file {
    uint32_t file;
    skua_text_stream *stream;
    bool is_taken;
    uint64_t stored_bytes_counted;
    struct open_file *next;
} open_file;

typedef struct text_scan {
    skua_scan base;
    skua_text_table *table;
    const skua_scan_request *request;
    skua_positions fields; /* of the output */
    skua_signal signal;    /* a read has completed, or a file is no longer taken */
    _Atomic uint64_t stored_bytes;
    _Atomic uint64_t stored_bytes_done;

    skua_mutex lock; /* guards the rest */
    skua_arena *arena;
    bool is_listed;
    skua_positions files;
    uint32_t files_opened;
    open_file *first_open;
    uint64_t open_depth; /* of their streams together */
} text_scan;

typedef struct worker {
    text_scan *scan;
    void *reader;
    uint32_t file;
    skua_text_block block;
    skua_bytes rest;
} worker;

static void release_block(void *block) {
    skua_text_block_release(block);
}

static skua_status start(skua_ctx *cx, skua_arena *arena, skua_scan *base, void **local) {
    text_scan *scan = SKUA_CONTAINER(base, text_scan, base);
    worker *self = SKUA_NEW(arena, worker);
    self->scan = scan;
    self->reader = scan->table->format->start(arena, scan->table, scan->fields);
    self->block.buffer = skua_buffer_for(cx);
    skua_arena_defer(arena, release_block, &self->block);
    *local = self;
    return SKUA_OK;
}

static skua_status list_files(skua_ctx *cx, text_scan *scan) {
    const skua_text_table *table = scan->table;
    scan->is_listed = true;
    skua_positions kept;
    SKUA_TRY(skua_file_set_prune(cx, scan->arena, &table->set, &table->base.schema, scan->request, &kept));
    SKUA_EACH(file, kept) {
        if (!table->files[*file].cut) /* `prepare_scan` ruled it out */
            continue;
        SKUA_PUSH(scan->arena, &scan->files, *file);
        scan->stored_bytes += table->files[*file].size;
    }
    return SKUA_OK;
}

static void open_next_file(skua_ctx *cx, text_scan *scan, open_file **link) {
    open_file *opened = *link = SKUA_NEW(scan->arena, open_file);
    opened->file = scan->files.items[scan->files_opened++];
    opened->stream = skua_text_stream_new(cx, scan->arena, &scan->table->files[opened->file], &scan->signal,
                                          scan->request->counters);
    scan->open_depth += skua_text_stream_depth(opened->stream);
    SKUA_COUNT(cx, scan->request->counters, files_scanned, 1);
}

static bool wants_all_rows(const text_scan *scan) {
    return scan->request->row_limit < 0;
}

static bool should_open_ahead(skua_ctx *cx, const text_scan *scan) {
    return scan->files_opened < scan->files.count && wants_all_rows(scan) &&
           scan->table->files[scan->files.items[scan->files_opened]].is_remote &&
           scan->open_depth < SKUA_MIN(skua_text_ranges_that_fit(cx), (uint64_t)MOST_RANGES_AHEAD);
}

static skua_status open_remote_files_ahead(skua_ctx *cx, text_scan *scan) {
    for (open_file **link = &scan->first_open; should_open_ahead(cx, scan); link = &(*link)->next) {
        if (*link)
            continue;
        open_next_file(cx, scan, link);
        SKUA_TRY(skua_text_stream_read_ahead(cx, (*link)->stream, true));
    }
    return SKUA_OK;
}

/* Takes the first open file that is free, or else opens the next. */
static skua_status take_file(skua_ctx *cx, text_scan *scan, open_file **out, skua_pull *pull) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&scan->lock);
    if (!scan->is_listed)
        SKUA_TRY(list_files(cx, scan));
    SKUA_TRY(open_remote_files_ahead(cx, scan));
    open_file **link = &scan->first_open;
    while (*link && (*link)->is_taken)
        link = &(*link)->next;
    if (!*link && scan->files_opened < scan->files.count)
        open_next_file(cx, scan, link);
    *out = *link;
    if (*out)
        (*out)->is_taken = true;
    *pull = *out ? SKUA_PULL_READY : scan->first_open ? SKUA_PULL_BLOCKED : SKUA_PULL_DONE;
    return SKUA_OK;
}

static void put_back(text_scan *scan, open_file *file, bool has_ended) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&scan->lock);
    uint64_t taken = skua_text_stream_traits(file->stream).stored_bytes_taken;
    scan->stored_bytes_done += taken - file->stored_bytes_counted;
    file->stored_bytes_counted = taken;
    file->is_taken = false;
    open_file **link = &scan->first_open;
    while (*link != file)
        link = &(*link)->next;
    if (has_ended) {
        *link = file->next;
        scan->open_depth -= skua_text_stream_depth(file->stream);
    }
}

/* A file whose sample was ASCII may turn out to be Windows-1252. */
static skua_status enter_block(skua_ctx *cx, worker *self) {
    skua_text_table *table = self->scan->table;
    skua_text_block *block = &self->block;
    bool is_windows_1252 = false;
    SKUA_TRY(skua_text_block_check(cx, block, &table->files[self->file], &is_windows_1252));
    if (is_windows_1252) {
        skua_text_table_find(table, self->file, SKUA_FOUND_WINDOWS_1252);
        SKUA_SCOPED(skua_buffer) encoded = block->buffer;
        block->buffer = skua_buffer_for(cx);
        SKUA_TRY(skua_encoding_decode(cx, SKUA_WINDOWS_1252, &block->text, &block->buffer));
        block->text = skua_buffer_bytes(&block->buffer);
    }
    self->rest = block->text;
    return SKUA_OK;
}

static skua_status next_block(skua_ctx *cx, worker *self, skua_pull *pull) {
    text_scan *scan = self->scan;
    for (;;) {
        uint64_t seen = skua_signal_version(&scan->signal);
        open_file *file = NULL;
        SKUA_TRY(take_file(cx, scan, &file, pull));
        if (*pull == SKUA_PULL_DONE)
            return SKUA_OK;
        if (file) {
            SKUA_TRY(skua_text_stream_next(cx, file->stream, &self->block, pull));
            put_back(scan, file, *pull == SKUA_PULL_DONE);
            if (*pull != SKUA_PULL_BLOCKED) /* or the read that it waits for will */
                skua_signal_notify(&scan->signal);
            SKUA_TRY(skua_text_stream_read_ahead(cx, file->stream, wants_all_rows(scan)));
            self->file = file->file;
        }
        if (*pull == SKUA_PULL_BLOCKED) {
            skua_park(cx, &scan->signal, seen);
            return SKUA_OK;
        }
        if (*pull == SKUA_PULL_READY)
            return enter_block(cx, self);
    }
}

static skua_status next(skua_ctx *cx, skua_arena *scratch, void *local, skua_batch *out, skua_pull *pull) {
    worker *self = local;
    const text_scan *scan = self->scan;
    const skua_text_table *table = scan->table;
    *pull = SKUA_PULL_READY;
    if (self->rest.size == 0)
        SKUA_TRY(next_block(cx, self, pull));
    if (*pull != SKUA_PULL_READY)
        return SKUA_OK;
    SKUA_TRY(table->format->read(cx, scratch, self->reader, self->file, &self->block, &self->rest, out));
    for (uint32_t column = 0; column < scan->fields.count; column++) {
        int32_t id = table->base.schema.items[scan->fields.items[column]].id;
        if (id >= 0)
            out->columns[column] = skua_vector_constant(&table->set.files.items[self->file].values[id]);
    }
    SKUA_COUNT(cx, scan->request->counters, rows_scanned, out->count);
    return SKUA_OK;
}

static double progress(const skua_scan *base) {
    const text_scan *scan = SKUA_CONTAINER(base, const text_scan, base);
    uint64_t total = scan->stored_bytes;
    return total ? (double)scan->stored_bytes_done / (double)total : 0;
}

skua_status skua_text_scan_open(skua_ctx *cx, skua_arena *arena, skua_table *base, const skua_scan_request *request,
                                skua_scan **out) {
    static const skua_scan_ops ops = {.start = start, .next = next, .progress = progress};
    skua_text_table *table = SKUA_CONTAINER(base, skua_text_table, base);
    uint64_t stored_bytes = 0;
    for (uint32_t file = 0; file < table->set.files.count; file++)
        stored_bytes += table->files[file].size;
    uint64_t likely_blocks = stored_bytes * LIKELY_COMPRESSION_RATIO / SKUA_TEXT_BLOCK_BYTES;
    if (request->row_limit >= 0 && request->row_limit <= SKUA_BATCH_ROWS)
        likely_blocks = 0; /* other workers would only fetch blocks that nobody wants */
    text_scan *scan = SKUA_NEW(arena, text_scan);
    scan->base = (skua_scan){.ops = &ops, .max_workers = (uint32_t)SKUA_MIN(likely_blocks + 1, (uint64_t)MOST_WORKERS)};
    scan->table = table;
    scan->request = request;
    scan->arena = arena;
    SKUA_EACH(output, request->output)
        SKUA_EACH(column, request->columns)
            if (column->column == *output)
                SKUA_PUSH(arena, &scan->fields, column->field);
    *out = &scan->base;
    return SKUA_OK;
}
