/* BEGIN, COMMIT, ROLLBACK and savepoints. */
#include "sql/parse/grammar.h"

static void skip_noise(skua_parser *p) {
    if (!skua_accept(p, "WORK"))
        skua_accept(p, "TRANSACTION");
}

/* Snapshot reads are at least as strict as the levels that it takes. */
static bool accept_mode(skua_parser *p, skua_ast_statement *out) {
    if (skua_accept(p, "ISOLATION LEVEL")) {
        skua_refuse_any(p, (const skua_refusal[]){{"SERIALIZABLE", "isolation level SERIALIZABLE"}, {0}});
        if (!skua_accept(p, "REPEATABLE READ") && !skua_accept(p, "READ COMMITTED") &&
            !skua_accept(p, "READ UNCOMMITTED") && !skua_accept(p, "SNAPSHOT"))
            skua_syntax_error(p, "REPEATABLE READ or READ COMMITTED");
        return true;
    }
    if (skua_accept(p, "READ ONLY")) {
        out->is_read_only = true;
        return true;
    }
    return skua_accept(p, "READ WRITE") || skua_accept(p, "NOT DEFERRABLE") || skua_accept(p, "DEFERRABLE");
}

void skua_parse_begin(skua_parser *p, skua_ast_statement *out) {
    out->kind = SKUA_AST_BEGIN;
    skip_noise(p);
    while (accept_mode(p, out))
        skua_accept(p, ",");
}

static void parse_chaining(skua_parser *p) {
    if (!skua_accept(p, "AND NO CHAIN"))
        skua_refuse_any(p, (const skua_refusal[]){{"AND CHAIN"}, {"PREPARED", "a prepared transaction"}, {0}});
}

void skua_parse_commit(skua_parser *p, skua_ast_statement *out) {
    out->kind = SKUA_AST_COMMIT;
    skip_noise(p);
    parse_chaining(p);
}

void skua_parse_savepoint(skua_parser *p, skua_ast_statement *out) {
    out->kind = SKUA_AST_SAVEPOINT;
    out->name = skua_parse_qualified_name(p, 1);
}

void skua_parse_release(skua_parser *p, skua_ast_statement *out) {
    skua_accept(p, "SAVEPOINT");
    skua_parse_savepoint(p, out);
    out->kind = SKUA_AST_RELEASE;
}

void skua_parse_rollback(skua_parser *p, skua_ast_statement *out) {
    skip_noise(p);
    if (skua_accept(p, "TO"))
        skua_parse_release(p, out);
    else
        parse_chaining(p);
    out->kind = SKUA_AST_ROLLBACK;
}
