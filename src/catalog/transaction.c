#include "catalog/transaction.h"

#include "io/access.h"
#include "table/iceberg/document.h"
#include "table/iceberg/properties.h"
#include "table/iceberg/write/fate.h"

struct skua_held_table {
    skua_transaction *transaction;
    skua_catalog *catalog; /* the real one */
    const char *schema;
    const char *name;
    skua_iceberg_source base; /* without a root while there is no such table */
    skua_arena *base_arena;
    bool creates;
    uint32_t step_count;
    const skua_json *root; /* with the steps; NULL until somebody wants it */
    skua_arena *root_arena;
};

/* A table's creation, some updates, or a change and the updates that it has come to on the table's base. */
typedef struct step {
    skua_held_table *table;
    bool creates;
    skua_change *change;
    skua_arena arena;
    skua_updates updates;
    skua_file_log log;
} step;

typedef struct held_catalog {
    skua_catalog base;
    skua_transaction *transaction;
    skua_catalog *real;
} held_catalog;

struct skua_transaction {
    skua_arena arena;
    bool spans_queries;
    bool keeps_files; /* it was committed, or may have been */
    skua_mutex mutex; /* for those who load tables side by side */
    SKUA_LIST(held_catalog *) catalogs;
    SKUA_LIST(skua_held_table *) tables;
    SKUA_LIST(step) steps;
    SKUA_LIST(skua_arena *) retired; /* of roots that the statement may still read */
};

skua_transaction *skua_transaction_begin(skua_budget *budget, bool spans_queries) {
    skua_arena arena = {.budget = budget};
    skua_transaction *transaction = SKUA_NEW(&arena, skua_transaction);
    *transaction = (skua_transaction){arena, spans_queries};
    return transaction;
}

/* ---- Tables ---- */

static void retire(skua_transaction *transaction, skua_arena *arena) {
    if (arena)
        SKUA_PUSH(&transaction->arena, &transaction->retired, arena);
}

static void forget_root(skua_held_table *table) {
    retire(table->transaction, table->root_arena);
    table->root = NULL;
    table->root_arena = NULL;
}

void skua_transaction_end_statement(skua_transaction *transaction) {
    SKUA_EACH(arena, transaction->retired)
        skua_arena_release(*arena);
    transaction->retired.count = 0;
}

static skua_arena *new_arena(skua_transaction *transaction) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&transaction->mutex);
    return skua_arena_child(&transaction->arena);
}

static skua_status keep_json(skua_ctx *cx, skua_arena *arena, skua_bytes text, const skua_json **out) {
    uint8_t *copy;
    SKUA_TRY(skua_arena_alloc(cx, arena, text.size, 1, (void *)&copy));
    return skua_iceberg_parse_json(cx, arena, (skua_bytes){memcpy(copy, text.data, text.size), text.size}, out);
}

/* What a catalog gives may lie in a cache of the query's own. */
static skua_status keep_source(skua_ctx *cx, skua_arena *arena, skua_iceberg_source *source) {
    skua_access_keep(arena, source->file.access);
    source->file.path = skua_arena_copy_text(arena, source->file.path);
    return keep_json(cx, arena, (skua_bytes){(const uint8_t *)source->root->text, source->root->length}, &source->root);
}

static skua_status locate(skua_ctx *cx, const skua_held_table *table, skua_arena *arena, skua_iceberg_source *out) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    bool copies = table->transaction->spans_queries;
    SKUA_TRY(table->catalog->ops->changes->locate_table(cx, copies ? &scratch : arena, table->catalog, table->schema,
                                                        table->name, out));
    return copies && out->root ? keep_source(cx, arena, out) : SKUA_OK;
}

static void set_base(skua_held_table *table, skua_iceberg_source base, skua_arena *arena) {
    retire(table->transaction, table->base_arena);
    forget_root(table);
    table->base = base;
    table->base_arena = arena;
}

static skua_held_table *find_or_add(held_catalog *catalog, const char *schema, const char *name, bool *exists) {
    skua_transaction *transaction = catalog->transaction;
    SKUA_SCOPED(skua_guard) guard = skua_lock(&transaction->mutex);
    SKUA_EACH(known, transaction->tables) {
        skua_held_table *table = *known;
        *exists = table->base.root;
        if (table->catalog == catalog->real && strcmp(table->schema, schema) == 0 && strcmp(table->name, name) == 0)
            return table;
    }
    skua_held_table *table = SKUA_NEW(&transaction->arena, skua_held_table);
    *table = (skua_held_table){transaction, catalog->real, skua_arena_copy_text(&transaction->arena, schema),
                               skua_arena_copy_text(&transaction->arena, name)};
    SKUA_PUSH(&transaction->arena, &transaction->tables, table);
    *exists = false;
    return table;
}

static skua_status hold(skua_ctx *cx, held_catalog *catalog, const char *schema, const char *name,
                        skua_held_table **out) {
    bool exists;
    skua_held_table *table = *out = find_or_add(catalog, schema, name, &exists);
    if (exists)
        return SKUA_OK;
    skua_arena *arena = new_arena(catalog->transaction);
    skua_iceberg_source source;
    SKUA_TRY(locate(cx, table, arena, &source));
    SKUA_SCOPED(skua_guard) guard = skua_lock(&catalog->transaction->mutex);
    if (!table->base.root) /* or another thread was faster */
        set_base(table, source, arena);
    *out = table->base.root ? table : NULL;
    return SKUA_OK;
}

static skua_updates updates_of(skua_arena *arena, const skua_held_table *table) {
    skua_updates all = {0};
    SKUA_EACH(each, table->transaction->steps)
        for (uint32_t index = 0; each->table == table && index < each->updates.count; index++)
            SKUA_PUSH(arena, &all, each->updates.items[index]);
    return all;
}

static skua_status make_root(skua_ctx *cx, skua_held_table *table) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    SKUA_SCOPED(skua_buffer) text = skua_buffer_for(cx);
    skua_updates updates = updates_of(&scratch, table);
    if (updates.count == 0) {
        table->root = table->base.root;
        return SKUA_OK;
    }
    SKUA_TRY(skua_iceberg_apply_updates(cx, table->base.root, NULL, updates, &text));
    forget_root(table);
    table->root_arena = skua_arena_child(&table->transaction->arena);
    return keep_json(cx, table->root_arena, skua_buffer_bytes(&text), &table->root);
}

skua_status skua_held_source(skua_ctx *cx, skua_held_table *table, skua_iceberg_source *out) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&table->transaction->mutex);
    if (!table->root)
        SKUA_TRY(make_root(cx, table));
    *out = table->base;
    out->root = table->root;
    return SKUA_OK;
}

const char *skua_held_name(const skua_held_table *table) {
    return table->name;
}

/* ---- Catalogs ---- */

static held_catalog *as_held(skua_catalog *base) {
    return SKUA_CONTAINER(base, held_catalog, base);
}

static skua_status list_namespaces(skua_ctx *cx, skua_arena *arena, skua_catalog *base, const char *towards,
                                   skua_catalog_names *out) {
    skua_catalog *real = as_held(base)->real;
    return real->ops->list_namespaces(cx, arena, real, towards, out);
}

static skua_status list_tables(skua_ctx *cx, skua_arena *arena, skua_catalog *base, const char *schema,
                               skua_catalog_names *out) {
    held_catalog *self = as_held(base);
    SKUA_TRY(self->real->ops->list_tables(cx, arena, self->real, schema, out));
    SKUA_SCOPED(skua_guard) guard = skua_lock(&self->transaction->mutex);
    SKUA_EACH(table, self->transaction->tables)
        if ((*table)->base.root && (*table)->catalog == self->real && strcmp((*table)->schema, schema) == 0)
            SKUA_PUSH(arena, out, skua_arena_copy_text(arena, (*table)->name));
    return SKUA_OK;
}

static skua_status load_table(skua_ctx *cx, skua_arena *arena, skua_catalog *base, const char *schema, const char *name,
                              skua_iceberg_options options, skua_table **out) {
    skua_held_table *table;
    skua_iceberg_source source;
    *out = NULL;
    SKUA_TRY(hold(cx, as_held(base), schema, name, &table));
    if (!table)
        return SKUA_OK;
    SKUA_TRY(skua_held_source(cx, table, &source));
    SKUA_TRY(skua_iceberg_open(cx, arena, source, options, out));
    if (table->step_count > 0)
        (*out)->version = NULL;
    return SKUA_OK;
}

static skua_status refuse_other(skua_ctx *cx, skua_catalog *base, const char *schema, const char *name) {
    skua_catalog *real = as_held(base)->real;
    return real->ops->refuse_other ? real->ops->refuse_other(cx, real, schema, name) : SKUA_OK;
}

static void hint_if_absent(skua_ctx *cx, skua_catalog *base) {
    skua_catalog *real = as_held(base)->real;
    if (real->ops->hint_if_absent)
        real->ops->hint_if_absent(cx, real);
}

static const skua_catalog_ops held_ops = {.list_namespaces = list_namespaces,
                                          .list_tables = list_tables,
                                          .load_table = load_table,
                                          .refuse_other = refuse_other,
                                          .hint_if_absent = hint_if_absent};

skua_catalog *skua_transaction_catalog(skua_transaction *transaction, skua_catalog *catalog) {
    if (!catalog->ops->changes)
        return catalog;
    SKUA_EACH(known, transaction->catalogs)
        if ((*known)->real == catalog)
            return &(*known)->base;
    held_catalog *self = SKUA_NEW(&transaction->arena, held_catalog);
    self->base.ops = &held_ops;
    self->base.name = catalog->name;
    self->base.is_remote = catalog->is_remote;
    self->base.has_default_namespace = catalog->has_default_namespace;
    self->base.holders = 1;
    self->transaction = transaction;
    self->real = skua_catalog_keep(&transaction->arena, catalog);
    SKUA_PUSH(&transaction->arena, &transaction->catalogs, self);
    return &self->base;
}

static skua_status check_writable(skua_ctx *cx, const skua_catalog *catalog) {
    if (catalog->ops == &held_ops)
        return SKUA_OK;
    return skua_catalog_refuse_writing(cx, catalog);
}

skua_status skua_hold_table(skua_ctx *cx, skua_catalog *catalog, const char *schema, const char *name,
                            skua_held_table **out) {
    SKUA_TRY(check_writable(cx, catalog));
    return hold(cx, as_held(catalog), schema, name, out);
}

/* ---- Steps ---- */

static skua_status add_step(skua_ctx *cx, skua_held_table *table, step **out) {
    skua_transaction *transaction = table->transaction;
    const skua_catalog *first = transaction->steps.count ? transaction->steps.items[0].table->catalog : table->catalog;
    if (first != table->catalog)
        return skua_fail(cx, SKUA_NOT_SUPPORTED,
                         "a transaction that writes to two catalogs, \"%s\" and \"%s\", is not supported", first->name,
                         table->catalog->name);
    SKUA_PUSH(&transaction->arena, &transaction->steps, {table, .arena.budget = transaction->arena.budget});
    *out = &transaction->steps.items[transaction->steps.count - 1];
    table->step_count++;
    return SKUA_OK;
}

static skua_status set_updates(skua_ctx *cx, step *self, skua_bytes text) {
    const skua_json *array;
    forget_root(self->table);
    SKUA_TRY(keep_json(cx, &self->arena, text, &array));
    SKUA_JSON_EACH(update, array)
        SKUA_PUSH(&self->arena, &self->updates, update);
    return SKUA_OK;
}

skua_status skua_hold_new_table(skua_ctx *cx, skua_catalog *catalog, const char *schema, const char *name,
                                skua_bytes request, skua_held_table **out) {
    SKUA_TRY(check_writable(cx, catalog));
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    bool exists;
    skua_held_table *table = *out = find_or_add(as_held(catalog), schema, name, &exists);
    if (exists)
        return skua_fail(cx, SKUA_DUPLICATE_TABLE, "table \"%s\" already exists", name);
    const skua_json *parsed;
    skua_iceberg_source source;
    skua_arena *arena = new_arena(table->transaction);
    step *added;
    SKUA_TRY(skua_iceberg_parse_json(cx, &scratch, request, &parsed));
    SKUA_TRY(table->catalog->ops->changes->stage_table(cx, &scratch, table->catalog, schema, name, parsed, &source));
    SKUA_TRY(keep_source(cx, arena, &source));
    SKUA_TRY(add_step(cx, table, &added));
    added->creates = table->creates = true;
    set_base(table, source, arena);
    return SKUA_OK;
}

skua_status skua_held_update(skua_ctx *cx, skua_held_table *table, skua_bytes updates) {
    step *added;
    skua_iceberg_source unused;
    SKUA_TRY(add_step(cx, table, &added));
    SKUA_TRY(set_updates(cx, added, updates));
    return skua_held_source(cx, table, &unused); /* an update that does not fit fails now, and not at the commit */
}

skua_status skua_held_begin_change(skua_ctx *cx, skua_held_table *table, skua_change **out) {
    step *added;
    SKUA_TRY(add_step(cx, table, &added));
    *out = added->change = skua_change_new(table->transaction->arena.budget);
    return SKUA_OK;
}

static skua_status apply(skua_ctx *cx, step *self, skua_change_totals *totals) {
    SKUA_SCOPED(skua_buffer) updates = skua_buffer_for(cx);
    skua_iceberg_source source;
    SKUA_TRY(skua_held_source(cx, self->table, &source));
    SKUA_TRY(skua_change_apply(cx, self->change, &source, &self->log, &updates, totals));
    return updates.size > 0 ? set_updates(cx, self, skua_buffer_bytes(&updates)) : SKUA_OK;
}

skua_status skua_held_end_change(skua_ctx *cx, skua_held_table *table, skua_change_totals *totals) {
    step *last = &table->transaction->steps.items[table->transaction->steps.count - 1];
    skua_change_seal(last->change);
    return apply(cx, last, totals);
}

skua_written_tables skua_transaction_written_tables(skua_arena *arena, const skua_transaction *transaction) {
    skua_written_tables all = {0};
    SKUA_EACH(table, transaction->tables) {
        skua_written_table written = {*table, (*table)->base};
        SKUA_EACH(each, transaction->steps) {
            written.is_altered |= each->table == *table && !each->change && each->updates.count > 0;
            if (each->table == *table && each->change && each->change->added.count > 0 && each->updates.count > 0)
                SKUA_PUSH(arena, &written.changes, each->change);
        }
        if (written.changes.count > 0)
            SKUA_PUSH(arena, &all, written);
    }
    return all;
}

uint32_t skua_transaction_mark(const skua_transaction *transaction) {
    return transaction->steps.count;
}

static void let_go(skua_ctx *cx, const skua_transaction *transaction, skua_file_log *log) {
    if (!transaction->keeps_files)
        skua_file_log_discard(cx, log);
    skua_file_log_release(log);
}

void skua_transaction_rewind(skua_ctx *cx, skua_transaction *transaction, uint32_t mark) {
    while (transaction->steps.count > mark) {
        step *last = &transaction->steps.items[--transaction->steps.count];
        let_go(cx, transaction, &last->log);
        if (last->change)
            let_go(cx, transaction, &last->change->log);
        skua_change_free(last->change);
        skua_arena_release(&last->arena);
        last->table->step_count--;
        forget_root(last->table);
        if (last->creates) {
            set_base(last->table, (skua_iceberg_source){0}, NULL);
            last->table->creates = false;
        }
    }
}

void skua_transaction_end(skua_ctx *cx, skua_transaction *transaction) {
    skua_transaction_rewind(cx, transaction, 0);
    skua_arena arena = transaction->arena;
    skua_arena_release(&arena);
}

/* ---- Committing ---- */

static bool have_same_text(const skua_json *a, const skua_json *b) {
    return a->length == b->length && memcmp(a->text, b->text, a->length) == 0;
}

static bool moves_branch(const step *self, const char *branch) {
    SKUA_EACH(update, self->updates)
        if (skua_json_is_text(skua_json_get(*update, "ref-name"), branch))
            return true;
    return false;
}

/* If the branch that a step has read was pointed at one of the transaction's own snapshots, it gets what others have
 * done to that snapshot's branch, and its own history does not show that. */
static skua_status check_branch_origin(skua_ctx *cx, const step *reader) {
    bool has_snapshots = false;
    for (const step *each = reader->table->transaction->steps.items; each < reader; each++) {
        if (each->table != reader->table)
            continue;
        if (has_snapshots && !each->change && moves_branch(each, reader->change->branch))
            return skua_fail(cx, SKUA_CONFLICT,
                             "another writer has committed while this one moved and changed branch \"%s\"",
                             reader->change->branch);
        has_snapshots |= each->change != NULL;
    }
    return SKUA_OK;
}

static skua_status check_step(skua_ctx *cx, const step *self, const skua_iceberg_source *now) {
    const skua_iceberg_source *base = &self->table->base;
    if (!self->change)
        return skua_iceberg_check_requirements(cx, base->root, now->root, self->updates);
    if (skua_change_has_read(self->change))
        SKUA_TRY(check_branch_origin(cx, self));
    return skua_change_check(cx, self->change, base, now);
}

static skua_status check_steps(skua_ctx *cx, const skua_held_table *table, const skua_iceberg_source *now) {
    if (table->creates)
        return now->root ? skua_fail(cx, SKUA_CONFLICT, "another writer has created it") : SKUA_OK;
    if (!now->root || !skua_has_same_uuid(table->base.root, now->root))
        return skua_fail(cx, SKUA_CONFLICT, "another writer has dropped or renamed it");
    if (have_same_text(table->base.root, now->root)) /* the conflict was over another table */
        return SKUA_OK;
    SKUA_EACH(each, table->transaction->steps)
        if (each->table == table)
            SKUA_TRY(check_step(cx, each, now));
    return SKUA_OK;
}

/* Each step is made on those before it, so the later ones are hidden meanwhile. */
static skua_status redo_steps(skua_ctx *cx, skua_held_table *table) {
    skua_transaction *transaction = table->transaction;
    uint32_t count = transaction->steps.count;
    skua_status status = SKUA_OK;
    for (uint32_t index = 0; index < count && status == SKUA_OK; index++) {
        step *each = &transaction->steps.items[index];
        if (each->table != table || !each->change)
            continue;
        /* A later step may name its snapshot. */
        each->change->is_always_made |= each->updates.count > 0 && index + 1 < count;
        skua_file_log_discard(cx, &each->log);
        skua_arena_release(&each->arena);
        each->updates = (skua_updates){0};
        transaction->steps.count = index;
        forget_root(table);
        status = apply(cx, each, &(skua_change_totals){0});
    }
    transaction->steps.count = count;
    forget_root(table);
    return status;
}

static skua_status catch_up(skua_ctx *cx, skua_held_table *table) {
    skua_arena *arena = new_arena(table->transaction);
    skua_iceberg_source now;
    SKUA_TRY(locate(cx, table, arena, &now));
    SKUA_TRY(check_steps(cx, table, &now));
    if (table->creates)
        return SKUA_OK;
    set_base(table, now, arena);
    return redo_steps(cx, table);
}

static skua_status try_commit(skua_ctx *cx, skua_transaction *transaction) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    SKUA_LIST(skua_table_commit) commits = {0};
    SKUA_EACH(held, transaction->tables) {
        const skua_held_table *table = *held;
        skua_table_commit commit = {table->schema, table->name, table->base, table->creates,
                                    updates_of(&scratch, table)};
        if (commit.creates || commit.updates.count > 0)
            SKUA_PUSH(&scratch, &commits, commit);
    }
    if (commits.count == 0)
        return SKUA_OK;
    SKUA_TRY(skua_poll(cx));
    skua_catalog *catalog = transaction->steps.items[0].table->catalog;
    skua_status status = catalog->ops->changes->commit(cx, catalog, commits.items, commits.count);
    transaction->keeps_files = status == SKUA_OK || cx->error.code == SKUA_OUTCOME_UNKNOWN;
    return status;
}

skua_status skua_transaction_backoff(skua_ctx *cx, const skua_transaction *transaction, skua_backoff *out) {
    enum { FIRST_WAIT_MS = 4, LONGEST_WAIT_MS = 2000, PATIENCE_MS = 30 * 60 * 1000 };
    *out = (skua_backoff){INT64_MAX, FIRST_WAIT_MS, LONGEST_WAIT_MS, PATIENCE_MS};
    const skua_json *root = transaction->steps.count ? transaction->steps.items[0].table->base.root : NULL;
    SKUA_TRY(skua_iceberg_integer_property(cx, root, "commit.retry.num-retries", 0, &out->most_waits));
    SKUA_TRY(skua_iceberg_integer_property(cx, root, "commit.retry.min-wait-ms", 0, &out->first_ms));
    SKUA_TRY(skua_iceberg_integer_property(cx, root, "commit.retry.max-wait-ms", 0, &out->longest_ms));
    return skua_iceberg_integer_property(cx, root, "commit.retry.total-timeout-ms", 0, &out->total_ms);
}

skua_status skua_transaction_commit(skua_ctx *cx, skua_transaction *transaction, skua_backoff *backoff) {
    for (bool is_first = true; try_commit(cx, transaction) != SKUA_OK; is_first = false) {
        if (cx->error.code != SKUA_CONFLICT || skua_backoff_is_spent(backoff))
            return SKUA_FAILED;
        SKUA_TRY(skua_backoff_wait(cx, backoff));
        uint32_t kept = transaction->retired.count;
        SKUA_EACH(table, transaction->tables) {
            if ((*table)->step_count == 0 || catch_up(cx, *table) == SKUA_OK)
                continue;
            if (cx->error.code == SKUA_OUTCOME_UNKNOWN) /* of a manifest that nothing refers to */
                cx->error.code = SKUA_IO_ERROR;
            if (cx->error.code == SKUA_UNDEFINED_FILE) /* the snapshot that was being read has expired */
                cx->error.code = SKUA_CONFLICT;
            if (cx->error.code == SKUA_CONFLICT)
                skua_error_prefix(cx, "cannot commit to table \"%s\"", (*table)->name);
            return SKUA_FAILED;
        }
        while (!is_first && transaction->retired.count > kept) /* only the first base has readers */
            skua_arena_release(transaction->retired.items[--transaction->retired.count]);
    }
    return SKUA_OK;
}
