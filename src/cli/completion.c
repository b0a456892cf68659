#include "cli/completion.h"

#include <stdlib.h>
#include <strings.h>

#include "cli/display.h"
#include "sql/lexer.h"

/* Before FROM is typed, columns come from this many of the namespace's tables; each costs a metadata read,
 * which in a remote catalog takes so long that the time runs out first. */
enum { MOST_TABLES_DESCRIBED = 50, MOST_DESCRIBING_NS = 500 * 1000 * 1000 };

typedef struct completer {
    skua_arena *arena;
    skua_session *session;
    const char *text;
    size_t size;
    const char *prefix; /* what is typed of the word, without an opening quote */
    bool is_quoted;
    skua_token opening; /* of the statement */
    skua_texts found;
} completer;

/* The first column of the statement's result; nothing if it fails. */
static skua_texts ask(const completer *c, const char *sql) {
    skua_texts names = {0};
    skua_result result = {0};
    if (skua_session_start(c->session, &(skua_request){.text = sql, .size = strlen(sql)}, &result) != SKUA_OK)
        return names;
    const skua_batch *batch = NULL;
    while (skua_session_next(c->session, &batch) == SKUA_OK && batch) {
        const skua_string *values = batch->columns[0].values;
        for (uint32_t row = 0; row < batch->count; row++)
            SKUA_PUSH(c->arena, &names, skua_arena_text(c->arena, skua_string_data(&values[row]), values[row].length));
    }
    skua_session_finish(c->session);
    return names;
}

static const char *quoted(skua_arena *arena, const char *name) {
    char *text = skua_arena_zeroed(arena, 2 * strlen(name) + 3);
    char *end = text;
    *end++ = '"';
    for (const char *at = name; *at; at++) {
        if (*at == '"')
            *end++ = '"';
        *end++ = *at;
    }
    *end = '"';
    return text;
}

static bool fits(const completer *c, const char *name) {
    return strncasecmp(name, c->prefix, strlen(c->prefix)) == 0;
}

/* A line break or an escape in a name would act on the line editor. */
static bool is_printable(const char *name) {
    SKUA_SCOPED(skua_buffer) shown = {0};
    skua_display_append(&shown, name, strlen(name));
    return shown.size == strlen(name);
}

static void offer_names(completer *c, skua_texts names, const char *suffix) {
    SKUA_EACH(name, names) {
        if (!fits(c, *name) || !is_printable(*name))
            continue;
        const char *spelled = c->is_quoted || skua_name_needs_quotes(*name) ? quoted(c->arena, *name) : *name;
        SKUA_PUSH(c->arena, &c->found, skua_arena_format(c->arena, "%s%s", spelled, suffix));
    }
}

static bool is_lower(char letter) {
    return letter >= 'a' && letter <= 'z';
}

static void offer_functions(completer *c, const char *condition) {
    skua_texts names =
        ask(c, skua_arena_format(c->arena,
                                 "SELECT DISTINCT unnest(name || aliases) FROM skua_functions() WHERE %s ORDER BY 1",
                                 condition));
    SKUA_EACH(name, names) {
        if (!c->is_quoted && is_lower(**name) && fits(c, *name))
            SKUA_PUSH(c->arena, &c->found, skua_arena_format(c->arena, "%s(", *name));
    }
}

/* In the case that the user began in. */
static void offer_keyword(completer *c, const char *keyword) {
    if (c->is_quoted || !fits(c, keyword))
        return;
    char *spelled = skua_arena_text(c->arena, keyword, strlen(keyword));
    for (char *at = spelled; *at && is_lower(c->prefix[0]); at++)
        *at = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
    SKUA_PUSH(c->arena, &c->found, spelled);
}

/* Tokens */

static skua_token token_after(const completer *c, skua_token token) {
    return skua_token_at(c->text, c->size, token.start + token.length);
}

static bool is_word(const completer *c, skua_token token, const char *keyword) {
    return token.kind == SKUA_TOKEN_WORD && token.length == strlen(keyword) &&
           strncasecmp(c->text + token.start, keyword, token.length) == 0;
}

static bool is_symbol(const completer *c, skua_token token, char symbol) {
    return token.kind == SKUA_TOKEN_SYMBOL && c->text[token.start] == symbol;
}

static bool is_name(skua_token token) {
    return token.kind == SKUA_TOKEN_WORD || token.kind == SKUA_TOKEN_QUOTED_NAME;
}

static bool is_any_word(const completer *c, skua_token token, const char *const *keywords) {
    for (; *keywords; keywords++)
        if (is_word(c, token, *keywords))
            return true;
    return false;
}

static bool precedes_table(const completer *c, skua_token token) {
    return is_any_word(c, token,
                       (const char *[]){"COPY", "DESCRIBE", "FROM", "INTO", "JOIN", "OVERWRITE", "TABLE", "TRUNCATE",
                                        "UPDATE", "USING", "VACUUM", "VIEW", NULL});
}

/* The dotted name or the quoted path that begins at `first`, as written. */
static const char *table_at(const completer *c, skua_token first) {
    skua_token last = first;
    while (is_symbol(c, token_after(c, last), '.') && is_name(token_after(c, token_after(c, last))))
        last = token_after(c, token_after(c, last));
    return skua_arena_text(c->arena, c->text + first.start, last.start + last.length - first.start);
}

static bool offer_columns_of(completer *c, const char *table) {
    skua_texts columns = ask(c, skua_arena_format(c->arena, "DESCRIBE %s", table));
    offer_names(c, columns, "");
    return columns.count > 0;
}

/* False if the statement names no table that exists. */
static bool offer_mentioned_columns(completer *c) {
    bool any = false;
    bool is_past_from = false;
    for (skua_token token = skua_token_at(c->text, c->size, 0); token.kind != SKUA_TOKEN_END;
         token = token_after(c, token)) {
        is_past_from |= precedes_table(c, token);
        skua_token next = token_after(c, token);
        bool could_be_table = precedes_table(c, token) || (is_past_from && is_symbol(c, token, ','));
        if (could_be_table && (is_name(next) || next.kind == SKUA_TOKEN_STRING))
            any |= offer_columns_of(c, table_at(c, next));
    }
    return any;
}

/* Places in a statement */

static void offer_after_dot(completer *c, const char *qualifier) {
    if (is_word(c, c->opening, "CALL")) {
        for (size_t index = 0; skua_procedure_name_at(index); index++)
            offer_names(c, (skua_texts){(const char *[]){skua_procedure_name_at(index)}, 1}, "(");
    }
    offer_names(c, ask(c, skua_arena_format(c->arena, "SHOW SCHEMAS FROM %s", qualifier)), ".");
    offer_names(c, ask(c, skua_arena_format(c->arena, "SHOW TABLES FROM %s", qualifier)), "");
    if (c->found.count == 0 && !offer_columns_of(c, qualifier))
        offer_mentioned_columns(c); /* the qualifier is an alias */
}

static void offer_tables(completer *c) {
    offer_names(c, ask(c, "SHOW TABLES"), "");
    offer_names(c, ask(c, "SHOW SCHEMAS"), ".");
    offer_names(c, ask(c, "SHOW CATALOGS"), ".");
    offer_functions(c, "kind = 'table'");
}

static void offer_anything(completer *c) {
    skua_texts tables = ask(c, "SHOW TABLES");
    offer_names(c, tables, "");
    if (!offer_mentioned_columns(c)) {
        int64_t until_ns = skua_clock_monotonic_ns() + MOST_DESCRIBING_NS;
        uint32_t count = SKUA_MIN(tables.count, MOST_TABLES_DESCRIBED);
        for (uint32_t table = 0; table < count && skua_clock_monotonic_ns() < until_ns; table++)
            offer_columns_of(c, quoted(c->arena, tables.items[table]));
    }
    offer_functions(c, "kind <> 'table'");
    for (size_t index = 0; skua_keyword_at(index); index++)
        offer_keyword(c, skua_keyword_at(index));
}

static void offer_keywords(completer *c, const char *const *keywords) {
    for (; *keywords; keywords++)
        offer_keyword(c, *keywords);
}

static const char *const STATEMENTS[] = {
    "ALTER",      "ANALYZE", "ATTACH",   "BEGIN",  "CALL",     "COMMENT",   "COMMIT",  "COPY",   "CREATE",
    "DEALLOCATE", "DELETE",  "DESCRIBE", "DETACH", "DROP",     "EXECUTE",   "EXPLAIN", "INSERT", "MERGE",
    "PREPARE",    "REFRESH", "RELEASE",  "RESET",  "ROLLBACK", "SAVEPOINT", "SELECT",  "SET",    "SHOW",
    "TRUNCATE",   "UPDATE",  "USE",      "VACUUM", "VALUES",   "WITH",      NULL};

/* Words that go on with a write or a definition. Few are reserved, so the lexer does not list them. */
static const char *const CLAUSE_WORDS[] = {
    "ADD",     "BRANCH",    "COLUMN",        "DELETE",      "DROP",   "FIELD",  "INSERT",  "INTO",   "LOCATION",
    "MATCHED", "OVERWRITE", "PARTITION",     "PARTITIONED", "PURGE",  "RENAME", "REPLACE", "SCHEMA", "SET",
    "SORTED",  "TABLE",     "TBLPROPERTIES", "TEMPORARY",   "UPDATE", "VALUES", "VIEW",    NULL};

static void offer_after(completer *c, skua_token previous) {
    bool names_setting = is_any_word(c, c->opening, (const char *[]){"SET", "RESET", NULL});
    if (previous.kind == SKUA_TOKEN_END || is_symbol(c, previous, ';')) {
        offer_keywords(c, STATEMENTS);
    } else if (is_word(c, previous, "CALL")) {
        offer_names(c, (skua_texts){(const char *[]){"sys"}, 1}, ".");
    } else if (is_word(c, previous, "SHOW")) {
        offer_names(c, ask(c, "SHOW ALL"), "");
        offer_keywords(c, (const char *[]){"ALL", "CATALOGS", "SCHEMAS", "TABLES", "VIEWS", NULL});
    } else if (names_setting && is_any_word(c, previous, (const char *[]){"SET", "RESET", "GLOBAL", NULL})) {
        offer_names(c, ask(c, "SHOW ALL"), "");
        offer_keyword(c, "GLOBAL");
    } else if (is_word(c, previous, "USE")) {
        offer_names(c, ask(c, "SHOW SCHEMAS"), "");
        offer_names(c, ask(c, "SHOW CATALOGS"), "");
    } else if (is_word(c, previous, "REFRESH")) {
        offer_keyword(c, "CATALOG");
    } else if (is_word(c, previous, "DETACH") || is_word(c, previous, "CATALOG")) {
        offer_names(c, ask(c, "SHOW CATALOGS"), "");
    } else if (is_word(c, previous, "UPDATE") && is_word(c, c->opening, "MERGE")) {
        offer_keyword(c, "SET");
    } else if (precedes_table(c, previous)) {
        offer_tables(c);
    } else {
        offer_anything(c);
        if (is_any_word(c, c->opening, (const char *[]){"ALTER", "CREATE", "DROP", "INSERT", "MERGE", "UPDATE", NULL}))
            offer_keywords(c, CLAUSE_WORDS);
    }
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static skua_texts sorted_without_repeats(skua_texts texts) {
    if (texts.count < 2)
        return texts;
    qsort((void *)texts.items, texts.count, sizeof *texts.items, compare_texts);
    uint32_t kept = 1;
    for (uint32_t index = 1; index < texts.count; index++) {
        if (strcmp(texts.items[index], texts.items[kept - 1]) != 0)
            texts.items[kept++] = texts.items[index];
    }
    texts.count = kept;
    return texts;
}

skua_completions skua_complete(skua_arena *arena, skua_session *session, const char *text, size_t size, size_t cursor) {
    completer c = {.arena = arena, .session = session, .text = text, .size = size};
    skua_token previous = {SKUA_TOKEN_END};
    size_t dotted_name_start = 0;
    skua_token word = skua_token_at(text, cursor, 0);
    for (; word.kind != SKUA_TOKEN_END; word = skua_token_at(text, cursor, word.start + word.length)) {
        if (word.kind != SKUA_TOKEN_SYMBOL && word.start + word.length == cursor)
            break;
        if (is_name(word) && !is_symbol(&c, previous, '.'))
            dotted_name_start = word.start;
        if (previous.kind == SKUA_TOKEN_END || is_symbol(&c, previous, ';'))
            c.opening = word;
        previous = word;
    }
    c.is_quoted = word.kind == SKUA_TOKEN_UNTERMINATED && text[word.start] == '"';
    if (word.kind != SKUA_TOKEN_END && word.kind != SKUA_TOKEN_WORD && !c.is_quoted)
        return (skua_completions){.word_start = cursor};
    size_t word_start = word.kind == SKUA_TOKEN_END ? cursor : word.start;
    c.prefix = skua_arena_text(arena, text + word_start + c.is_quoted, cursor - word_start - c.is_quoted);
    if (is_symbol(&c, previous, '.'))
        offer_after_dot(&c, skua_arena_text(arena, text + dotted_name_start, previous.start - dotted_name_start));
    else
        offer_after(&c, previous);
    return (skua_completions){word_start, sorted_without_repeats(c.found)};
}
