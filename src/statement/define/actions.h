/* statement/define/actions.h: from the syntax of CREATE TABLE and ALTER TABLE to edits of a draft. */
#pragma once

#include "sql/ast_define.h"
#include "statement/define/place.h"

/* Carries out the statement's actions in their order. */
SKUA_MUST skua_status skua_apply_actions(skua_ctx *cx, skua_statement *statement, skua_draft *draft);
/* A field without ids. */
SKUA_MUST skua_status skua_field_of_column(skua_ctx *cx, skua_statement *statement, const skua_ast_column *column,
                                           skua_draft_field **out);
/* A folder as it is stored: with a scheme, absolute, and without a closing slash. */
SKUA_MUST skua_status skua_stored_location(skua_ctx *cx, skua_arena *arena, const char *written, const char **out);

/* Adds a draft of the table to its transaction. */
SKUA_MUST skua_status skua_hold_draft(skua_ctx *cx, skua_held_table *table, skua_draft *draft);
/* Fails unless the table, now that it has the draft, can be opened and can be written by the new properties. */
SKUA_MUST skua_status skua_check_held(skua_ctx *cx, skua_held_table *table, const skua_draft *draft);
/* Like `skua_statement_change`, with what the user should know of the statement's types. */
SKUA_MUST skua_status skua_change_definition(skua_ctx *cx, skua_statement *statement, skua_handler *handler);
