/* The procedures that point a branch at another snapshot: the two rollbacks, set_current_snapshot and fast_forward. */
#include <inttypes.h>

#include "statement/procedures/procedure.h"
#include "table/iceberg/maintain/ancestry.h"
#include "table/iceberg/write/branch.h"
#include "vector/calendar.h"
#include "vector/value_text.h"

enum { TABLE, SECOND, THIRD };

typedef struct move move;
struct move {
    const char *branch;
    bool names_branch; /* in the result */
    SKUA_MUST skua_status (*choose)(skua_ctx *cx, skua_statement *statement, move *self);

    skua_ancestry ancestry;
    const skua_snapshot_node *from; /* NULL if there is no such branch yet */
    const skua_snapshot_node *to;
};

static skua_value id_of(const skua_snapshot_node *node) {
    skua_type type = skua_type_of(SKUA_BIGINT);
    return node ? skua_value_integer(type, node->id) : skua_value_null(type);
}

static void give_result(skua_statement *statement, const move *self) {
    static const skua_result_column of_main[] = {{"previous_snapshot_id", SKUA_BIGINT},
                                                 {"current_snapshot_id", SKUA_BIGINT}};
    static const skua_result_column of_branch[] = {
        {"branch_updated", SKUA_VARCHAR}, {"previous_ref", SKUA_BIGINT}, {"updated_ref", SKUA_BIGINT}};
    skua_value row[] = {skua_value_text(self->branch, strlen(self->branch)), id_of(self->from), id_of(self->to)};
    if (self->names_branch)
        skua_memory_table_add(skua_procedure_give_table(statement, of_branch, SKUA_COUNT_OF(of_branch)), row);
    else
        skua_memory_table_add(skua_procedure_give_table(statement, of_main, SKUA_COUNT_OF(of_main)), row + 1);
}

static skua_status move_branch(skua_ctx *cx, skua_statement *statement) {
    move *self = statement->work;
    skua_changed_table table;
    skua_iceberg_source source;
    SKUA_TRY(skua_statement_hold(cx, statement, &statement->call->table, &table));
    SKUA_TRY(skua_held_source(cx, table.held, &source));
    SKUA_TRY(skua_ancestry_read(cx, statement->arena, source.root, &self->ancestry));
    const skua_snapshot_ref *ref = skua_ancestry_ref(&self->ancestry, self->branch);
    if (ref && ref->is_tag)
        return skua_fail(cx, SKUA_WRONG_OBJECT_TYPE, "\"%s\" is a tag, not a branch", self->branch);
    self->from = ref ? ref->head : NULL;
    SKUA_TRY(self->choose(cx, statement, self));
    give_result(statement, self);
    if (self->to == self->from)
        return SKUA_OK;
    SKUA_SCOPED(skua_buffer) updates = skua_buffer_for(cx);
    skua_json_writer writer = {&updates};
    skua_json_begin_array(&writer);
    skua_put_branch_move(&writer, source.root, self->branch, self->to->id);
    skua_json_end_array(&writer);
    SKUA_TRY(skua_buffer_check(cx, &updates));
    return skua_held_update(cx, table.held, skua_buffer_bytes(&updates));
}

static skua_status carry_out(skua_ctx *cx, skua_statement *statement, move wanted) {
    statement->work = skua_arena_copy(statement->arena, &wanted, sizeof wanted);
    return skua_statement_change(cx, statement, move_branch, NULL);
}

static skua_status choose_snapshot(skua_ctx *cx, const skua_procedure_call *call, move *self) {
    if (skua_ancestry_need_snapshot(cx, &self->ancestry, call->values[SECOND].as.i64, &self->to) != SKUA_OK)
        return skua_fail_located(cx, call->spans[SECOND]);
    return SKUA_OK;
}

static skua_status choose_ref(skua_ctx *cx, skua_statement *statement, move *self) {
    const skua_snapshot_ref *ref = NULL;
    const char *name = skua_argument_text(statement->arena, &statement->call->values[THIRD]);
    if (skua_ancestry_need_ref(cx, &self->ancestry, name, &ref) != SKUA_OK)
        return skua_fail_located(cx, statement->call->spans[THIRD]);
    self->to = ref->head;
    return SKUA_OK;
}

static skua_status choose_ancestor(skua_ctx *cx, skua_statement *statement, move *self) {
    SKUA_TRY(choose_snapshot(cx, statement->call, self));
    if (skua_is_ancestor(self->to, self->from))
        return SKUA_OK;
    skua_error_set(cx, SKUA_INVALID_ARGUMENT, statement->call->spans[SECOND],
                   "snapshot %" PRId64 " is not an ancestor of the current snapshot", self->to->id);
    skua_error_hint(cx, "sys.set_current_snapshot goes to any snapshot.");
    return SKUA_FAILED;
}

static skua_status choose_by_time(skua_ctx *cx, skua_statement *statement, move *self) {
    const skua_value *time = &statement->call->values[SECOND];
    int64_t time_ms = skua_floor_divide(time->as.i64, 1000);
    for (self->to = self->from; self->to; self->to = self->to->parent)
        if (self->to->time_ms <= time_ms)
            return SKUA_OK;
    char shown[SKUA_VALUE_TEXT_SIZE];
    skua_value_format_short_in(cx->query->zone, time, shown);
    return skua_fail_at(cx, SKUA_UNDEFINED_OBJECT, statement->call->spans[SECOND],
                        "the current snapshot has no ancestor as old as %s", shown);
}

static skua_status choose_any(skua_ctx *cx, skua_statement *statement, move *self) {
    const skua_procedure_call *call = statement->call;
    if (call->values[SECOND].is_null == call->values[THIRD].is_null)
        return skua_fail_at(cx, SKUA_INVALID_ARGUMENT, call->spans[THIRD],
                            "exactly one of snapshot_id and ref must be given");
    return call->values[SECOND].is_null ? choose_ref(cx, statement, self) : choose_snapshot(cx, call, self);
}

static skua_status choose_descendant(skua_ctx *cx, skua_statement *statement, move *self) {
    SKUA_TRY(choose_ref(cx, statement, self));
    if (!self->from || skua_is_ancestor(self->from, self->to))
        return SKUA_OK;
    return skua_fail_at(cx, SKUA_INVALID_ARGUMENT, statement->call->spans[THIRD],
                        "branch \"%s\" is not an ancestor of \"%s\"", self->branch,
                        skua_argument_text(statement->arena, &statement->call->values[THIRD]));
}

static skua_status rollback_to_snapshot(skua_ctx *cx, skua_statement *statement, const skua_procedure_call *call) {
    return carry_out(cx, statement, (move){"main", .choose = choose_ancestor});
}

static skua_status rollback_to_timestamp(skua_ctx *cx, skua_statement *statement, const skua_procedure_call *call) {
    return carry_out(cx, statement, (move){"main", .choose = choose_by_time});
}

static skua_status set_current_snapshot(skua_ctx *cx, skua_statement *statement, const skua_procedure_call *call) {
    return carry_out(cx, statement, (move){"main", .choose = choose_any});
}

static skua_status fast_forward(skua_ctx *cx, skua_statement *statement, const skua_procedure_call *call) {
    const char *branch = skua_argument_text(statement->arena, &call->values[SECOND]);
    if (!branch[0])
        return skua_fail_at(cx, SKUA_INVALID_ARGUMENT, call->spans[SECOND], "a branch's name cannot be empty");
    return carry_out(cx, statement, (move){branch, true, choose_descendant});
}

const skua_procedure skua_rollback_to_snapshot_procedure = {
    .name = "rollback_to_snapshot",
    .parameters = (const skua_procedure_parameter[]){{"table", SKUA_TAKES_TABLE, true},
                                                     {"snapshot_id", SKUA_TAKES_INTEGER, true},
                                                     {0}},
    .run = rollback_to_snapshot,
};

const skua_procedure skua_rollback_to_timestamp_procedure = {
    .name = "rollback_to_timestamp",
    .parameters = (const skua_procedure_parameter[]){{"table", SKUA_TAKES_TABLE, true},
                                                     {"timestamp", SKUA_TAKES_TIME, true},
                                                     {0}},
    .run = rollback_to_timestamp,
};

const skua_procedure skua_set_current_snapshot_procedure = {
    .name = "set_current_snapshot",
    .parameters =
        (const skua_procedure_parameter[]){
            {"table", SKUA_TAKES_TABLE, true}, {"snapshot_id", SKUA_TAKES_INTEGER}, {"ref", SKUA_TAKES_TEXT}, {0}},
    .run = set_current_snapshot,
};

const skua_procedure skua_fast_forward_procedure = {
    .name = "fast_forward",
    .parameters =
        (const skua_procedure_parameter[]){
            {"table", SKUA_TAKES_TABLE, true}, {"branch", SKUA_TAKES_TEXT, true}, {"to", SKUA_TAKES_TEXT, true}, {0}},
    .run = fast_forward,
};
