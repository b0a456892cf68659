#include "sql/keywords.h"

#include "base/text.h"

#include "sql/lexer.h"

/* Each list is in byte order. */
static const char *const reserved[] = {"ALL",
                                       "AND",
                                       "ANY",
                                       "AS",
                                       "ASC",
                                       "CASE",
                                       "CAST",
                                       "CREATE",
                                       "CROSS",
                                       "CURRENT_DATE",
                                       "CURRENT_TIME",
                                       "CURRENT_TIMESTAMP",
                                       "DESC",
                                       "DISTINCT",
                                       "ELSE",
                                       "END",
                                       "EXCEPT",
                                       "FALSE",
                                       "FETCH",
                                       "FOR",
                                       "FROM",
                                       "FULL",
                                       "GROUP",
                                       "HAVING",
                                       "ILIKE",
                                       "IN",
                                       "INNER",
                                       "INTERSECT",
                                       "INTO",
                                       "IS",
                                       "JOIN",
                                       "LATERAL",
                                       "LEFT",
                                       "LIKE",
                                       "LIMIT",
                                       "LOCALTIME",
                                       "LOCALTIMESTAMP",
                                       "NATURAL",
                                       "NOT",
                                       "NULL",
                                       "OFFSET",
                                       "ON",
                                       "OR",
                                       "ORDER",
                                       "OUTER",
                                       "RIGHT",
                                       "SELECT",
                                       "SOME",
                                       "TABLE",
                                       "THEN",
                                       "TRUE",
                                       "UNION",
                                       "USING",
                                       "WHEN",
                                       "WHERE",
                                       "WITH"};

static const char *const not_alias[] = {"ANTI",    "ASOF",        "BETWEEN", "COLLATE", "ESCAPE",  "FILTER",
                                        "ISNULL",  "NOTNULL",     "OVER",    "PIVOT",   "QUALIFY", "SEMI",
                                        "SIMILAR", "TABLESAMPLE", "UNPIVOT", "WINDOW"};

static const char *const unreserved[] = {
    "ADD",           "AFTER",     "ALTER",        "ANALYZE",    "BIGINT",      "BINARY",    "BOOLEAN",     "BOTH",
    "BRANCH",        "BY",        "CASCADE",      "CATALOGS",   "COALESCE",    "COLUMN",    "COMMENT",     "COSTS",
    "CUBE",          "DATE",      "DAY",          "DEALLOCATE", "DECIMAL",     "DEFAULT",   "DELETE",      "DESCRIBE",
    "DOUBLE",        "DROP",      "EXCLUDE",      "EXECUTE",    "EXISTS",      "EXPLAIN",   "EXTRACT",     "FIELD",
    "FIRST",         "FLOAT",     "FOLLOWING",    "FORMAT",     "FUNCTION",    "GLOBAL",    "GROUPING",    "GROUPS",
    "HOUR",          "IF",        "INSERT",       "INT",        "INTEGER",     "INTERVAL",  "JSON",        "LAST",
    "LEADING",       "LOCATION",  "MATERIALIZED", "MINUTE",     "MONTH",       "NEXT",      "NULLIF",      "NULLS",
    "NUMERIC",       "ONLY",      "ORDERED",      "PARTITION",  "PARTITIONED", "PHASES",    "POSITION",    "PRECEDING",
    "PRECISION",     "PREPARE",   "PURGE",        "RANGE",      "REAL",        "RECURSIVE", "RENAME",      "REPLACE",
    "RESET",         "RETAIN",    "ROLLUP",       "ROW",        "ROWS",        "SCHEMA",    "SCHEMAS",     "SECOND",
    "SET",           "SETS",      "SHOW",         "SMALLINT",   "SORTED",      "SUBSTRING", "TABLES",      "TAG",
    "TBLPROPERTIES", "TEMPORARY", "TEXT",         "TIES",       "TIME",        "TIMESTAMP", "TIMESTAMPTZ", "TO",
    "TRAILING",      "TRIM",      "TRUNCATE",     "TYPE",       "UNBOUNDED",   "UNKNOWN",   "UNSET",       "UPDATE",
    "USE",           "UUID",      "VALUES",       "VARCHAR",    "VERBOSE",     "VIEW",      "YEAR",        "ZONE"};

static int compare_word(const char *word, size_t length, const char *keyword) {
    for (size_t at = 0; at < length; at++) {
        int letter = (uint8_t)word[at];
        if (letter >= 'a' && letter <= 'z')
            letter -= 'a' - 'A';
        if (letter != keyword[at] || !keyword[at])
            return letter < keyword[at] ? -1 : 1;
    }
    return keyword[length] ? -1 : 0;
}

static bool is_listed(const char *word, size_t length, const char *const *list, size_t count) {
    size_t low = 0;
    size_t high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        int order = compare_word(word, length, list[middle]);
        if (order == 0)
            return true;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return false;
}

skua_word_class skua_word_classify(const char *word, size_t length) {
    if (is_listed(word, length, reserved, SKUA_COUNT_OF(reserved)))
        return SKUA_WORD_RESERVED;
    return is_listed(word, length, not_alias, SKUA_COUNT_OF(not_alias)) ? SKUA_WORD_NOT_ALIAS : SKUA_WORD_FREE;
}

const char *skua_keyword_at(size_t index) {
    if (index < SKUA_COUNT_OF(reserved))
        return reserved[index];
    index -= SKUA_COUNT_OF(reserved);
    if (index < SKUA_COUNT_OF(unreserved))
        return unreserved[index];
    index -= SKUA_COUNT_OF(unreserved);
    return index < SKUA_COUNT_OF(not_alias) ? not_alias[index] : NULL;
}

bool skua_name_needs_quotes(const char *name) {
    size_t length = strlen(name);
    skua_token token = skua_token_at(name, length, 0);
    return token.kind != SKUA_TOKEN_WORD || token.length != length ||
           skua_word_classify(name, length) == SKUA_WORD_RESERVED;
}

void skua_hint_at_distinct(skua_ctx *cx, const char *word) {
    skua_nearest nearest = {.wanted = word};
    skua_nearest_offer(&nearest, "DISTINCT");
    if (nearest.distance == 1)
        skua_nearest_hint(cx, &nearest);
}

const char *skua_name_as_sql(skua_arena *arena, const char *name) {
    if (!skua_name_needs_quotes(name))
        return name;
    char *text = skua_arena_zeroed(arena, 2 * strlen(name) + 3), *end = text;
    *end++ = '"';
    for (; *name; *end++ = *name++)
        if (*name == '"')
            *end++ = '"';
    *end = '"';
    return text;
}
